"""What a run keeps in its folder, so that the same command goes on where it stopped."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from cdecr_hf.documents import InputError, atomic_path

RESULTS, DONE = "results.json", "done.safetensors"


def claim(folder: Path, experiment: object) -> None:
    """Make sure that whatever `folder` holds comes from the same settings and data."""
    mark, digest = folder / "run.sha256", hashlib.sha256(repr(experiment).encode()).hexdigest()
    if mark.exists() and mark.read_text() == digest:
        return
    trained = [*folder.glob(RESULTS), *folder.glob("**/*.safetensors")]
    if trained or (not mark.exists() and any(folder.glob("*"))):
        raise InputError(f"{folder} holds other files, or a run with other settings or data; name another --output_dir")
    with atomic_path(mark) as scratch:
        scratch.write_text(digest)


def named_checkpoint(name: str | bool | None, folder: Path) -> Path | None:
    """What `--resume_from_checkpoint` names, if not simply the latest."""
    if not name or str(name).lower() in ("true", "latest"):
        return None
    checkpoint = Path(str(name)).resolve()
    if checkpoint.parent.parent != (folder / "stages").resolve() or not _is_whole(checkpoint):
        raise InputError(
            f"{name} is not a checkpoint of this run, which keeps them as {folder}/stages/STAGE/checkpoint-N. "
            "Without the flag a run goes on from its latest; --start_from begins a new run from a finished one"
        )
    return checkpoint


def latest_checkpoint(stage_folder: Path) -> Path | None:
    whole = filter(_is_whole, stage_folder.glob("checkpoint-*"))
    return max(whole, key=lambda path: int(path.name.split("-")[1]), default=None)


def _is_whole(checkpoint: Path) -> bool:
    """Whether it was written to its end: the trainer's state comes last."""
    with suppress(OSError, json.JSONDecodeError):
        json.loads((checkpoint / "trainer_state.json").read_bytes())
        return (checkpoint / "model.safetensors").exists()
    return False
