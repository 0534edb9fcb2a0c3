"""What a report shows: the chosen events and their articles, as the data that report.js reads."""

import logging
from collections.abc import Iterable
from datetime import date
from typing import Any

from cdecr_hf.documents import Document, InputError
from cdecr_hf.resolve.events import Event, EventMention, Result

logger = logging.getLogger(__name__)

# A browser holds the whole report in memory, and reads no string of more than about 500 million characters.
MAX_MENTIONS = 500_000
MAX_CHARACTERS = 200_000_000
PASSAGE_REACH = 300


def report_content(
    documents: Iterable[Document], top: int | None, since: date | None, min_documents: int
) -> dict[str, Any]:
    if top is not None and top < 1:
        raise InputError(f"--top must be at least 1, not {top}")
    result = Result(documents if since is None else _published_since(documents, since))
    if result.documents and all(document.mentions is None for document in result.documents):
        raise InputError("these documents have no mentions; run `cdecr resolve` first, and report on its output")
    events = [event for event in result.events[:top] if len(event.documents) >= min_documents]
    shown = {id(document): document for event in events for document in event.documents}
    _check_size(events, shown.values())
    positions = {key: position for position, key in enumerate(shown)}
    return {
        "since": since and since.isoformat(),
        "allEvents": len(result.events),
        "articles": [
            {"id": d.id, "title": d.title, "day": d.date and d.date[:10], "text": d.text} for d in shown.values()
        ],
        "events": [
            {"id": e.id, "label": e.label, "mentions": [_row(m, positions[id(m.document)]) for m in e.mentions]}
            for e in events
        ],
    }


def _row(found: EventMention, article: int) -> list[Any]:
    """A mention as a bare list, which keeps the file small. The two flags say whether its sentence is cut short."""
    mention = found.mention
    left, right = found.sentence_span(PASSAGE_REACH)
    first, last = found.sentence_span()
    percent = None if mention.confidence is None else round(100 * mention.confidence)
    summary = mention.summary and mention.summary.text
    return [article, mention.start, mention.end, left, right, int(first < left), int(right < last), percent, summary]


def _published_since(documents: Iterable[Document], since: date) -> list[Document]:
    kept, dated, undated = [], 0, 0
    for document in documents:
        if not document.date:
            undated += 1
            continue
        dated += 1
        if document.date[:10] >= since.isoformat()[:10]:
            kept.append(document)
    if undated and not dated:
        raise InputError("--since needs dates, but no document has one")
    if undated:
        logger.warning("Documents left out for having no date: %d", undated)
    return kept


def _check_size(events: list[Event], documents: Iterable[Document]) -> None:
    mentions = [found.mention for event in events for found in event.mentions]
    characters = sum(len(d.text) for d in documents) + sum(len(m.summary.text) for m in mentions if m.summary)
    if len(mentions) > MAX_MENTIONS or characters > MAX_CHARACTERS:
        raise InputError(
            f"a report holds at most {MAX_MENTIONS:,} mentions and {MAX_CHARACTERS:,} characters of text, and this one "
            f"would have {len(mentions):,} and {characters:,}; choose fewer with --top, --since or --min-documents"
        )
