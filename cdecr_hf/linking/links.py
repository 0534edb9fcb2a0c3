"""The one way from a table of mentions to events: take candidates, score them, apply the rules, cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from cdecr_hf.linking.candidates import Candidates
from cdecr_hf.linking.clustering import cluster
from cdecr_hf.linking.rules import Rules
from cdecr_hf.linking.scorers import Pairs, Scorer
from cdecr_hf.models.pairing import pairs_of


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


def link(
    candidates: Candidates, scorer: Scorer, rules: Rules, existing: np.ndarray | None = None, *, progress: bool = False
) -> Links:
    """Cluster the mentions of the candidates' table. `existing` labels (from 0 up) are clusters that stay whole."""
    table = candidates.table
    scorer = rules.applied_to(scorer, table)
    labels = np.arange(len(table), dtype=np.int32) if existing is None else existing
    scored, probabilities = np.empty(0, np.int64), np.empty(0, np.float32)

    def check(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return scorer(Pairs(table, a, b))

    while len(keys := candidates.propose(labels)):
        a, b = pairs_of(keys)
        new = (labels[a] != labels[b]) & ~np.isin(keys, scored, assume_unique=True)
        a, b = a[new], b[new]
        probability = scorer(Pairs(table, a, b, progress))
        labels = cluster(
            labels,
            a,
            b,
            probability,
            check,
            threshold=rules.threshold,
            budget=rules.merge_budget,
            linkage=rules.linkage,
            settled=rules.settled,
            settled_threshold=rules.settled_threshold,
        )
        scored, probabilities = np.concatenate([scored, keys[new]]), np.concatenate([probabilities, probability])
    return Links(labels, *pairs_of(scored), probabilities)
