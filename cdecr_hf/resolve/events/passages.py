"""A mention in its sentence, as one line that is safe to print."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

from cdecr_hf.documents import Document, Mention, Span, sentence_spans, sentences_of
from cdecr_hf.documents.errors import printable


class Article:
    """A document whose sentences are found once, for all its mentions."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        return sentence_spans(self.document)

    def around(self, start: int, end: int, reach: int) -> Span:
        """The sentences that a span touches, cut at `reach` characters on each side of it."""
        left, right = sentences_of(self.sentences, start, end)
        return max(left, start - reach), min(right, end + reach)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class EventMention:
    """One mention of an event, in its document. `mention` holds the offsets, summary and confidence."""

    article: Article
    mention: Mention

    @property
    def document(self) -> Document:
        return self.article.document

    @property
    def document_id(self) -> str:
        return self.document.id

    @property
    def words(self) -> str:
        return self.document.text[self.mention.start : self.mention.end]

    @property
    def sentence(self) -> str:
        return self.document.text[slice(*self.sentence_span())]

    def sentence_span(self, reach: int | None = None) -> Span:
        """Where the sentence lies in the text; with `reach`, at most that many characters on each side."""
        reach = len(self.document.text) if reach is None else reach
        return self.article.around(self.mention.start, self.mention.end, reach)

    def passage(self, reach: int = 45) -> tuple[str, str, str]:
        """What comes before the words, the words, and what follows: short, and safe to print on one line."""
        text, (left, right) = self.document.text, self.sentence_span()
        start, end = self.mention.start, self.mention.end
        before, after = text[max(left, start - reach) : start], text[end : min(right, end + reach)]
        if start - left > reach:
            before = "…" + re.sub(r"^\S*\s+(?=\S)", "", before)
        if right - end > reach:
            after = re.sub(r"(?<=\S)\s+\S*$", "", after) + "…"
        return one_line(before, reach + 1), one_line(self.words), one_line(after, reach + 1)

    def __repr__(self) -> str:
        return "{}: {}[{}]{}".format(one_line(self.document_id, 40), *self.passage())

    def html(self) -> str:
        parts = (one_line(self.document_id, 40), *self.passage())
        return "<small>{}:</small> {}<b>{}</b>{}".format(*map(escape, parts))


def first_in_each_document(mentions: list[EventMention]) -> Iterator[EventMention]:
    return (m for n, m in enumerate(mentions) if n == 0 or m.article is not mentions[n - 1].article)


def date_range(mentions: list[EventMention]) -> tuple[str, str] | None:
    days = [date[:10] for mention in mentions if (date := mention.document.date)]
    return (min(days), max(days)) if days else None


def one_line(text: str, width: int = 80) -> str:
    """Users' text as one short line, with nothing in it that a terminal would obey."""
    cut = text if len(text) <= width else text[: width - 1] + "…"
    return printable(re.sub(r"\s+", " ", cut))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
