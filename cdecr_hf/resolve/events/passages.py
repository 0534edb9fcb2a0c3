"""A mention in its article: its sentence, how prominently it stands, and lines that are safe to print."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from html import escape

from cdecr_hf.documents import Document, Mention, Span, sentence_spans, sentences_of
from cdecr_hf.documents.errors import printable
from cdecr_hf.documents.prose import prose
from cdecr_hf.language.clauses import HEADLINE_CHARACTERS, clause_around, headline_end, opening_of, without_site_name
from cdecr_hf.language.news import is_minor
from cdecr_hf.stories import is_blocked

# A mention in a headline has a prominence of 1. One that opens the text has this, and half of it so far in.
LEAD_PROMINENCE = 0.8
HALF_PROMINENCE_AT = 300
CLAUSE_REACH = 250
# A lead is one of the first few sentences, and has at least this many words.
LEAD_WITHIN = 5
LEAD_WORDS = 3


class Article:
    """A document, with what is worked out once for all its mentions."""

    def __init__(self, document: Document) -> None:
        self.document, self.is_blocked = document, is_blocked(document)
        self.is_report = not self.is_blocked and document.duplicate_of is None

    @property
    def outlet(self) -> object:
        """Who reports. An article without a source counts as an outlet of its own."""
        return self.document.source or self

    @cached_property
    def text(self) -> str:
        """The text with its markup blanked out."""
        return prose(self.document.text)

    @cached_property
    def title(self) -> str:
        return prose(self.document.title or "")

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        return sentence_spans(self.document)

    @cached_property
    def headline_end(self) -> int:
        """Where the headline ends in the text, if the text starts with one; or else 0."""
        if self.title:
            return len(self.title) if self.text.startswith(self.title) else 0
        return headline_end(self.text)

    @cached_property
    def first_mention(self) -> Mention | None:
        """The first after the headline that could be a key event."""
        body = (m for m in self.document.mentions or () if m.start >= self.headline_end)
        return min((m for m in body if not is_minor(self.text[m.start : m.end])), key=lambda m: m.start, default=None)

    @property
    def headline(self) -> str:
        """The title, or the text's first line if that is a headline; or else nothing."""
        headline = self.title or self.text[: self.headline_end]
        return without_site_name(" ".join(headline.split())[:HEADLINE_CHARACTERS])

    @property
    def lead(self) -> str:
        """The start of the first sentence that is more than a date, an address or a section's name."""
        first = [self.text[start : min(end, start + CLAUSE_REACH)] for start, end in self.sentences[:LEAD_WITHIN]]
        return opening_of(max(first, key=lambda sentence: len(sentence.split()) >= LEAD_WORDS, default=""))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class EventMention:
    """One mention of an event, in its document. `mention` holds the offsets into `text`, summary and confidence."""

    article: Article
    mention: Mention
    in_title: bool = False

    @property
    def document(self) -> Document:
        return self.article.document

    @property
    def document_id(self) -> str:
        return self.document.id

    @property
    def text(self) -> str:
        """The document's text, or its title for a mention in that; markup is blanked out."""
        return self.article.title if self.in_title else self.article.text

    @property
    def words(self) -> str:
        return self.text[self.mention.start : self.mention.end]

    @property
    def sentence(self) -> str:
        return self.text[slice(*self.sentence_span())]

    def sentence_span(self, reach: int | None = None) -> Span:
        """Where the sentence lies in the text; with `reach`, at most that many characters on each side."""
        reach = len(self.text) if reach is None else reach
        start, end = self.mention.start, self.mention.end
        left, right = (0, len(self.text)) if self.in_title else sentences_of(self.article.sentences, start, end)
        return max(left, start - reach), min(right, end + reach)

    @property
    def in_headline(self) -> bool:
        return self.in_title or self.mention.end <= self.article.headline_end

    @property
    def prominence(self) -> float:
        """1 in a headline, and less the further into the text it stands."""
        if self.in_headline:
            return 1.0
        return LEAD_PROMINENCE / (1 + max(0, self.mention.start - self.article.headline_end) / HALF_PROMINENCE_AT)

    @property
    def clause(self) -> str:
        """The outlet's own words for what happened: the part of the headline or sentence around the mention."""
        left, right = self.sentence_span(CLAUSE_REACH)
        sentence, start, end = self.text[left:right], self.mention.start - left, self.mention.end - left
        if self.in_headline and len(bare := without_site_name(sentence)) >= end:
            sentence = bare
        return clause_around(sentence, start, end)

    def passage(self, reach: int = 45) -> tuple[str, str, str]:
        """What comes before the words, the words, and what follows: short, and safe to print on one line."""
        text, (left, right) = self.text, self.sentence_span()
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


def articles_of(mentions: Iterable[EventMention]) -> list[Article]:
    return list(dict.fromkeys(mention.article for mention in mentions))


def one_line(text: str, width: int = 80) -> str:
    """Users' text as one short line, with nothing in it that a terminal would obey."""
    cut = text if len(text) <= width else text[: width - 1] + "…"
    return printable(re.sub(r"\s+", " ", cut))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def mentions_in(article: Article) -> list[EventMention]:
    """An article's mentions, in the order in which it is read."""
    document = article.document
    found = [EventMention(article, mention, in_title=True) for mention in document.title_mentions]
    found += [EventMention(article, mention) for mention in document.mentions or ()]
    return sorted(found, key=lambda m: (not m.in_title, m.mention.start))
