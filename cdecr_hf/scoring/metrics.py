"""MUC, B³, CEAFe and LEA, each from the overlap table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.scoring.matching import heaviest_matching
from cdecr_hf.scoring.overlap import Ints, Labels, Overlap, cluster_numbers


@dataclass(frozen=True, slots=True)
class Score:
    """One metric's figures, from 0 to 1."""

    recall: float
    precision: float

    @property
    def f1(self) -> float:
        return ratio(2 * self.recall * self.precision, self.recall + self.precision)

    def to_dict(self) -> dict[str, float]:
        return {"recall": self.recall, "precision": self.precision, "f1": self.f1}


@dataclass(frozen=True, slots=True)
class Scores:
    """The four coreference metrics."""

    muc: Score
    b_cubed: Score
    ceafe: Score
    lea: Score

    @property
    def conll_f1(self) -> float:
        return (self.muc.f1 + self.b_cubed.f1 + self.ceafe.f1) / 3

    def to_dict(self) -> dict[str, Any]:
        metrics = {"muc": self.muc, "b_cubed": self.b_cubed, "ceafe": self.ceafe, "lea": self.lea}
        return {name: score.to_dict() for name, score in metrics.items()} | {"conll_f1": self.conll_f1}


def score_labels(key: Labels, response: Labels, *, singletons: bool = True) -> Scores:
    """Score two clusterings of the same mentions, each given as one cluster label a mention."""
    if len(key) != len(response):
        raise InputError(f"the key has {len(key)} labels and the response {len(response)}; each needs one a mention")
    return score_overlap(Overlap.of(cluster_numbers(key), cluster_numbers(response)), singletons=singletons)


def score_overlap(overlap: Overlap, *, singletons: bool = True) -> Scores:
    if not singletons:
        overlap = overlap.without_singletons()

    def both_ways(recall: Callable[[Overlap], float]) -> Score:
        return Score(recall(overlap), recall(overlap.swapped()))

    return Scores(both_ways(muc_recall), both_ways(b_cubed_recall), ceafe(overlap), both_ways(lea_recall))


def muc_recall(overlap: Overlap) -> float:
    """Share of the fewest links that would span the key's clusters that the response keeps."""
    return ratio((overlap.counts - 1).sum(), overlap.key_sizes.sum() - np.count_nonzero(overlap.key_sizes))


def b_cubed_recall(overlap: Overlap) -> float:
    """Mean, over key mentions, of the share of its cluster that the response keeps together."""
    kept = overlap.counts**2 / overlap.key_sizes[overlap.rows]
    return ratio(kept.sum(), overlap.key_sizes.sum())


def lea_recall(overlap: Overlap) -> float:
    """Mean, over key mentions, of the share of its cluster's links kept. A singleton has one link, to itself."""
    sizes = overlap.key_sizes[overlap.rows]
    both_alone = (sizes == 1) & (overlap.response_sizes[overlap.columns] == 1)
    kept = (links(overlap.counts) + both_alone) / np.maximum(links(sizes), 1)
    return ratio((sizes * kept).sum(), overlap.key_sizes.sum())


def ceafe(overlap: Overlap) -> Score:
    """Mean Dice similarity of a cluster to its partner, under the best one-to-one pairing of clusters."""
    dice = 2 * overlap.counts / (overlap.key_sizes[overlap.rows] + overlap.response_sizes[overlap.columns])
    total = dice[heaviest_matching(overlap.rows, overlap.columns, dice)].sum()
    return Score(*(ratio(total, np.count_nonzero(sizes)) for sizes in (overlap.key_sizes, overlap.response_sizes)))


def links(sizes: Ints) -> Ints:
    """The number of pairs in groups of these sizes."""
    return sizes * (sizes - 1) // 2


def ratio(part: float | np.number, whole: float | np.number) -> float:
    """A zero denominator gives 0, as in the official scorer."""
    return float(part / whole) if whole else 0.0
