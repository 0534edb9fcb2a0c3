"""A short label for each event."""

import re
from collections import Counter
from collections.abc import Iterator

from cdecr_hf.language.names import names_in
from cdecr_hf.resolve.events.passages import (
    EventMention,
    date_range,
    first_in_each_document,
    one_line,
)

LABEL_MENTIONS = 24  # A label reads at most this many mentions, so that a giant event costs no more than a small one.


class Labels:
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
    words = one_line(typical.words, 40)
    if names := _telling_names(sample, words):
        yield f"{words}: {', '.join(names[:2])}"
        yield f"{words}: {', '.join(names[:3])}"
        if days := date_range(mentions):
            yield f"{words}: {', '.join(names[:2])}, {one_line(days[0])}"
    yield f"{words}: “{''.join(typical.passage(30))}”"


def _telling_names(mentions: list[EventMention], words: str) -> list[str]:
    """Up to three names: those that stand most often in the mentions' sentences, and then in their articles' leads."""
    weights: Counter[str] = Counter()
    for mention in mentions:
        weights.update(2 * names_in(mention.document.text[slice(*mention.sentence_span(150))]))
    for mention in first_in_each_document(mentions):
        for start, end in mention.article.sentences[:3]:
            weights.update(names_in(mention.document.text[start : min(end, start + 300)]))
    chosen, used = [], set(words.lower().split())
    for name, _ in weights.most_common(12):
        if used.isdisjoint(name.lower().split()):
            chosen.append(one_line(name, 30))
            used.update(name.lower().split())
    return chosen[:3]
