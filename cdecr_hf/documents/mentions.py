"""Mentions as JSON objects, and their checks."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from cdecr_hf.documents.document import Mention, Span, Summary
from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.fields import (
    integer,
    label,
    shared_string,
    span_fault,
    string,
    unknown_fields,
    with_unknown_fields,
)
from cdecr_hf.documents.values import is_missing

_FIELDS = frozenset({"id", "start", "end", "text", "cluster", "confidence", "summary", "summary_start", "summary_end"})
_NUMBERS: Any = (float, Real)
# Two letters or digits of the scripts that put spaces between words.
_INSIDE_WORD = re.compile(r"[^\W_\u0e00-\u0eff\u2e80-\U0010ffff]{2}")


class _SpanError(InputError):
    """Its message continues a sentence that starts with the mention's name."""


def mentions_from_records(records: Sequence[Any], text: str, id_prefix: str) -> tuple[Mention, ...]:
    by_span: dict[Span, Mention] = {}
    for n, (record, mention_id) in enumerate(zip(records, _ids(records, id_prefix), strict=True)):
        try:
            mention = _mention(record, mention_id, text)
            if earlier := by_span.get((mention.start, mention.end)):
                raise _SpanError(f"has the same span, {mention.start} to {mention.end}, as mention {shown(earlier.id)}")
        except InputError as error:
            name = f"mention {shown(mention_id)}" if record.get("id") is not None else f"mentions[{n}]"
            raise InputError(f"{name} {error}" if isinstance(error, _SpanError) else f"{name}: {error}") from None
        by_span[mention.start, mention.end] = mention
    return tuple(by_span.values())


def mention_to_record(mention: Mention, text: str) -> dict[str, Any]:
    start, end = integer(mention.start, "a mention's start"), integer(mention.end, "a mention's end")
    record: dict[str, Any] = {"id": mention.id, "start": start, "end": end, "text": text[start:end]}
    if mention.cluster is not None:
        record["cluster"] = mention.cluster
    if mention.confidence is not None:
        record["confidence"] = mention.confidence
    if mention.description:
        record["description"] = mention.description
    if summary := mention.summary:
        record.update(summary=summary.text, summary_start=summary.start, summary_end=summary.end)
    return with_unknown_fields(record, mention.extra, _FIELDS) if mention.extra else record


def _ids(records: Sequence[Any], id_prefix: str) -> list[str]:
    """Each mention's own id, or one made from its position that no other mention has."""
    given = []
    taken = set()
    for n, record in enumerate(records):
        if not isinstance(record, dict | Mapping):
            raise InputError(f'mentions[{n}] must be an object with "start" and "end", not {shown(record)}')
        given.append(mention_id := label(record.get("id"), "a mention's id"))
        if mention_id and mention_id in taken:
            raise InputError(f"the mention id {shown(mention_id)} is repeated")
        taken.add(mention_id)

    def made(n: int) -> str:
        mention_id = f"{id_prefix}-{n}"
        while mention_id in taken:
            mention_id += "_"
        return mention_id

    return [mention_id or made(n) for n, mention_id in enumerate(given)]


def _mention(record: Mapping[str, Any], mention_id: str, text: str) -> Mention:
    get = record.get
    start, end = integer(get("start"), '"start"'), integer(get("end"), '"end"')
    words, claimed = text[start:end], get("text")
    if fault := span_fault(start, end, len(text)):
        raise _SpanError(fault + _likely_cause(text, start, end, claimed))
    if not is_missing(claimed) and string(claimed, '"text"') != words:
        cause = _likely_cause(text, start, end, claimed)
        raise _SpanError(f"has the text {shown(claimed)}, but offsets {start} to {end} hold {shown(words)}{cause}")
    if words.isspace():
        raise _SpanError(f"holds only white space, at offsets {start} to {end}")
    cluster = None if get("cluster") is None else label(get("cluster"), '"cluster"')
    extra = {} if _FIELDS.issuperset(record) else unknown_fields(record, _FIELDS)
    if description := shared_string(get("description"), '"description"'):
        del extra["description"]
    summary, confidence = _summary(record, words), _confidence(get("confidence"))
    return Mention(mention_id, start, end, cluster, summary, confidence, extra, description)


def _likely_cause(text: str, start: int, end: int, claimed: Any) -> str:
    """Name the other way of counting under which the offsets hold the mention's words, if there is one."""
    if isinstance(claimed, str) and claimed:
        readings = {
            "count UTF-16 units": text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le", "replace"),
            "count UTF-8 bytes": text.encode()[start:end].decode(errors="replace"),
            "count CRLF as one character": text.replace("\r\n", "\n")[start:end],
            "include the end": text[start : end + 1],
        }
        for cause, words in readings.items():
            if words == claimed != text[start:end]:
                return f"; the offsets seem to {cause}, and must count Unicode characters, end exclusive"
    return ""


def _confidence(value: Any) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, _NUMBERS) or not 0 <= value <= 1:
        raise InputError(f'"confidence" must be a number from 0 to 1, not {shown(value)}')
    return float(value)


def _summary(record: Mapping[str, Any], words: str) -> Summary | None:
    text = record.get("summary")
    if is_missing(text) or not (text := string(text, '"summary"')):
        return None
    start, end = record.get("summary_start"), record.get("summary_end")
    if is_missing(start) and is_missing(end):
        return Summary(text, *_locate(words, text))
    start, end = integer(start, '"summary_start"'), integer(end, '"summary_end"')
    if fault := span_fault(start, end, len(text), "summary"):
        raise _SpanError(f"has a summary span that {fault}")
    return Summary(text, start, end)


def _locate(words: str, summary: str) -> Span:
    """Where a summary has the mention's words between # marks, or else first has them as whole words."""
    phrase = r"\s+".join(map(re.escape, words.split()))
    found = [
        (start, end)
        for start, end in (match.span() for match in re.finditer(phrase, summary, re.IGNORECASE))
        if not (start and _INSIDE_WORD.match(summary, start - 1)) and not _INSIDE_WORD.match(summary, end - 1)
    ]
    marked = [(start, end) for start, end in found if summary[start - 1 : start] == summary[end : end + 1] == "#"]
    if found:
        return (marked or found)[0]
    raise _SpanError(f'has a summary without the words {shown(words)}; give "summary_start" and "summary_end"')
