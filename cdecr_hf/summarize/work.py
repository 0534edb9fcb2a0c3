"""The mentions that a run is to summarise."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from cdecr_hf.documents import Document, InputError, Mention, Span, Summary, as_documents
from cdecr_hf.summarize.questions import PART, Article, articles

log = logging.getLogger(__name__)

MentionIds = Collection[tuple[str, str]]
Content = tuple[str, str | None, str | None]


class Work:
    """Copies of an article are asked about once: `wanted` counts mentions, and `size` the distinct ones."""

    def __init__(self, documents: Iterable[Any], only: MentionIds | None, overwrite: bool) -> None:
        self.documents = list(as_documents(documents))
        self._only, self._overwrite = None if only is None else set(only), overwrite
        self._spans: dict[Content, tuple[Document, set[Span]]] = {}
        self.wanted = self.skipped = 0
        for document in self.documents:
            if document.mentions is None:
                raise InputError(
                    f"document {document.id!r} has no mentions to summarise; find them first with Resolver.detect"
                )
            for mention in document.mentions:
                if self.wants(document, mention):
                    self._spans.setdefault(_content(document), (document, set()))[1].add((mention.start, mention.end))
                    self.wanted += 1
                else:
                    self.skipped += self._chosen(document, mention)
        self.size = sum(len(spans) for _, spans in self._spans.values())
        self._outcomes: dict[Content, dict[Span, Summary | str]] = {content: {} for content in self._spans}
        if long := sum(len(text) > PART for text, _, _ in self._spans):
            log.info("%d documents have over %d characters, and are shown to the LLM in parts", long, PART)

    def wants(self, document: Document, mention: Mention) -> bool:
        return self._chosen(document, mention) and (self._overwrite or mention.summary is None)

    def articles(self) -> Iterator[Article]:
        for document, spans in self._spans.values():
            yield from articles(document, spans)

    def note(self, article: Article, outcomes: Mapping[Span, Summary | str]) -> None:
        self._outcomes[_content(article.document)].update(outcomes)

    def outcome(self, document: Document, mention: Mention) -> Summary | str:
        """The mention's summary, or why it has none."""
        return self._outcomes[_content(document)][mention.start, mention.end]

    def _chosen(self, document: Document, mention: Mention) -> bool:
        return self._only is None or (document.id, mention.id) in self._only


def _content(document: Document) -> Content:
    return document.text, document.title, document.date
