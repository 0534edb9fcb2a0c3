"""Documents as the JSON objects of the document format, and their checks."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cdecr_hf.documents.columns import FIELDS, fallback_columns, obvious_field
from cdecr_hf.documents.dates import AmbiguousDateError, iso_date
from cdecr_hf.documents.document import Document, Mention
from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.fields import (
    label,
    sequence,
    shared_string,
    spans,
    string,
    unknown_fields,
    with_unknown_fields,
    without_fields,
)
from cdecr_hf.documents.mentions import mention_to_record, mentions_from_records
from cdecr_hf.documents.outlets import outlet_and_address
from cdecr_hf.documents.values import MAX_TEXT, is_missing

_STORY_FIELDS = ("story", "duplicate_of")
_STORY_ID = re.compile(r"s[1-9]\d*", re.ASCII)

Mentions = tuple[Mention, ...] | None


def from_record(
    record: Mapping[str, Any],
    *,
    date_format: str | None = None,
    day_first: bool | None = None,
    occurrences: Counter[str] | None = None,
) -> Document:
    """Check a record. `occurrences`, shared between calls, numbers the copies of a text that have no id."""
    text = _text(record)
    if len(text) > MAX_TEXT:
        raise InputError(f"the text is longer than the limit of {MAX_TEXT:,} characters; split it")
    date = iso_date(record.get("date"), date_format, day_first)
    fallback_date = None if "date" in record else _fallback_date(record, date_format, day_first)
    title = label(record.get("title"), '"title"')
    document_id = label(record.get("id"), '"id"') or _made_id(text or title or "", date, occurrences)
    marked = sequence(record.get("mentions"), '"mentions"')
    mentions = None if marked is None else mentions_from_records(marked, text, document_id)
    extra = unknown_fields(record, FIELDS)
    shared = _take_shared_fields(extra, document_id, title, mentions) if extra else {}
    return Document(
        id=document_id,
        text=text,
        date=date or fallback_date,
        title=title,
        mentions=mentions,
        sentences=spans(record.get("sentences"), "sentences", len(text)),
        annotated=spans(record.get("annotated"), "annotated", len(text)),
        topic=label(record.get("topic"), '"topic"'),
        subtopic=label(record.get("subtopic"), '"subtopic"'),
        extra=extra and without_fields(extra, shared),
        **shared,
    )


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"id": document.id, "text": document.text}
    for name in ("date", "title", "topic", "subtopic", "source", "url", *_STORY_FIELDS):
        if (value := getattr(document, name)) is not None:
            record[name] = value
    for name in ("sentences", "annotated"):
        if (value := getattr(document, name)) is not None:
            record[name] = [list(span) for span in value]
    if document.mentions is not None:
        record["mentions"] = [mention_to_record(mention, document.text) for mention in document.mentions]
    if document.title_mentions:
        record["title_mentions"] = [mention_to_record(m, document.title or "") for m in document.title_mentions]
    # An explicit null keeps a reader from taking, say, an unknown field "published" for the missing date.
    for field in filter(None, map(obvious_field, document.extra)):
        record.setdefault(field, None)
    if fallback_columns("date", tuple(document.extra)):
        record.setdefault("date", None)
    return with_unknown_fields(record, document.extra, FIELDS)


def without_story(document: Document) -> Document:
    """The document as resolving takes it, without `story` and `duplicate_of`.

    Those of an earlier run are dropped. The input's own are kept, as `source_story` and `source_duplicate_of`.
    """
    if _STORY_ID.fullmatch(document.story or "") and _is_resolved(document):
        return replace(document, story=None, duplicate_of=None)
    own = {name: value for name in _STORY_FIELDS if (value := getattr(document, name))}
    extra = without_fields({**document.extra, **own}, _STORY_FIELDS)
    return replace(document, story=None, duplicate_of=None, extra=extra)


def title_mentions_from(records: Any, document_id: str, title: str | None, in_text: Mentions) -> tuple[Mention, ...]:
    """Check the records of a document's `title_mentions`."""
    if title is None or in_text is None:
        raise InputError('they need a "title" and "mentions" beside them')
    mentions = mentions_from_records(sequence(records, "they") or (), title, f"{document_id}-title")
    if repeated := {m.id for m in mentions} & {m.id for m in in_text}:
        raise InputError(f"the mention id {shown(min(repeated))} is repeated")
    return mentions


def _text(record: Mapping[str, Any]) -> str:
    """The text, which may be given as a list of paragraphs. A null text is empty."""
    text = record.get("text")
    if "text" in record and is_missing(text):
        return ""
    paragraphs = text.tolist() if hasattr(text, "tolist") else text  # type: ignore[union-attr]
    if isinstance(paragraphs, list | tuple):
        return "\n\n".join(string(paragraph, 'a paragraph of "text"') for paragraph in paragraphs)
    return string(text, '"text"')


def _fallback_date(record: Mapping[str, Any], date_format: str | None, day_first: bool | None) -> str | None:
    """The date in a field such as "created", if it holds one. It has no part in a made id, so stored ids hold."""
    for name in fallback_columns("date", tuple(record)):
        try:
            if date := iso_date(record[name], date_format, day_first):
                return date
        except InputError as error:
            # A record that has been resolved already must open, whatever it holds.
            if isinstance(error, AmbiguousDateError) and "mentions" not in record:
                raise
    return None


def _is_resolved(document: Document) -> bool:
    """Whether the mentions have predicted events, and not gold labels or none."""
    mentions = document.mentions
    return mentions is not None and all(m.confidence is not None or m.description for m in mentions)


def _take_shared_fields(
    extra: dict[str, Any], document_id: str, title: str | None, mentions: Mentions
) -> dict[str, Any]:
    """Take from `extra` the fields whose names users' data also has for its own ends, with any JSON value.

    A value that cannot be the format's stays in `extra`, and so does a source or url under another name.
    """
    found: dict[str, Any] = {name: shared_string(extra.get(name), name) for name in _STORY_FIELDS}
    found["source"], found["url"] = outlet_and_address(extra)
    found = {name: value for name, value in found.items() if value}
    for name, value in found.items():
        if extra.get(name) == value:
            del extra[name]
    if records := extra.get("title_mentions"):
        with suppress(InputError):
            found["title_mentions"] = title_mentions_from(records, document_id, title, mentions)
            del extra["title_mentions"]
    return found


def _made_id(text: str, date: str | None, occurrences: Counter[str] | None) -> str:
    digest = hashlib.sha256(f"{date or ''}\n{text}".encode()).hexdigest()[:16]
    if occurrences is None:
        return f"{digest}-0"
    occurrences[digest] += 1
    return f"{digest}-{occurrences[digest] - 1}"
