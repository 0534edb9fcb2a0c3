"""Stories and events as tables, with one row each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from cdecr_hf.resolve.events.coverage import Coverage
from cdecr_hf.resolve.events.event import Event
from cdecr_hf.resolve.events.story import Story

_COVERAGE = {
    "outlets": "string",
    "outlet_count": "int64",
    "reports": "int64",
    "documents": "int64",
    "first_date": "string",
    "last_date": "string",
}
STORY_COLUMNS = {"story": "string", "headline": "string", **_COVERAGE, "key_events": "string", "key_clusters": "string"}
EVENT_COLUMNS = {
    "cluster": "string",
    "label": "string",
    "story": "string",
    "key_rank": "int64",
    **_COVERAGE,
    "mentions": "int64",
}
# Between the items of a list that shares one cell.
_BETWEEN = " | "


def story_rows(stories: Iterable[Story]) -> Iterator[tuple[Any, ...]]:
    for story in stories:
        labels, ids = map(story.label, story.key_events), [event.id for event in story.key_events]
        yield story.id, story.headline, *_coverage(story), _BETWEEN.join(labels), _BETWEEN.join(ids)


def event_rows(events: Iterable[Event], stories: Iterable[Story]) -> Iterator[tuple[Any, ...]]:
    """An event that several stories tell is listed under the one that mentions it most."""
    ranks = {(story.id, event.id): rank for story in stories for rank, event in enumerate(story.key_events, 1)}
    for event in events:
        uses = Counter(found.document.story or "" for found in event.mentions if not found.article.is_blocked)
        story = min(uses, key=lambda id: (-uses[id], len(id), id), default=None)
        yield event.id, event.label, story, ranks.get((story or "", event.id)), *_coverage(event), len(event.mentions)


def _coverage(told: Coverage) -> tuple[Any, ...]:
    outlets, days = told.outlets, told.date_range or (None, None)
    return _BETWEEN.join(outlets), len(outlets), len(told.reports), len(told.articles), *days
