"""Resolved documents, seen as a ranked list of events."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from cdecr_hf.documents import Document, InputError, write_documents
from cdecr_hf.resolve.events.event import Event, Events
from cdecr_hf.resolve.events.labels import Labels
from cdecr_hf.resolve.events.passages import Article, EventMention, counted


class Result:
    """Resolved documents, and the events that their mentions form."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = list(documents)

    @cached_property
    def events(self) -> Events:
        """Every event: those in the most documents first, then those with the most mentions, then by id."""
        clusters = _clusters(self.documents)
        sizes = {id: len({m.article for m in mentions}) for id, mentions in clusters.items()}
        ids = sorted(clusters, key=lambda id: (-sizes[id], -len(clusters[id]), id))
        labels = Labels([clusters[id] for id in ids])
        return Events(Event(id, clusters[id], labels, rank) for rank, id in enumerate(ids))

    def save(self, path: str | Path) -> None:
        """Write the documents, in the format that the file's ending names."""
        write_documents(self.documents, path)

    def __repr__(self) -> str:
        return f"{self._facts()}\n\n{self.events!r}"

    def _repr_html_(self) -> str:
        return f"<p>{self._facts()}</p>{self.events._repr_html_()}"

    def _facts(self) -> str:
        mentions = counted(sum(len(document.mentions or ()) for document in self.documents), "mention")
        return f"{counted(len(self.events), 'event')} from {mentions} in {counted(len(self.documents), 'document')}"


def _clusters(documents: list[Document]) -> dict[str, list[EventMention]]:
    clusters = defaultdict(list)
    for document in documents:
        article = Article(document)
        for mention in document.mentions or ():
            if mention.cluster is None:
                raise InputError(
                    f"document {document.id!r}: mention {mention.id!r} has no cluster; run `cdecr resolve` first"
                )
            clusters[mention.cluster].append(EventMention(article, mention))
    return clusters
