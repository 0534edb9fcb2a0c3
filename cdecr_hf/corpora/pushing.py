"""Publishing a built folder on the Hugging Face Hub."""

from pathlib import Path

from cdecr_hf.corpora.card import CARD
from cdecr_hf.corpora.configs import DEFAULT_FOLDER, SPLITS
from cdecr_hf.corpora.manifest import MANIFEST, files_of, read_manifest
from cdecr_hf.documents import InputError


def push(repo_id: str, *, folder: str | Path = DEFAULT_FOLDER, private: bool = True) -> str:
    """Upload the folder's configs and card, and none of its other files. Returns the dataset's address."""
    from httpx2 import HTTPError
    from huggingface_hub import HfApi

    folder = Path(folder)
    if not (data_files := files_of(read_manifest(folder))):
        raise InputError(f"{folder}: holds no built dataset; run `cdecr data build` first")
    files = [CARD, MANIFEST, *data_files]
    if lost := [file for file in files if not (folder / file).is_file()]:
        raise InputError(f"{folder / lost[0]}: missing; run `cdecr data build` again")

    api = HfApi()
    try:
        url = api.create_repo(repo_id, repo_type="dataset", private=private, exist_ok=True)
        # Creating a repository that exists leaves its visibility as it was.
        if private and not api.dataset_info(url.repo_id).private:
            raise InputError("it exists and is public; give --public to publish there, or choose another name")
        api.upload_folder(
            repo_id=url.repo_id,
            repo_type="dataset",
            folder_path=folder,
            allow_patterns=files,
            delete_patterns=[f"*/{split}-{'[0-9a-f]' * 16}.parquet" for split in SPLITS],
            commit_message="Upload the dataset",
        )
    except (HTTPError, OSError, ValueError) as error:
        raise InputError(f"cannot push to {repo_id}: {error}") from error
    return str(url)
