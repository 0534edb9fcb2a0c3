"""Writing a file whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cdecr_hf.documents.errors import InputError

_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """A scratch path, whose file takes the place of `path` if the block ends without an error.

    Links are followed, and an earlier file's permissions kept. A device or pipe is written to, not replaced.
    """
    check_writable(path)
    if is_stream(path):
        with TemporaryDirectory() as folder:
            yield (scratch := Path(folder, Path(path).name))
            with scratch.open("rb") as source, Path(path).open("ab") as stream:
                shutil.copyfileobj(source, stream)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # The folder is private, so nobody can read the file before it has its permissions.
    with TemporaryDirectory(prefix=".cdecr-", dir=target.parent) as folder:
        yield (scratch := Path(folder, Path(path).name))
        if scratch.is_file():
            with scratch.open("ab") as file:
                os.fsync(file.fileno())
        if target.exists():
            _copy_permissions(target, scratch)
        scratch.replace(target)


def check_writable(path: str | Path) -> None:
    """Refuse a place where `atomic_path` could not put a file. Nothing is created."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or str(path).endswith(os.sep):
        raise InputError(f"{path} is a folder; name a file")
    if Path(path).exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} cannot be written: it is read-only")
    if not is_stream(path):
        folder = next(parent for parent in target.parents if parent.exists())
        try:
            TemporaryDirectory(prefix=".cdecr-", dir=folder).cleanup()
        except OSError as error:
            raise InputError(f"{path} cannot be written: {folder} takes no new file ({error.strerror})") from None


def is_stream(path: str | Path) -> bool:
    """Whether this is a device, a pipe, or a name for an open descriptor (whose file may be open for appending)."""
    path = Path(path)
    if any(_DESCRIPTOR.fullmatch(str(name)) for name in (path, path.readlink() if path.is_symlink() else "")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def same_file(first: str | Path, second: str | Path) -> bool:
    """Whether writing to one path would replace the other."""
    if is_stream(first):
        return False
    with suppress(OSError):  # Some file systems take names in any letter case.
        return Path(first).samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        # Anyone may hand a file to a group of theirs; only root may change its owner.
        with suppress(OSError):
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
    shutil.copymode(source, target)
