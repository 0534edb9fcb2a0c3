"""What a report shows: the chosen stories, events and articles, as the data that browser/data.js reads."""

import logging
import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from cdecr_hf.documents import Document, InputError
from cdecr_hf.report.shown_text import ShownText
from cdecr_hf.resolve.events import Event, EventMention, Result, Story
from cdecr_hf.resolve.events.passages import Article, mentions_in
from cdecr_hf.resolve.events.result import check_resolved
from cdecr_hf.resolve.events.story import mostly_minor

logger = logging.getLogger(__name__)

# A browser holds the whole report in memory, and reads no string of more than about 500 million characters.
MAX_MENTIONS = 1_500_000
MAX_CHARACTERS = 200_000_000
PASSAGE_REACH = 300
WEB_ADDRESS = re.compile(r"https?://\S", re.IGNORECASE | re.ASCII)

# Flags of a mention, and of an event.
CUT_LEFT, CUT_RIGHT = 1, 2
MINOR, DESCRIBED = 1, 2


def report_content(
    documents: Iterable[Document], top: int | None, since: date | None, min_documents: int
) -> dict[str, Any]:
    if top is not None and top < 1:
        raise InputError(f"--top must be at least 1, not {top}")
    documents = list(documents) if since is None else _published_since(documents, since)
    check_resolved(documents)
    result = Result(documents)
    sizes = [sum(not article.is_blocked for article in event.articles) for event in result.events]
    told = [(event, size) for event, size in zip(result.events, sizes, strict=True) if size]
    events = [event for event, size in told if size >= min_documents][:top]
    positions = {event.id: position for position, event in enumerate(events)}

    whole = top is None and min_documents <= 1
    with_text = {article for event in events for article in event.articles}
    stories = [story for story in result.stories if whole or not with_text.isdisjoint(story.articles)]
    # A story keeps all its articles, if only by their headlines: it could not say otherwise who leaves an event out.
    articles = {article: whole or article in with_text for story in stories for article in story.articles}
    _check_size(events, [article.document for article, has_text in articles.items() if has_text])
    return {
        "since": since and since.isoformat(),
        "allStories": len(result.stories),
        "allEvents": len(told),
        "blocked": len(documents) - sum(len(story.articles) for story in result.stories),
        "events": [[event.id, event.label, _flags(event)] for event in events],
        "stories": [_story(story, positions, articles) for story in stories],
    }


def _flags(event: Event) -> int:
    is_described = any(found.mention.description for found in event.mentions)
    return MINOR * mostly_minor(event.mentions) + DESCRIBED * is_described


def _story(story: Story, positions: Mapping[str, int], has_text: Mapping[Article, bool]) -> dict[str, Any]:
    key_events = [event for event in story.key_events if event.id in positions]
    return {
        "id": story.id,
        "headline": story.headline,
        "keyEvents": [[positions[event.id], story.label(event)] for event in key_events],
        "events": [positions[event.id] for event in story.events if event.id in positions],
        "articles": [_article(article, positions, has_text[article]) for article in story.articles],
    }


def _article(article: Article, positions: Mapping[str, int], has_text: bool) -> dict[str, Any]:
    document = article.document
    heading = {
        "id": document.id,
        "headline": article.headline or article.lead or document.id,
        "source": document.source,
        "url": document.url if WEB_ADDRESS.match(document.url or "") else None,
        "date": document.date,
        "copyOf": document.duplicate_of,
    }
    if not has_text:
        return heading
    mentions = [found for found in mentions_in(article) if found.mention.cluster in positions]
    shown = ShownText(article, mentions)
    rows = [[positions[found.mention.cluster or ""], *_passage(found, shown)] for found in mentions]
    return heading | {"text": shown.text, "body": shown.body, "mentions": rows}


def _passage(found: EventMention, shown: ShownText) -> list[Any]:
    """A mention in its sentence, as a bare list of mostly small numbers, which keeps the file small."""
    mention = found.mention
    first, last = found.sentence_span()
    reach = found.sentence_span(PASSAGE_REACH)
    cuts = CUT_LEFT * (first < reach[0]) + CUT_RIGHT * (reach[1] < last)
    start, end, left, right = (shown.offset(at, found.in_title) for at in (mention.start, mention.end, *reach))
    percent = None if mention.confidence is None else round(100 * mention.confidence)
    summary = [mention.summary.text] if mention.summary else []
    return [start, end - start, start - left, right - end, cuts, percent, *summary]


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


def _check_size(events: list[Event], documents: list[Document]) -> None:
    mentions = [found.mention for event in events for found in event.mentions]
    characters = sum(len(document.text) + len(document.title or "") for document in documents)
    characters += sum(len(mention.summary.text) for mention in mentions if mention.summary)
    if len(mentions) > MAX_MENTIONS or characters > MAX_CHARACTERS:
        raise InputError(
            f"a report holds at most {MAX_MENTIONS:,} mentions and {MAX_CHARACTERS:,} characters of text, and this one "
            f"would have {len(mentions):,} and {characters:,}; choose fewer with --top, --since or --min-documents"
        )
