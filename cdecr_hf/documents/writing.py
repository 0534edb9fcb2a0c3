"""Documents to files, in the format that the file's ending names."""

import gzip
import io
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TextIO

from cdecr_hf.documents.atomic import atomic_path, check_writable, is_stream
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.mention_table import write_csv, write_parquet
from cdecr_hf.documents.records import to_record
from cdecr_hf.documents.values import dump_json


def check_output(path: str | Path | None) -> None:
    """Refuse, before a long run starts, a path that `write_documents` could not write."""
    if path is not None and path != "-":
        check_writable(path)
        _ending(path)


def holds_documents(path: str | Path) -> bool:
    """Whether what is written there keeps whole documents, and not only their mentions."""
    return path == "-" or _ending(path) in _WHOLE


def write_documents(documents: Iterable[Document], path: str | Path | None) -> None:
    """Stream documents to a file, which appears only once it is whole. None or "-" is JSON Lines on standard output."""
    if path is None or path == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        _write_lines(documents, sys.stdout)
        sys.stdout.flush()
        return
    ending = _ending(path)
    with atomic_path(path) as scratch:
        if ending == ".parquet":
            write_parquet(documents, scratch)
            return
        with scratch.open("wb") as binary:
            # With no time in the header, equal documents give equal bytes.
            packed = gzip.GzipFile("", "wb", 6, binary, mtime=0) if scratch.suffix.lower() == ".gz" else binary
            with io.TextIOWrapper(packed, encoding="utf-8", newline="") as file:
                _TEXT_WRITERS[ending](documents, file)


def _ending(path: str | Path) -> str:
    name = Path(path).name.lower()
    if name.endswith(".parquet"):
        return ".parquet"
    if (ending := Path(name.removesuffix(".gz")).suffix) in _TEXT_WRITERS:
        return ending
    if is_stream(path):
        return ".jsonl"
    raise InputError(f"{path}: the ending must be .parquet or, with or without .gz, one of {', '.join(_TEXT_WRITERS)}")


def _write_lines(documents: Iterable[Document], file: TextIO) -> None:
    file.writelines(dump_json(to_record(document)) + "\n" for document in documents)


def _write_array(documents: Iterable[Document], file: TextIO) -> None:
    file.write("[")
    file.writelines((",\n" if n else "\n") + dump_json(to_record(document)) for n, document in enumerate(documents))
    file.write("\n]\n")


def _write_conll(documents: Iterable[Document], file: TextIO) -> None:
    from cdecr_hf.documents.conll import write_conll

    write_conll(documents, file)


_WHOLE = {".jsonl": _write_lines, ".ndjson": _write_lines, ".json": _write_array}
_TEXT_WRITERS: dict[str, Callable[[Iterable[Document], TextIO], None]] = {
    **_WHOLE,
    ".csv": write_csv,
    ".tsv": partial(write_csv, delimiter="\t"),
    ".conll": _write_conll,
}
