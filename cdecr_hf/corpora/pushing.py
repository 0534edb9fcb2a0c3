"""Publishing a built folder on the Hugging Face Hub."""

from pathlib import Path

from cdecr_hf.corpora.card import CARD
from cdecr_hf.corpora.configs import DEFAULT_FOLDER, SPLITS
from cdecr_hf.corpora.manifest import MANIFEST, files_of, read_manifest
from cdecr_hf.documents import InputError
from cdecr_hf.hub import repository


def push(repo_id: str, *, folder: str | Path = DEFAULT_FOLDER, private: bool = True) -> str:
    """Upload the folder's configs and card, and none of its other files. Returns the dataset's address."""
    folder = Path(folder)
    if not (data_files := files_of(read_manifest(folder))):
        raise InputError(f"{folder}: holds no built dataset; run `cdecr data build` first")
    files = [CARD, MANIFEST, *data_files]
    if lost := [file for file in files if not (folder / file).is_file()]:
        raise InputError(f"{folder / lost[0]}: missing; run `cdecr data build` again")

    with repository(repo_id, "dataset", private=private) as (api, url):
        api.upload_folder(
            repo_id=url.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=files,
            delete_patterns=[f"*/{split}-{'[0-9a-f]' * 16}.parquet" for split in SPLITS],
            commit_message="Upload the dataset",
        )
    return str(url)
