"""The record of what a dataset folder holds."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cdecr_hf.documents import InputError, atomic_path

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """A split: its files, relative to the folder, and its counts; or else why it is missing."""

    files: list[str] = field(default_factory=list)
    statistics: dict[str, int] = field(default_factory=dict)
    missing: str | None = None


Manifest = dict[str, dict[str, Entry]]  # by config, then by split


def read_manifest(folder: Path) -> Manifest:
    """What was built in `folder`: nothing, if it has no manifest."""
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is version {record['format_version']}, not {FORMAT_VERSION}")
        manifest = {name: {s: Entry(**e) for s, e in splits.items()} for name, splits in record["configs"].items()}
        # These files get uploaded, and deleted by a rebuild.
        for file in files_of(manifest):
            if Path(file).is_absolute() or ".." in Path(file).parts:
                raise ValueError(f"{file!r} lies outside the folder")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not this dataset's manifest ({error}); build into a new folder") from error
    return manifest


def write_manifest(manifest: Manifest, folder: Path) -> None:
    configs = {name: {split: asdict(entry) for split, entry in splits.items()} for name, splits in manifest.items()}
    with atomic_path(folder / MANIFEST) as scratch:
        scratch.write_text(json.dumps({"format_version": FORMAT_VERSION, "configs": configs}, indent=1), "utf-8")


def files_of(manifest: Manifest) -> list[str]:
    return [file for splits in manifest.values() for entry in splits.values() for file in entry.files]
