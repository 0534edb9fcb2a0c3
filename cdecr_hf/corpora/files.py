"""The files of a source, whether loose, in a folder or in a zip archive."""

import hashlib
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cdecr_hf.documents import InputError

MAX_FILE_BYTES = 256 * 2**20

T = TypeVar("T")


@dataclass(frozen=True)
class File:
    """The file at `path`, or one member of the archive there."""

    path: Path
    member: zipfile.Path | None = None

    @property
    def name(self) -> str:
        return f"{self.path.as_posix()}/{self.member.at}" if self.member else self.path.as_posix()

    def parse(self, reader: Callable[..., T], *arguments: object) -> T:
        """`reader(content, *arguments)`, with any fault of the file turned into a message that names it."""
        with _faults_of(self.name):
            size = self.member.root.getinfo(self.member.at).file_size if self.member else self.path.stat().st_size
            if size > MAX_FILE_BYTES:
                raise InputError(f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")
            return reader((self.member or self.path).read_bytes(), *arguments)


def paths_in(source: str | Path) -> list[Path]:
    """A file itself, or the files under a folder that are not hidden."""
    path = Path(source).absolute()
    if not path.exists():
        raise InputError(f"{source}: no such file or folder")
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.rglob("*") if p.is_file() and "/." not in f"/{p.relative_to(path).as_posix()}")


def files_in(source: str | Path) -> Iterator[File]:
    """The files of a source, with each zip archive's members in its place."""
    for path in paths_in(source):
        yield from members_of(path) if path.suffix.lower() == ".zip" else [File(path)]


def members_of(path: Path) -> list[File]:
    """The files in a zip archive. Nothing is unpacked to disk."""
    with _faults_of(str(path)):
        root = zipfile.Path(path)
        return [File(path, root / name) for name in root.root.namelist() if not name.endswith("/")]


def content_hash(paths: Iterable[Path]) -> str:
    """Sixteen hexadecimal digits that change whenever any of the files does."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # A damaged pickle, above all, can raise anything.
        raise InputError(f"{name}: damaged, or not the published file ({type(error).__name__}: {error})") from error
