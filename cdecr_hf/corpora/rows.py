"""Documents as rows of the dataset, and back."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, Features, Json, List, Value

from cdecr_hf.documents import Document, as_documents, to_record

_STRING, _OFFSET = Value("string"), Value("int64")
_DOCUMENT = dict.fromkeys(("id", "text", "date", "title", "topic", "subtopic"), _STRING) | dict.fromkeys(
    ("sentences", "annotated"), List(List(_OFFSET))
)
_MENTION = {
    "id": _STRING,
    "start": _OFFSET,
    "end": _OFFSET,
    "text": _STRING,
    "cluster": _STRING,
    "confidence": Value("float64"),
    "summary": _STRING,
    "summary_start": _OFFSET,
    "summary_end": _OFFSET,
}


def features_of(documents: Sequence[Document]) -> Features:
    """The document format's columns, and one for each other field that these documents or their mentions have."""
    records = [to_record(document) for document in documents]
    mention = _other_fields((m for record in records for m in record.get("mentions", ())), _MENTION)
    document = _other_fields(records, {*_DOCUMENT, "mentions"})
    return Features(_DOCUMENT | {"mentions": List(_MENTION | mention)} | document)


def to_row(document: Document, features: Features) -> dict[str, Any]:
    row = _filled(to_record(document), features)
    if row["mentions"]:
        row["mentions"] = [_filled(mention, features["mentions"].feature) for mention in row["mentions"]]
    return row


def read_rows(paths: Iterable[Path]) -> list[Document]:
    """The documents of the dataset's Parquet files."""
    table = pa.concat_tables(map(pq.read_table, paths))
    # Given no fingerprint, `datasets` would hash the whole table to make one.
    return list(as_documents(Dataset(table, fingerprint="unused")))


def _other_fields(records: Iterable[Mapping[str, Any]], usual: Container[str]) -> dict[str, Any]:
    """Text stays text; any other field is stored as JSON, which holds mixed types as they are."""
    fields: dict[str, Any] = {}
    for record in records:
        for name, value in record.items():
            if name in usual:
                continue
            if isinstance(value, str | None):
                fields.setdefault(name, _STRING)
            else:
                fields[name] = Json()
    return fields


def _filled(record: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    # `Json` would take the string "12" for an encoded number, so its values are encoded here.
    return {
        name: json.dumps(value, default=str) if value is not None and isinstance(field, Json) else value
        for name, field in fields.items()
        for value in [record.get(name)]
    }
