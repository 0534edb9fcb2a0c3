"""Running the builders into a folder that `load_dataset` reads, and reading a split of it."""

import logging
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from filelock import FileLock

from cdecr_hf.corpora.card import CARD, dataset_card
from cdecr_hf.corpora.configs import CONFIGS, DEFAULT_FOLDER, PAPER_CONFIGS, SPLITS
from cdecr_hf.corpora.files import content_hash
from cdecr_hf.corpora.manifest import MANIFEST, Entry, Manifest, files_of, read_manifest, write_manifest
from cdecr_hf.corpora.own import OwnFiles
from cdecr_hf.corpora.sources import Sources
from cdecr_hf.documents import Document, InputError, atomic_path

if TYPE_CHECKING:
    from cdecr_hf.corpora.builder import DocumentsBuilder

logger = logging.getLogger(__name__)

_LOCK = ".lock"


def build(
    configs: Iterable[str] = (), *, folder: str | Path = DEFAULT_FOLDER, sources: Iterable[str | Path] = ()
) -> Manifest:
    """Build these configs, or else all of the paper's that the sources allow.

    Returns each split's counts, or why it is missing.

    Without `sources`, the publishers' files are downloaded. The folder's other configs stay as they are.
    """
    from cdecr_hf.corpora.builder import CorporaBuilder

    folder, named = Path(folder), list(dict.fromkeys(configs))
    for name in named:
        if name not in CONFIGS:
            raise InputError(f'there is no config "{name}"; choose from {", ".join(CONFIGS)}')
    _check_folder(folder)
    supplier = Sources(sources)
    built: Manifest = {}
    with TemporaryDirectory() as scratch:
        for name in named or PAPER_CONFIGS:
            builder = CorporaBuilder(name, supplier, cache_dir=scratch)
            try:
                built[name] = _prepare(builder, Path(scratch))
            except InputError:
                if named or len(builder.missing) < len(SPLITS):
                    raise
                built[name] = {split: Entry(missing=reason) for split, reason in builder.missing.items()}
        if not files_of(built):
            reasons = dict.fromkeys(str(splits["test"].missing) for splits in built.values())
            raise InputError(f"these sources give no config ({'; '.join(reasons)})")
        _install(built, Path(scratch), folder)
    return built


def build_own(name: str, sources: Iterable[str | Path], *, folder: str | Path = DEFAULT_FOLDER) -> Manifest:
    """Build a config of the user's own document files, with whatever labels and summaries they hold."""
    from cdecr_hf.corpora.builder import DocumentsBuilder

    if name in CONFIGS:
        raise InputError(f'"{name}" is the name of a published config; choose another')
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise InputError(f"{name!r} cannot name a config: use up to 64 small letters, digits, _ and -")
    _check_folder(Path(folder))
    with TemporaryDirectory() as scratch:
        built = {name: _prepare(DocumentsBuilder(name, OwnFiles(sources), cache_dir=scratch), Path(scratch))}
        _install(built, Path(scratch), Path(folder))
    return built


def load_split(
    config: str, split: str, *, folder: str | Path = DEFAULT_FOLDER, sources: Iterable[str | Path] = ()
) -> list[Document]:
    """The documents of a split. If the folder lacks the config, it is built first, from `sources` or by download."""
    from cdecr_hf.corpora.rows import read_rows

    if split not in SPLITS:
        raise InputError(f'there is no split "{split}"; choose from {", ".join(SPLITS)}')
    folder = Path(folder)
    manifest = read_manifest(folder)
    if config not in manifest and config not in CONFIGS:
        raise InputError(f'there is no config "{config}" in {folder}; choose from {", ".join(CONFIGS | manifest)}')
    entry = (manifest.get(config) or build([config], folder=folder, sources=sources)[config])[split]
    option = "" if config in CONFIGS else "--name "
    remedy = f"build it with `cdecr data build {option}{config} --source PATH --output {folder}`"
    if entry.missing:
        raise InputError(f"{folder}: {config} has no {split} split, because {entry.missing}; {remedy}")
    for file in entry.files:
        if not (folder / file).is_file() or content_hash([folder / file]) not in file:
            raise InputError(f"{folder / file}: missing or damaged; {remedy}")
    return read_rows(folder / file for file in entry.files)


def _check_folder(folder: Path) -> None:
    """A build writes a README, so it must not be let loose in a folder of other things."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if folder.is_file() or (MANIFEST not in names and any(not name.startswith(".") for name in names)):
        raise InputError(f"{folder}: exists, and is not a dataset built by cdecr; choose a new or empty folder")
    read_manifest(folder)


def _prepare(builder: "DocumentsBuilder", scratch: Path) -> dict[str, Entry]:
    """Run a builder, and name each Parquet file by its content: `datasets` caches by the files' names."""
    name = builder.config.name
    logger.info("Building %s", name)
    builder.download_and_prepare(str(scratch / "built" / name), file_format="parquet")
    entries = {split: Entry(missing=reason) for split, reason in builder.missing.items()}
    for split, part in builder.parts.items():
        shards = sorted((scratch / "built" / name).glob(f"cdecr-{split}*.parquet"))
        renamed = [shard.rename(shard.with_name(f"{split}-{content_hash([shard])}.parquet")) for shard in shards]
        entries[split] = Entry([f"{name}/{path.name}" for path in renamed], part.statistics())
    return {split: entries[split] for split in SPLITS}


def _install(built: Manifest, scratch: Path, folder: Path) -> None:
    """Put new configs in place. Old files go last, so that a killed build leaves a folder that loads."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        old = read_manifest(folder)
        write_manifest(old, folder)  # Marks a new folder as ours.
        for file in files_of(built):
            with atomic_path(folder / file) as target:
                shutil.copyfile(scratch / "built" / file, target)
        new = old | {name: splits for name, splits in built.items() if any(e.files for e in splits.values())}
        with atomic_path(folder / CARD) as target:
            target.write_text(dataset_card(new), "utf-8")
        write_manifest(new, folder)
        for file in set(files_of(old)) - set(files_of(new)):
            (folder / file).unlink(missing_ok=True)
