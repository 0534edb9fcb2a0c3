"""Documents and tables to files, in the format that the file's ending names."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from cdecr_hf.documents.document import Document
from cdecr_hf.documents.endings import JSON_ENDINGS, TABLE_ENDINGS, output_ending
from cdecr_hf.documents.mention_table import MENTION_COLUMNS, mention_rows
from cdecr_hf.documents.outputs import output_path
from cdecr_hf.documents.records import to_record
from cdecr_hf.documents.tables import Rows, write_csv, write_parquet
from cdecr_hf.documents.values import dump_json


def write_documents(
    documents: Iterable[Document], path: str | Path | None, labels: Mapping[str, str] | None = None
) -> None:
    """Stream documents to a file, which appears only once it is whole. None or "-" is JSON Lines on standard output.

    `labels` has each event's label, for a table of mentions.
    """
    ending = output_ending(path)
    if ending in TABLE_ENDINGS:
        write_table(MENTION_COLUMNS, mention_rows(documents, labels), path)
    elif ending in JSON_ENDINGS:
        _write_json(map(to_record, documents), path)
    else:
        from cdecr_hf.documents.conll import write_conll

        with _text_file(path) as file:
            write_conll(documents, file)


def write_table(columns: Mapping[str, str], rows: Rows, path: str | Path | None) -> None:
    """Stream rows to a file, as `write_documents` does. `columns` maps names to Arrow types, such as "int64"."""
    ending = output_ending(path, JSON_ENDINGS + TABLE_ENDINGS)
    if ending in JSON_ENDINGS:
        _write_json((dict(zip(columns, row, strict=True)) for row in rows), path)
    elif path and ending == ".parquet":
        with output_path(path) as scratch:
            write_parquet(columns, rows, scratch)
    else:
        with _text_file(path) as file:
            write_csv(columns, rows, file, "\t" if ending == ".tsv" else ",")


@contextmanager
def _text_file(path: str | Path | None) -> Iterator[TextIO]:
    if path is None or path == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        sys.stdout.flush()
        return
    with output_path(path) as scratch, scratch.open("wb") as binary:
        # With no time in the header, equal documents give equal bytes.
        packed = gzip.GzipFile("", "wb", 6, binary, mtime=0) if scratch.suffix.lower() == ".gz" else binary
        with io.TextIOWrapper(packed, encoding="utf-8", newline="") as file:
            yield file


def _write_json(records: Iterable[Mapping[str, Any]], path: str | Path | None) -> None:
    with _text_file(path) as file:
        if output_ending(path) == ".json":
            file.write("[")
            file.writelines((",\n" if n else "\n") + dump_json(record) for n, record in enumerate(records))
            file.write("\n]\n")
        else:
            file.writelines(dump_json(record) + "\n" for record in records)
