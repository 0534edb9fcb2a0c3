"""Documents and tables to files, in the format that the file's ending names."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from cdecr_hf.documents.atomic import atomic_path, check_writable, is_stream
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.mention_table import MENTION_COLUMNS, mention_rows
from cdecr_hf.documents.records import to_record
from cdecr_hf.documents.tables import Rows, write_csv, write_parquet
from cdecr_hf.documents.values import dump_json

_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".parquet")


def check_output(path: str | Path | None) -> None:
    """Refuse, before a long run starts, a path that `write_documents` could not write."""
    if path is not None and path != "-":
        check_writable(path)
        _ending(path)


def holds_documents(path: str | Path) -> bool:
    """Whether what is written there keeps whole documents, and not only their mentions."""
    return _ending(path) in _JSON


def write_documents(
    documents: Iterable[Document], path: str | Path | None, labels: Mapping[str, str] | None = None
) -> None:
    """Stream documents to a file, which appears only once it is whole. None or "-" is JSON Lines on standard output.

    `labels` has each event's label, for a table of mentions.
    """
    ending = _ending(path)
    if ending in _TABLES:
        write_table(MENTION_COLUMNS, mention_rows(documents, labels), path)
    elif ending in _JSON:
        _write_json(map(to_record, documents), path)
    else:
        from cdecr_hf.documents.conll import write_conll

        with _text_file(path) as file:
            write_conll(documents, file)


def write_table(columns: Mapping[str, str], rows: Rows, path: str | Path | None) -> None:
    """Stream rows to a file, as `write_documents` does. `columns` maps names to Arrow types, such as "int64"."""
    ending = _ending(path, _JSON + _TABLES)
    if ending in _JSON:
        _write_json((dict(zip(columns, row, strict=True)) for row in rows), path)
    elif path and ending == ".parquet":
        with atomic_path(path) as scratch:
            write_parquet(columns, rows, scratch)
    else:
        with _text_file(path) as file:
            write_csv(columns, rows, file, "\t" if ending == ".tsv" else ",")


def _ending(path: str | Path | None, endings: tuple[str, ...] = (*_JSON, *_TABLES, ".conll")) -> str:
    if path is None or path == "-":
        return ".jsonl"
    name = Path(path).name.lower()
    if (ending := Path(name.removesuffix(".gz")).suffix) in endings and not name.endswith(".parquet.gz"):
        return ending
    if is_stream(path):
        return ".jsonl"
    others = ", ".join(ending for ending in endings if ending != ".parquet")
    raise InputError(f"{path}: the ending must be .parquet or, with or without .gz, one of {others}")


@contextmanager
def _text_file(path: str | Path | None) -> Iterator[TextIO]:
    if path is None or path == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        sys.stdout.flush()
        return
    with atomic_path(path) as scratch, scratch.open("wb") as binary:
        # With no time in the header, equal documents give equal bytes.
        packed = gzip.GzipFile("", "wb", 6, binary, mtime=0) if scratch.suffix.lower() == ".gz" else binary
        with io.TextIOWrapper(packed, encoding="utf-8", newline="") as file:
            yield file


def _write_json(records: Iterable[Mapping[str, Any]], path: str | Path | None) -> None:
    with _text_file(path) as file:
        if _ending(path) == ".json":
            file.write("[")
            file.writelines((",\n" if n else "\n") + dump_json(record) for n, record in enumerate(records))
            file.write("\n]\n")
        else:
            file.writelines(dump_json(record) + "\n" for record in records)
