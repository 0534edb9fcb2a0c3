"""Agglomerative clustering over candidate pairs, where every merge is checked against the whole of both clusters."""

from collections.abc import Callable

import numpy as np

from cdecr_hf.models.pairing import pair_keys

PairProbability = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Two arrays of mention numbers to the probability that each pair corefers."""

MOST_A_SIDE = 100
# Under average linkage, a merge that checks this much worse than it was expected to waits for better ones.
SLACK = 0.05


def cluster(
    existing: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    probability: np.ndarray,
    score: PairProbability,
    *,
    threshold: float,
    budget: int,
    linkage: str = "average",
    settled: np.ndarray | None = None,
    settled_threshold: float = 0.0,
) -> np.ndarray:
    """Merge the `existing` clusters (a label for each mention, from 0 up) along the candidate pairs `a`, `b`.

    Candidates that reach `threshold` propose merges, most probable first. A merge happens if the mean probability
    of up to `budget` pairs across the two clusters reaches it too, so one wrong link cannot fuse two events.
    Two clusters that both have a `settled` mention must also reach `settled_threshold`.
    Returns, for each mention, the least existing label in its cluster.

    A proposal that is the best for both of its clusters cannot be affected by any other, so each round takes all
    such proposals at once, and asks `score` once.
    """
    clusters = _Clusters(existing, budget)
    if settled is not None:
        clusters.settled[existing[settled]] = True

    def required(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        both = clusters.settled[x] & clusters.settled[y]
        return np.where(both, np.float32(max(threshold, settled_threshold)), np.float32(threshold))

    proposing = (probability >= threshold) & (existing[a] != existing[b])
    x, y, expected = existing[a[proposing]], existing[b[proposing]], probability[proposing].astype(np.float32)
    checked = (clusters.size[x] == 1) & (clusters.size[y] == 1)
    average, random = linkage == "average", np.random.default_rng(0)
    # Random rather than ordered ties, or equal proposals (copies of one article) would merge one a round.
    tie = random.permutation(len(x))
    best = np.zeros(len(clusters.size), np.int64)
    while len(x):
        rank = _ranks(expected, tie)
        best[x] = best[y] = -1
        np.maximum.at(best, x, rank)
        np.maximum.at(best, y, rank)
        turn = np.flatnonzero((best[x] == rank) & (best[y] == rank))
        mean, unchecked = expected[turn], ~checked[turn]
        mean[unchecked] = clusters.mean_across(x[turn[unchecked]], y[turn[unchecked]], score)
        merging = turn[(mean >= required(x[turn], y[turn])) & ((mean >= expected[turn] - SLACK) | (not average))]
        expected[turn], checked[turn] = mean, True

        grown = clusters.merge(x[merging], y[merging])
        x, y = clusters.parent[x], clusters.parent[y]
        best[grown] = -1
        stale = (best[x] < 0) | (best[y] < 0)
        checked &= ~stale
        keep = (x != y) & (expected >= required(x, y))
        if average:
            _pool_repeats(x, y, expected, keep, np.flatnonzero(stale & keep))
        x, y, expected, checked, tie = x[keep], y[keep], expected[keep], checked[keep], tie[keep]
    return clusters.roots()[existing]


def _ranks(probability: np.ndarray, tiebreak: np.ndarray) -> np.ndarray:
    """Integers in the order of the probabilities, then of the tiebreaks: a positive float's bits sort as it does."""
    return probability.view(np.int32).astype(np.int64) << 32 | tiebreak


def _pool_repeats(x: np.ndarray, y: np.ndarray, expected: np.ndarray, keep: np.ndarray, among: np.ndarray) -> None:
    """Of proposals that now join the same two clusters keep one, which expects their mean."""
    _, first, group = np.unique(pair_keys(x[among], y[among]), return_index=True, return_inverse=True)
    expected[among[first]] = np.bincount(group, expected[among]) / np.bincount(group)
    keep[among] = False
    keep[among[first]] = True


class _Clusters:
    """Each cluster's size, and a uniform sample of its mentions: those that come first in one fixed random order."""

    def __init__(self, labels: np.ndarray, budget: int) -> None:
        self.budget, self.size = budget, np.bincount(labels)
        self.parent = np.arange(len(self.size), dtype=labels.dtype)
        self.settled = np.zeros(len(self.size), bool)
        self.by_priority = np.random.default_rng(0).permutation(len(labels))
        self.sample = np.full((len(self.size), min(budget, MOST_A_SIDE)), len(labels), np.int32)
        priorities = np.argsort(labels[self.by_priority], kind="stable")
        position = _counting(self.size)
        fits = position < self.sample.shape[1]
        self.sample[labels[self.by_priority[priorities[fits]]], position[fits]] = priorities[fits]

    def mean_across(self, x: np.ndarray, y: np.ndarray, score: PairProbability) -> np.ndarray:
        """The mean over all pairs if the budget allows, or else over distinct pairs spread evenly on both sides."""
        if not len(x):
            return np.empty(0)
        m, n = (np.minimum(self.size[side], self.sample.shape[1]) for side in (x, y))
        counts = np.minimum(m * n, self.budget)
        merge, step = np.repeat(np.arange(len(x)), counts), _counting(counts)
        left = self.sample[x[merge], step % m[merge]]
        right = self.sample[y[merge], (step + step // np.lcm(m, n)[merge]) % n[merge]]
        return np.bincount(merge, score(self.by_priority[left], self.by_priority[right])) / counts

    def merge(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        kept, gone = np.minimum(x, y), np.maximum(x, y)
        both = np.concatenate([self.sample[kept], self.sample[gone]], axis=1)
        self.sample[kept] = np.sort(both, axis=1)[:, : self.sample.shape[1]]
        self.size[kept] += self.size[gone]
        self.settled[kept] |= self.settled[gone]
        self.parent[gone] = kept
        return kept

    def roots(self) -> np.ndarray:
        parent = self.parent
        while not np.array_equal(parent, grandparent := parent[parent]):
            parent = grandparent
        return parent


def _counting(counts: np.ndarray) -> np.ndarray:
    """0 to count - 1, for each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
