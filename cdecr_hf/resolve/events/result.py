"""Resolved documents, seen as ranked stories and events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cdecr_hf.documents import Document, InputError, without_story, write_documents
from cdecr_hf.documents.endings import TABLE_ENDINGS, output_ending
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.mention_table import MENTION_COLUMNS, mention_rows
from cdecr_hf.resolve.events.coverage import LISTED
from cdecr_hf.resolve.events.event import Event, Events
from cdecr_hf.resolve.events.labels import Labels
from cdecr_hf.resolve.events.passages import Article, EventMention, articles_of, mentions_in
from cdecr_hf.resolve.events.story import Stories, Story
from cdecr_hf.resolve.events.tables import EVENT_COLUMNS, STORY_COLUMNS, event_rows, story_rows
from cdecr_hf.resolve.events.tally import Tally
from cdecr_hf.stories import with_stories

if TYPE_CHECKING:
    import pandas

    from cdecr_hf.review import Reviewed


class Result:
    """Resolved documents, their stories, and the events that their mentions form.

    Unless every document has a `story`, the stories and copies are found here. `review` says what an LLM's review
    did, and how many of its requests `failed`.
    """

    def __init__(self, documents: Iterable[Document], review: "Reviewed | None" = None) -> None:
        self.documents, self.review = list(documents), review
        if not all(document.story for document in self.documents):
            self.documents = list(with_stories([without_story(document) for document in self.documents]))

    @cached_property
    def stories(self) -> Stories:
        """Every story: those that the most outlets report first, then those with the most reports."""
        events = {event.id: event for event in self.events}
        ranked = self._tally.ranked.items()
        return Stories(Story(id, [self._articles[n] for n in positions], events) for id, positions in ranked)

    @cached_property
    def events(self) -> Events:
        """Every event: those in the most reports first, then those with the most mentions in them, then by id."""
        return Events(Event(id, mentions, self.labels) for id, mentions in self._clusters.items())

    @cached_property
    def labels(self) -> Mapping[str, str]:
        """Each event's label, by its id."""
        return Labels(self._clusters, self._labelling_order)

    def table(self, name: str) -> tuple[Mapping[str, str], Iterator[tuple[Any, ...]]]:
        """The columns, with their Arrow types, and the rows of "stories", "events" or "mentions"."""
        if name == "stories":
            return STORY_COLUMNS, story_rows(self.stories)
        if name == "events":
            return EVENT_COLUMNS, event_rows(self.events, self.stories)
        if name == "mentions":
            return MENTION_COLUMNS, mention_rows(self.documents, self.labels)
        raise InputError(f'there is no table {shown(name)}; choose "stories", "events" or "mentions"')

    def to_pandas(self, name: str = "stories") -> "pandas.DataFrame":
        """A table with one row for each of the "stories", "events" or "mentions"."""
        import pandas

        columns, rows = self.table(name)
        types = {column: "Int64" for column, kind in columns.items() if kind == "int64"}
        return pandas.DataFrame(rows, columns=list(columns)).astype(types)

    def save(self, path: str | Path | None) -> None:
        """Write the documents, in the format that the file's ending names."""
        write_documents(self.documents, path, self.labels if _is_table(path) else None)

    def __repr__(self) -> str:
        return f"{self._tally}\n\n{self.stories!r}"

    def _repr_html_(self) -> str:
        return f"<p>{self._tally}</p>{self.stories._repr_html_()}"

    def _labelling_order(self) -> Iterator[str]:
        """Key events choose their labels first. Those that are printed lead, so that printing labels few others."""
        yield from (event.id for story in self.stories[:LISTED] for event in story.key_events)
        yield from islice(self._clusters, LISTED)
        yield from (event.id for story in self.stories[LISTED:] for event in story.key_events)
        yield from self._clusters

    @cached_property
    def _articles(self) -> list[Article]:
        return [Article(document) for document in self.documents]

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self._articles)

    @cached_property
    def _clusters(self) -> dict[str, list[EventMention]]:
        """Each event's mentions, in the order of the events' rank."""
        clusters = defaultdict(list)
        for article in self._articles:
            for found in mentions_in(article):
                if found.mention.cluster is None:
                    raise InputError(
                        f"document {found.document_id!r}: mention {found.mention.id!r} has no cluster; "
                        "run `cdecr resolve` first"
                    )
                clusters[found.mention.cluster].append(found)

        def rank(id: str) -> tuple[int, int, str]:
            reported = [found for found in clusters[id] if found.article.is_report]
            return -len(articles_of(reported)), -len(reported), id

        return {id: clusters[id] for id in sorted(clusters, key=rank)}


def save(documents: Iterable[Document], path: str | Path | None) -> None:
    """What `Result.save` does. Only a table, for its labels, needs all the documents in memory."""
    if _is_table(path):
        Result(documents).save(path)
    else:
        write_documents(documents, path)


def _is_table(path: str | Path | None) -> bool:
    return output_ending(path) in TABLE_ENDINGS


def summary(documents: Sequence[Document]) -> str:
    """What printing their `Result` gives, for documents that have stories. Only the listed stories are held at once."""
    tally = Tally(map(Article, documents))
    listed = sorted(position for positions in islice(tally.ranked.values(), LISTED) for position in positions)
    stories = Result(documents[position] for position in listed).stories
    return f"{tally}\n\n{stories.text(len(tally.ranked))}"


def check_resolved(documents: Sequence[Document]) -> None:
    """Refuse raw articles."""
    if documents and all(document.mentions is None for document in documents):
        raise InputError("these documents have no mentions; run `cdecr resolve` first, and use its output")
