"""Documents as a table with one row a mention."""

import csv
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from cdecr_hf.documents.document import Document, Mention, Span
from cdecr_hf.documents.sentences import sentence_spans

_COLUMNS = {
    "cluster": "string",
    "mention": "string",
    "confidence": "float64",
    "document_id": "string",
    "mention_id": "string",
    "start": "int64",
    "end": "int64",
    "date": "string",
    "title": "string",
    "sentence": "string",
    "summary": "string",
}
# Without a bound, a text with no sentence ends would be repeated whole for each of its mentions.
_CONTEXT = 500
_ROW_GROUP = 50_000


def write_csv(documents: Iterable[Document], file: TextIO, delimiter: str = ",") -> None:
    file.write("\ufeff")  # Without it, Excel does not take the file for UTF-8.
    file.write(delimiter.join(_COLUMNS) + "\r\n")
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in _rows(documents))


def write_parquet(documents: Iterable[Document], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, rows = pa.schema(_COLUMNS.items()), _rows(documents)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))


def _rows(documents: Iterable[Document]) -> Iterator[tuple[Any, ...]]:
    for document in documents:
        sentences = sentence_spans(document) if document.mentions else ()
        for mention in document.mentions or ():
            yield (
                mention.cluster,
                document.text[mention.start : mention.end],
                mention.confidence,
                document.id,
                mention.id,
                mention.start,
                mention.end,
                document.date,
                document.title,
                _sentence(document.text, sentences, mention),
                mention.summary and mention.summary.text,
            )


def _sentence(text: str, sentences: tuple[Span, ...], mention: Mention) -> str:
    first = bisect_right(sentences, mention.start, key=lambda span: span[1])
    last = bisect_left(sentences, mention.end, key=lambda span: span[0]) - 1
    start, end = mention.start, mention.end
    if first <= last:
        start, end = min(start, sentences[first][0]), max(end, sentences[last][1])
    return " ".join(text[max(start, mention.start - _CONTEXT) : min(end, mention.end + _CONTEXT)].split())


def _inert(cell: Any) -> Any:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    if isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))):
        return f"'{cell}"
    return cell
