"""Resolved documents, seen as a ranked list of events. Sentences and labels are worked out only when asked for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import islice
from pathlib import Path

from cdecr_hf.documents import Document, InputError, Mention, Span, sentence_spans, sentences_of, write_documents

LISTED_EVENTS = 10
LISTED_PASSAGES = 3
LABEL_MENTIONS = 24  # A label reads at most this many mentions, so that a giant event costs no more than a small one.

# Control characters, bidirectional overrides and lone surrogates: they steer a terminal, or cannot be printed.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r"\w+(?:[.'’-](?!s\b)\w+)*|[^\w\s]")
_NOT_NAME = re.compile(
    r"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May|June|July|August|September|October"
    r"|November|December|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|[AP]\.?M|[A-Z][DMS]T|Mrs?|Ms|Dr|Rep|Sen|Sgt|Lt|I['’].*|."
    r"|The|An|And|But|As|At|By|For|From|If|In|On|Of|To|With|After|Before|When|While|That|This|It|He|She|We|They"
)


class _Article:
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

    _article: _Article
    mention: Mention

    @property
    def document(self) -> Document:
        return self._article.document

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
        return self._article.around(self.mention.start, self.mention.end, reach)

    def passage(self, reach: int = 45) -> tuple[str, str, str]:
        """What comes before the words, the words, and what follows: short, and safe to print on one line."""
        text, (left, right) = self.document.text, self.sentence_span()
        start, end = self.mention.start, self.mention.end
        before, after = text[max(left, start - reach) : start], text[end : min(right, end + reach)]
        if start - left > reach:
            before = "…" + re.sub(r"^\S*\s+(?=\S)", "", before)
        if right - end > reach:
            after = re.sub(r"(?<=\S)\s+\S*$", "", after) + "…"
        return _line(before, reach + 1), _line(self.words), _line(after, reach + 1)

    def __repr__(self) -> str:
        return "{}: {}[{}]{}".format(_line(self.document_id, 40), *self.passage())

    def _html(self) -> str:
        parts = (_line(self.document_id, 40), *self.passage())
        return "<small>{}:</small> {}<b>{}</b>{}".format(*map(escape, parts))


class Event:
    """The mentions that tell of one event, in the order of the input. `id` is their `cluster`."""

    __slots__ = ("_labels", "_rank", "id", "mentions")

    def __init__(self, id: str, mentions: list[EventMention], labels: "_Labels", rank: int) -> None:
        self.id, self.mentions, self._labels, self._rank = id, mentions, labels, rank

    @property
    def label(self) -> str:
        """The usual wording and the names near it, such as "earthquake: Aceh, Indonesia". No two events share one."""
        return self._labels[self._rank]

    @property
    def documents(self) -> list[Document]:
        return [mention.document for mention in _one_a_document(self.mentions)]

    @property
    def date_range(self) -> tuple[str, str] | None:
        """The first and the last day on which its documents were published; None if none has a date."""
        return _date_range(self.mentions)

    def __repr__(self) -> str:
        return "\n    ".join([f"{self.label}  ({self._facts()})", *map(repr, self._examples())])

    def _repr_html_(self) -> str:
        passages = "".join(f"<li>{mention._html()}</li>" for mention in self._examples())
        heading = f"<b>{escape(self.label)}</b> <small>({escape(self._facts())})</small>"
        # Without these classes, notebooks typeset whatever lies between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}<ul>{passages}</ul></div>'

    def _facts(self) -> str:
        facts = [_count(len(self.documents), "document"), _count(len(self.mentions), "mention")]
        if days := self.date_range:
            facts.append(_line(" to ".join(dict.fromkeys(days))))
        return ", ".join(facts)

    def _examples(self) -> list[EventMention]:
        return list(islice(_one_a_document(self.mentions), LISTED_PASSAGES))


class Events(list[Event]):
    """A list of events that prints its first few."""

    def __repr__(self) -> str:
        listed = [f"{rank:2}. {event!r}" for rank, event in enumerate(self[:LISTED_EVENTS], 1)]
        return "\n\n".join(filter(None, [*listed, self._rest()]))

    def _repr_html_(self) -> str:
        listed = "".join(f"<li>{event._repr_html_()}</li>" for event in self[:LISTED_EVENTS])
        return f"<ol>{listed}</ol>{self._rest()}"

    def _rest(self) -> str:
        if len(self) > LISTED_EVENTS:
            return f"… and {_count(len(self) - LISTED_EVENTS, 'more event')}"
        return "" if self else "No events."


class Result:
    """Resolved documents, and the events that their mentions form."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = list(documents)

    @cached_property
    def events(self) -> Events:
        """Every event: those in the most documents first, then those with the most mentions, then by id."""
        clusters = _clusters(self.documents)
        sizes = {id: len({m._article for m in mentions}) for id, mentions in clusters.items()}
        ids = sorted(clusters, key=lambda id: (-sizes[id], -len(clusters[id]), id))
        labels = _Labels([clusters[id] for id in ids])
        return Events(Event(id, clusters[id], labels, rank) for rank, id in enumerate(ids))

    def save(self, path: str | Path) -> None:
        """Write the documents, in the format that the file's ending names."""
        write_documents(self.documents, path)

    def __repr__(self) -> str:
        return f"{self._facts()}\n\n{self.events!r}"

    def _repr_html_(self) -> str:
        return f"<p>{self._facts()}</p>{self.events._repr_html_()}"

    def _facts(self) -> str:
        mentions = _count(sum(len(document.mentions or ()) for document in self.documents), "mention")
        return f"{_count(len(self.events), 'event')} from {mentions} in {_count(len(self.documents), 'document')}"


def _clusters(documents: list[Document]) -> dict[str, list[EventMention]]:
    clusters = defaultdict(list)
    for document in documents:
        article = _Article(document)
        for mention in document.mentions or ():
            if mention.cluster is None:
                raise InputError(
                    f"document {document.id!r}: mention {mention.id!r} has no cluster; run `cdecr resolve` first"
                )
            clusters[mention.cluster].append(EventMention(article, mention))
    return clusters


def _one_a_document(mentions: list[EventMention]) -> Iterator[EventMention]:
    return (m for n, m in enumerate(mentions) if n == 0 or m._article is not mentions[n - 1]._article)


def _date_range(mentions: list[EventMention]) -> tuple[str, str] | None:
    days = [date[:10] for mention in mentions if (date := mention.document.date)]
    return (min(days), max(days)) if days else None


class _Labels:
    """Labels, handed out in order of rank: the larger of two look-alike events gets the shorter one."""

    def __init__(self, clusters: list[list[EventMention]]) -> None:
        self._clusters = clusters
        self._given: list[str] = []
        self._uses: Counter[str] = Counter()

    def __getitem__(self, rank: int) -> str:
        while len(self._given) <= rank:
            for label in _labels(self._clusters[len(self._given)]):
                # The same words in another order or case would not tell two events apart.
                key = " ".join(sorted(re.findall(r"\w+", label.lower())))
                if not self._uses[key]:
                    break
            self._uses[key] += 1
            self._given.append(label if self._uses[key] == 1 else f"{label} ({self._uses[key]})")
        return self._given[rank]


def _labels(mentions: list[EventMention]) -> Iterator[str]:
    """Labels for one event, the best first."""
    sample = mentions[:: -(-len(mentions) // LABEL_MENTIONS)]
    uses = Counter(mention.words.lower() for mention in sample)
    typical = max(sample, key=lambda m: (uses[m.words.lower()], m.words.islower()))
    words = _line(typical.words, 40)
    if names := _telling_names(sample, words):
        yield f"{words}: {', '.join(names[:2])}"
        yield f"{words}: {', '.join(names[:3])}"
        if days := _date_range(mentions):
            yield f"{words}: {', '.join(names[:2])}, {_line(days[0])}"
    yield f"{words}: “{''.join(typical.passage(30))}”"


def _telling_names(mentions: list[EventMention], words: str) -> list[str]:
    """Up to three names: those that stand most often in the mentions' sentences, and then in their articles' leads."""
    weights: Counter[str] = Counter()
    for mention in mentions:
        weights.update(2 * _names(mention.document.text[slice(*mention.sentence_span(150))]))
    for mention in _one_a_document(mentions):
        for start, end in mention._article.sentences[:3]:
            weights.update(_names(mention.document.text[start : min(end, start + 300)]))
    chosen, used = [], set(words.lower().split())
    for name, _ in weights.most_common(12):
        if used.isdisjoint(name.lower().split()):
            chosen.append(_line(name, 30))
            used.update(name.lower().split())
    return chosen[:3]


def _names(sentence: str) -> list[str]:
    """Runs of capitalised words, but for the last word, which may be cut, and a lone first, which is no sign."""
    words = _WORD.findall(sentence)[:-1]
    if sum(len(word) > 3 and word.islower() for word in words) < 2:
        return []  # A Headline In Title Case
    first = next(n for n, word in enumerate(words) if word[0].isalnum())
    marked = [w if w == "of" or (w[0].isupper() and not _NOT_NAME.fullmatch(w)) else "|" for w in words[first:]]
    runs = [run.strip().removeprefix("of").removesuffix(" of").strip() for run in " ".join(marked).split("|")]
    if " " not in runs[0] or " of " in runs[0]:
        runs[0] = runs[0].partition(" of ")[2]
    return list(dict.fromkeys(filter(None, runs)))


def _line(text: str, width: int = 80) -> str:
    """Users' text as one short line, with nothing in it that a terminal would obey."""
    cut = text if len(text) <= width else text[: width - 1] + "…"
    return _UNPRINTABLE.sub("\ufffd", re.sub(r"\s+", " ", cut))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
