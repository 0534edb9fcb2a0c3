"""Articles as sparse vectors over hashed word stems. A word weighs more the earlier it stands and the rarer it is."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.language.common_words import common_stems
from cdecr_hf.language.words import NAMES, kind_and_stem, words_of
from cdecr_hf.stories.blocked import title_and_text

BUCKETS = 1 << 20
WORDS_READ = 800
TITLE_WEIGHT = 3
# The word at this position counts half as much as the first.
HALF_WEIGHT_AT = 40
# A collection's word counts are blended with those of ordinary news, as if it had this many more articles. So three
# articles, or thirty on one story, are weighed much as they would be in a large collection.
ORDINARY_ARTICLES = 1000
UNSEEN_COUNT = 2
RARITY_POWER = 0.7
KEPT_TERMS = 100
SEARCH_TERMS = 12


class Terms(NamedTuple):
    """An article's distinct buckets, in order; the weight of each, and whether it is an uncommon name."""

    buckets: np.ndarray
    weights: np.ndarray
    is_name: np.ndarray

    def heaviest(self, count: int) -> "Terms":
        kept = np.sort(np.argsort(-self.weights, kind="stable")[:count])
        return Terms(self.buckets[kept], self.weights[kept], self.is_name[kept])


@dataclass(frozen=True)
class Frequencies:
    """For each bucket, how many articles have it among their `terms_of`; and how many articles there are."""

    counts: np.ndarray
    articles: int

    @classmethod
    def of(cls, articles: Iterable[Terms]) -> "Frequencies":
        counts, total = np.zeros(BUCKETS, np.int32), 0
        for terms in articles:
            counts[terms.buckets] += 1
            total += 1
        return cls(counts, total)

    def shares(self, buckets: np.ndarray) -> np.ndarray:
        """The share of articles that have each bucket."""
        expected = ORDINARY_ARTICLES * _ordinary_shares()[buckets] + UNSEEN_COUNT
        return (self.counts[buckets] + expected) / (self.articles + ORDINARY_ARTICLES + UNSEEN_COUNT)

    def weighted(self, terms: Terms) -> Terms:
        """The terms that tell most about an article, as a unit vector."""
        rarity = np.log(1 / self.shares(terms.buckets)).clip(0) ** RARITY_POWER
        kept = terms._replace(weights=terms.weights * rarity).heaviest(KEPT_TERMS)
        return kept._replace(weights=unit(kept.weights))

    def commonness(self, vector: Terms) -> float:
        """How much more often an article's weighted words occur in this collection than in ordinary news."""
        excess = self.shares(vector.buckets) - _ordinary_shares()[vector.buckets]
        return float(vector.weights**2 @ excess.clip(0))


def terms_of(document: Document) -> Terms:
    """A document's words, weighted by where they stand."""
    title, text = (
        words_of(" ".join(part.split(maxsplit=WORDS_READ)[:WORDS_READ])) for part in title_and_text(document)
    )
    buckets, is_name = np.divmod(np.fromiter(map(_code, title + text), np.int32), 2)
    weights = np.concatenate([np.full(len(title), TITLE_WEIGHT), 1 / (1 + np.arange(len(text)) / HALF_WEIGHT_AT)])
    distinct, which = np.unique(buckets, return_inverse=True)
    # Headlines and the starts of sentences put capitals on any word, so a name must never stand without one.
    is_name = (np.bincount(which, 1 - is_name) == 0) & (_ordinary_shares()[distinct] == 0)
    return Terms(distinct, np.log1p(np.bincount(which, weights)).astype(np.float32), is_name)


def unit(weights: np.ndarray) -> np.ndarray:
    return (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)


@lru_cache(maxsize=1 << 18)
def _code(word: str) -> int:
    """Twice the word's bucket, and one more if it has a capital."""
    kind, stem = kind_and_stem(word)
    return 2 * _bucket(stem) + (kind == NAMES)


def _bucket(stem: str) -> int:
    return zlib.crc32(stem.encode()) % BUCKETS


@cache
def _ordinary_shares() -> np.ndarray:
    shares = np.zeros(BUCKETS, np.float32)
    for stem, share in common_stems():
        shares[_bucket(stem)] = share
    return shares
