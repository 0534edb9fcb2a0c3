"""From a table of mentions to events: retrieve candidates, score them, cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from cdecr_hf.models import CdecrConfig
from cdecr_hf.models.pairing import pair_keys, pairs_of
from cdecr_hf.resolve.clustering import cluster
from cdecr_hf.resolve.pairs import Cascade
from cdecr_hf.resolve.retrieval import nearest


@dataclass(frozen=True)
class Links:
    """A cluster label for each mention, and the candidate pairs that were scored on the way."""

    labels: np.ndarray
    a: np.ndarray
    b: np.ndarray
    probability: np.ndarray

    def support(self) -> tuple[np.ndarray, np.ndarray]:
        """For each mention, whether it is alone; and logits of its mean link inside its cluster, its best link
        outside, and a 1."""
        n, inside = len(self.labels), self.labels[self.a] == self.labels[self.b]
        total, count, outside = np.zeros(n), np.zeros(n), np.zeros(n, np.float32)
        for side in (self.a, self.b):
            total += np.bincount(side[inside], self.probability[inside], n)
            count += np.bincount(side[inside], minlength=n)
            np.maximum.at(outside, side[~inside], self.probability[~inside])
        mean = np.divide(total, count, out=np.full(n, 0.5), where=count > 0)
        logits = logit(np.clip([mean, outside], 0.005, 0.995))
        return np.bincount(self.labels)[self.labels] == 1, np.column_stack([*logits, np.ones(n)])

    def confidence(self, calibration: Sequence[Sequence[float]]) -> np.ndarray:
        """The chance that another mention of a mention's event does corefer with it, or that a lone one is alone."""
        alone, support = self.support()
        return expit((support * np.array(calibration)[alone.astype(int)]).sum(1))

    def doubt(self) -> np.ndarray:
        """For each mention, the summed variance of its candidate links."""
        variance = self.probability * (1 - self.probability)
        return np.add(*(np.bincount(side, variance, len(self.labels)) for side in (self.a, self.b)))


def candidates(queries: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The key of each unordered pair of a query and one of its neighbours, once."""
    keys = np.sort(pair_keys(queries[:, None], neighbours)[neighbours >= 0])
    return keys[np.diff(keys, prepend=-1) > 0]


def merge_rule(config: CdecrConfig) -> dict[str, Any]:
    """A checkpoint's settings for `cluster`."""
    return {"threshold": config.threshold, "budget": config.merge_budget, "linkage": config.linkage}


def link(score: Cascade, config: CdecrConfig, existing: np.ndarray | None = None, *, progress: bool = False) -> Links:
    """Cluster the mentions of the scorer's table. `existing` labels (from 0 up) are clusters that stay whole.

    Near-copies of a story fill each other's lists of neighbours. So clusters that have met few others search again,
    among one mention of each cluster.
    """
    table = score.table
    rows = queries = np.arange(len(table), dtype=np.int32)
    labels = rows if existing is None else existing
    scored, probabilities = np.empty(0, np.int64), np.empty(0, np.float32)
    for _ in range(config.passes):
        neighbours = nearest(table.keys, rows, config.neighbours, queries)
        keys = candidates(queries, neighbours)
        a, b = pairs_of(keys)
        new = (labels[a] != labels[b]) & ~np.isin(keys, scored, assume_unique=True)
        a, b = a[new], b[new]
        probability = score(a, b, progress=progress)
        labels = cluster(labels, a, b, probability, score, **merge_rule(config))
        scored, probabilities = np.concatenate([scored, keys[new]]), np.concatenate([probabilities, probability])

        rows = np.sort(np.unique(labels, return_index=True)[1]).astype(np.int32)
        met = np.count_nonzero(np.diff(np.sort(labels[neighbours], axis=1), axis=1), axis=1) + 1
        queries = np.intersect1d(rows, queries[met <= config.neighbours // 2], assume_unique=True)
        if not len(queries):
            break
    return Links(labels, *pairs_of(scored), probabilities)
