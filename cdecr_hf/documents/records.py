"""Documents as the JSON objects of the document format."""

from collections.abc import Mapping
from typing import Any

from cdecr_hf.documents.document import Document, Mention, Summary


def from_record(record: Mapping[str, Any]) -> Document:
    def mention(m: Mapping[str, Any]) -> Mention:
        summary = Summary(m["summary"], m["summary_start"], m["summary_end"]) if m.get("summary") else None
        return Mention(m["id"], m["start"], m["end"], m.get("cluster"), summary, m.get("confidence"))

    spans = {k: tuple(map(tuple, record[k])) for k in ("sentences", "annotated") if record.get(k) is not None}
    plain = {k: record.get(k) for k in ("date", "title", "topic", "subtopic")}
    mentions = None if record.get("mentions") is None else tuple(map(mention, record["mentions"]))
    return Document(record["id"], record["text"], mentions=mentions, **plain, **spans)


def to_record(document: Document) -> dict[str, Any]:
    def mention(m: Mention) -> dict[str, Any]:
        out = {"id": m.id, "start": m.start, "end": m.end, "text": document.text[m.start : m.end]}
        out |= {"cluster": m.cluster, "confidence": m.confidence}
        if m.summary:
            out |= {"summary": m.summary.text, "summary_start": m.summary.start, "summary_end": m.summary.end}
        return {k: v for k, v in out.items() if v is not None} | dict(m.extra)

    names = ("id", "text", "date", "title", "topic", "subtopic", "sentences", "annotated")
    record = {k: getattr(document, k) for k in names if getattr(document, k) is not None}
    if document.mentions is not None:
        record["mentions"] = [mention(m) for m in document.mentions]
    return record | dict(document.extra)
