"""How much two articles look like reports of one story: by their words, their shared events and their dates."""

import zlib
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cdecr_hf.documents import Document, with_title_in_text
from cdecr_hf.documents.digest import digest
from cdecr_hf.models.pairing import pair_keys, pairs_of
from cdecr_hf.stories.terms import SEARCH_TERMS, Frequencies, Terms, terms_of, unit

# The weight of the shared events' cosine beside that of the words', and how far into a text events count.
EVENT_WEIGHT = 0.15
EVENT_CHARACTERS = 1500
# Articles long apart keep this share of their similarity; the rest fades over about so many days.
LASTING_SHARE = 0.5
FADING_DAYS = 3
# Articles on a subject that fills the collection (a government, a war) all look alike, so they need more in common.
# The bound keeps a story whole when it is the story itself that fills the collection.
COMMONNESS_WEIGHT = 4.5
MOST_COMMONNESS = 0.033
# Articles whose names have a lower cosine lose similarity in proportion: the same words, about another town.
SAME_NAMES = 0.03
# For each of its search terms, an article is compared with this many others that have it, the nearest in date.
NEIGHBOURS_A_TERM = 6

_COLUMNS = 1 << 30
_PAIRS_AT_ONCE = 20_000


class Profile(NamedTuple):
    """All that is compared of one article. `content` puts articles in an order that no id or position can change."""

    terms: Terms
    events: tuple[np.ndarray, np.ndarray]
    day: float
    content: bytes

    @classmethod
    def of(cls, document: Document) -> "Profile":
        mentions = with_title_in_text(document).mentions or ()
        uses = Counter(
            zlib.crc32(mention.cluster.encode()) % _COLUMNS
            for mention in mentions
            if mention.cluster and mention.start < EVENT_CHARACTERS
        )
        events = sorted(uses)
        return cls(
            terms_of(document),
            (np.array(events, np.int32), unit(np.log1p([uses[event] for event in events]))),
            date.fromisoformat(document.date[:10]).toordinal() if document.date else np.nan,
            digest(f"{document.title}{document.text}{document.date}"),
        )


class Similarity:
    """Scores pairs of articles, given as two arrays of positions."""

    def __init__(self, articles: Sequence[Profile], frequencies: Frequencies) -> None:
        vectors = [frequencies.weighted(article.terms) for article in articles]
        self.words = _matrix([(v.buckets, v.weights) for v in vectors])
        self.names = _matrix([(v.buckets[v.is_name], unit(v.weights[v.is_name])) for v in vectors])
        self.events = _matrix([article.events for article in articles])
        self.has_names = np.diff(self.names.indptr) > 0
        self.days = np.array([article.day for article in articles], float)
        self.commonness = np.minimum([frequencies.commonness(v) for v in vectors], MOST_COMMONNESS)
        self.search_terms = [vector.heaviest(SEARCH_TERMS).buckets for vector in vectors]

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.concatenate([self._score(a[block], b[block]) for block in _blocks(len(a))])

    def of_words(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The cosines of the words alone."""
        cosines = [self.words[a[block]].multiply(self.words[b[block]]).sum(1) for block in _blocks(len(a))]
        return np.concatenate(cosines).round(4)

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that are worth scoring: a bounded number for each article."""
        terms = np.concatenate(self.search_terms)
        holders = np.repeat(np.arange(len(self.days)), [len(own) for own in self.search_terms])
        order = np.lexsort([holders, self.days[holders], terms])
        terms, holders = terms[order], holders[order]
        keys = np.concatenate(
            [
                pair_keys(holders[step:], holders[:-step])[terms[step:] == terms[:-step]]
                for step in range(1, NEIGHBOURS_A_TERM + 1)
            ]
        )
        keys.sort()
        return pairs_of(keys[np.diff(keys, prepend=-1) > 0])

    def _score(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        words, names, events = (rows[a].multiply(rows[b]).sum(1) for rows in (self.words, self.names, self.events))
        same_names = np.where(self.has_names[a] | self.has_names[b], np.minimum(names / SAME_NAMES, 1), 1)
        # A pair without both dates is taken to be neither near nor far.
        nearness = np.nan_to_num(np.exp(-abs(self.days[a] - self.days[b]) / FADING_DAYS), nan=0.5)
        alike = (words + EVENT_WEIGHT * events) * same_names * (LASTING_SHARE + (1 - LASTING_SHARE) * nearness)
        common = COMMONNESS_WEIGHT * (self.commonness[a] + self.commonness[b]) / 2
        # The events are summed in the order of their ids, which must not show in the last digit.
        return (alike - common).round(5).astype(np.float32)


def _blocks(pairs: int) -> list[slice]:
    return [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, pairs + 1, _PAIRS_AT_ONCE)]


def _matrix(rows: list[tuple[np.ndarray, np.ndarray]]) -> sparse.csr_array:
    """A matrix from each row's sorted columns and values."""
    columns, values = map(np.concatenate, zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(row[0]) for row in rows)], dtype=np.int32)
    return sparse.csr_array((values, columns, starts), shape=(len(rows), _COLUMNS))
