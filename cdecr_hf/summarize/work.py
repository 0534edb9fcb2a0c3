"""The mentions that a run is to summarise, and what became of them."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cdecr_hf.documents import Document, InputError, Mention, Span, Summary, as_documents
from cdecr_hf.llm import Usage
from cdecr_hf.summarize.questions import PART, Article, articles

log = logging.getLogger(__name__)

MentionIds = Collection[tuple[str, str]]
Content = tuple[str, str | None, str | None]


@dataclass(frozen=True, slots=True)
class Summarized:
    """Every document, in order, and counts of the mentions that were chosen.

    `skipped` mentions had a summary already. `failures` gives, by document and mention id, why one got no new summary.
    """

    documents: list[Document] = field(repr=False)
    summarized: int
    skipped: int
    failures: dict[tuple[str, str], str] = field(repr=False)
    usage: Usage

    @property
    def failed(self) -> int:
        return len(self.failures)

    @property
    def requests(self) -> int:
        return self.usage.requests

    @property
    def tokens(self) -> int:
        return self.usage.input_tokens + self.usage.output_tokens

    def __str__(self) -> str:
        causes = "; ".join(f"{count:,} {cause}" for cause, count in Counter(self.failures.values()).most_common(5))
        return (
            f"Mentions: {self.summarized:,} summarised, {self.skipped:,} skipped (they have a summary), "
            f"{self.failed:,} failed{f' ({causes})' if causes else ''}. Used {self.usage}."
        )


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

    def result(self, origin: dict[str, str], usage: Usage) -> Summarized:
        """The documents with the summaries that were noted; `origin` holds the fields that say who wrote them."""
        failures: dict[tuple[str, str], str] = {}

        def updated(document: Document, mention: Mention) -> Mention:
            if self.wants(document, mention):
                outcome = self._outcomes[_content(document)][mention.start, mention.end]
                if isinstance(outcome, Summary):
                    return replace(mention, summary=outcome, extra={**mention.extra, **origin})
                failures[document.id, mention.id] = outcome
            return mention

        done = [replace(d, mentions=tuple(updated(d, m) for m in d.mentions or ())) for d in self.documents]
        return Summarized(done, self.wanted - len(failures), self.skipped, failures, usage)

    def _chosen(self, document: Document, mention: Mention) -> bool:
        return self._only is None or (document.id, mention.id) in self._only


def _content(document: Document) -> Content:
    return document.text, document.title, document.date
