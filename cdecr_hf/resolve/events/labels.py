"""A label for each event: a review's description, or else the clause around the event's most typical mention."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

from cdecr_hf.language.clauses import is_fragment
from cdecr_hf.language.news import is_minor
from cdecr_hf.language.words import kind_and_stem, words_of
from cdecr_hf.resolve.events.passages import EventMention, one_line

# A label reads only the most prominent mentions, so that a giant event costs little more than a small one.
MENTIONS_READ = 12
LABEL_CHARACTERS = 160
FRAGMENT_WEIGHT = 0.5
# Shorter words say little about a text, unless they are numbers.
TELLING_LETTERS = 4


class Labels(Mapping[str, str]):
    """Labels by event id, made when asked for. Of two events that want one label, the first in `order()` gets it."""

    def __init__(self, mentions: Mapping[str, list[EventMention]], order: Callable[[], Iterator[str]]) -> None:
        self._mentions, self._order = mentions, order
        self._waiting: Iterator[str] | None = None
        self._given: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def __getitem__(self, id: str) -> str:
        if id not in self._mentions:
            raise KeyError(id)
        self._waiting = self._waiting or self._order()
        while id not in self._given:
            if (turn := next(self._waiting)) not in self._given:
                self._given[turn] = self._unused_label(self._mentions[turn])
        return self._given[id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._mentions)

    def __len__(self) -> int:
        return len(self._mentions)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_waiting": None}  # An iterator cannot be pickled, and may start again.

    def _unused_label(self, mentions: list[EventMention]) -> str:
        for wording in wordings(mentions):
            label = wanted = one_line(wording, LABEL_CHARACTERS)
            if label.lower() not in self._uses:
                break
        while label.lower() in self._uses:
            self._uses[wanted.lower()] += 1
            label = f"{wanted} ({self._uses[wanted.lower()]})"
        self._uses[label.lower()] = 1
        return label


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return kind_and_stem(word)[1]


def telling_stems(text: str) -> set[str]:
    return {_stem(word) for word in words_of(text.lower()) if len(word) >= TELLING_LETTERS or word.isdigit()}


def typicality(texts: Sequence[str], context: Sequence[str] = ()) -> list[float]:
    """For each text, how much of it the other texts and the context say too. Length alone gains it nothing."""
    stems = [telling_stems(text) for text in (*texts, *context)]
    uses = Counter(stem for own in stems for stem in own)
    return [(1 + sum(uses[stem] - 1 for stem in own)) / (1 + len(own)) ** 0.5 for own in stems[: len(texts)]]


def wordings(mentions: list[EventMention]) -> Iterator[str]:
    """Labels for one event, the best first."""
    if descriptions := Counter(m.mention.description for m in mentions if m.mention.description):
        yield min(descriptions, key=lambda description: (-descriptions[description], description))
        return
    ranked = _typical_first(mentions)
    yield from (clause for clause, _ in ranked)
    # The clause has gone to another event in it.
    clause, words = ranked[0]
    yield f"{one_line(words, 40)}: {clause}"


def _typical_first(mentions: list[EventMention]) -> list[tuple[str, str]]:
    """Clauses and their mentions' words. A typical mention is prominent, and worded as the event's others are."""
    if len(mentions) == 1:
        return [(mentions[0].clause, mentions[0].words)]
    reported = [mention for mention in mentions if mention.article.is_report] or mentions
    read = sorted(reported, key=lambda m: (is_minor(m.words), -m.prominence, m.document.text))[:MENTIONS_READ]
    clauses = [mention.clause for mention in read]
    scores = [
        score * mention.prominence * (FRAGMENT_WEIGHT if is_fragment(clause) else 1)
        for score, mention, clause in zip(typicality(clauses), read, clauses, strict=True)
    ]
    order = sorted(range(len(read)), key=lambda n: (is_minor(read[n].words), -scores[n]))
    return [(clauses[n], read[n].words) for n in order]
