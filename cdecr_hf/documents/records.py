"""Documents as the JSON objects of the document format, and their checks."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cdecr_hf.documents.columns import FIELDS, obvious_field
from cdecr_hf.documents.dates import iso_date
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.fields import label, sequence, spans, string, unknown_fields, with_unknown_fields
from cdecr_hf.documents.mentions import mention_to_record, mentions_from_records
from cdecr_hf.documents.values import MAX_TEXT


def from_record(
    record: Mapping[str, Any], *, date_format: str | None = None, occurrences: Counter[str] | None = None
) -> Document:
    """Check a record. `occurrences`, shared between calls, numbers the copies of a text that have no id."""
    text = string(record.get("text"), '"text"')
    if len(text) > MAX_TEXT:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT:,} characters; split it")
    date = iso_date(record.get("date"), date_format)
    document_id = label(record.get("id"), '"id"') or _made_id(text, date, occurrences)
    mentions = sequence(record.get("mentions"), '"mentions"')
    return Document(
        id=document_id,
        text=text,
        date=date,
        title=label(record.get("title"), '"title"'),
        mentions=None if mentions is None else mentions_from_records(mentions, text, document_id),
        sentences=spans(record.get("sentences"), "sentences", len(text)),
        annotated=spans(record.get("annotated"), "annotated", len(text)),
        topic=label(record.get("topic"), '"topic"'),
        subtopic=label(record.get("subtopic"), '"subtopic"'),
        extra=unknown_fields(record, FIELDS),
    )


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id, "text": document.text}
    for name in ("date", "title", "topic", "subtopic"):
        if (value := getattr(document, name)) is not None:
            record[name] = value
    for name in ("sentences", "annotated"):
        if (value := getattr(document, name)) is not None:
            record[name] = [list(span) for span in value]
    if document.mentions is not None:
        record["mentions"] = [mention_to_record(mention, document.text) for mention in document.mentions]
    # An explicit null keeps a reader from taking, say, an unknown field "published" for the missing date.
    for field in filter(None, map(obvious_field, document.extra)):
        record.setdefault(field, None)
    return with_unknown_fields(record, document.extra, FIELDS)


def _made_id(text: str, date: str | None, occurrences: Counter[str] | None) -> str:
    digest = hashlib.sha256(f"{date or ''}\n{text}".encode()).hexdigest()[:16]
    if occurrences is None:
        return f"{digest}-0"
    occurrences[digest] += 1
    return f"{digest}-{occurrences[digest] - 1}"
