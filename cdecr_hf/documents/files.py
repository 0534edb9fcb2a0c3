"""From a path to its entries: folders, endings, compression and encodings."""

import codecs
import gzip
import io
import logging
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.entries import Entry, decoded
from cdecr_hf.documents.errors import InputError, printable, shown
from cdecr_hf.documents.json_files import json_entries
from cdecr_hf.documents.records import from_record
from cdecr_hf.documents.table_files import csv_entries, parquet_entries
from cdecr_hf.documents.values import MAX_TEXT

log = logging.getLogger(__name__)

INPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "txt")
_FORMAT_OF = {f".{name}": name for name in INPUT_FORMATS} | {".ndjson": "jsonl", ".md": "txt", ".pq": "parquet"}


def file_entries(path: str | Path, columns: Columns, encoding: str, input_format: str | None) -> Iterator[Entry]:
    """The entries of a file, a folder or "-". A path that cannot be read is refused before the first is asked for."""
    name = printable(str(path))
    encoding = _codec(encoding)
    if input_format not in (None, *INPUT_FORMATS):
        raise InputError(f"the input format must be one of {', '.join(INPUT_FORMATS)}, not {shown(input_format)}")
    if path == "-":
        return _entries(None, input_format or "jsonl", columns, encoding)
    path = Path(path)
    if not name or not path.exists():
        raise InputError(f"{name}: no such file or folder")
    if path.is_dir():
        return _folder_entries(path, columns, encoding)
    kind = input_format or _format(path) or (None if path.is_file() else "jsonl")
    if kind is None:
        raise InputError(f"{name}: the ending is none of {', '.join(_FORMAT_OF)}; rename it or give --input-format")
    return _entries(path, kind, columns, encoding, path.name)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"{shown(encoding)} is not a known text encoding") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _format(path: Path) -> str | None:
    return _FORMAT_OF.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _folder_entries(folder: Path, columns: Columns, encoding: str) -> Iterator[Entry]:
    name, files = printable(str(folder)), list(_walk(folder, set()))
    others = [path for path in files if _format(path) != "txt"]
    if others:
        example = printable(str(others[0]))
        if len(others) == len(files):
            raise InputError(f"{name}: the folder has no .txt or .md file; name other files, such as {example}, singly")
        log.warning("%s: only .txt and .md files are read; %d left out, such as %s", name, len(others), example)
    for path in files:
        if _format(path) == "txt":
            yield from _entries(path, "txt", columns, encoding, path.relative_to(folder).as_posix())


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files that are not hidden, in order of name. Links are followed, but no folder is read twice."""
    if folder.resolve() not in visited:
        visited.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if not path.name.startswith("."):
                yield from _walk(path, visited) if path.is_dir() else [path]


def _entries(
    path: Path | None, kind: str, columns: Columns, encoding: str, text_id: str | None = None
) -> Iterator[Entry]:
    name = "standard input" if path is None else printable(str(path))
    try:
        with ExitStack() as stack:
            binary: Any = sys.stdin.buffer if path is None else stack.enter_context(path.open("rb"))
            if name.lower().endswith(".gz"):
                binary = stack.enter_context(gzip.open(binary))
            if kind == "parquet":
                yield from parquet_entries(binary, name, columns)
                return
            # Bytes that do not decode are kept, so that `decoded` can refuse them with their line.
            file = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
            stack.callback(file.detach)
            if kind == "txt":
                yield Entry(name, file.read(MAX_TEXT + 1), partial(_text_document, text_id))
            elif kind in ("csv", "tsv"):
                yield from csv_entries(file, name, columns, "," if kind == "csv" else "\t")
            else:
                yield from json_entries(file, name)
    except UnicodeError as error:
        raise InputError(f"{name}: cannot be decoded ({error}); name its encoding with --encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read ({getattr(error, 'strerror', None) or error})") from None


def _text_document(text_id: str | None, text: str) -> Document:
    return from_record({"id": text_id, "text": decoded(text)})
