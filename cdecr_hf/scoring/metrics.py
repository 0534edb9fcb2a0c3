"""MUC, B³, CEAFe and LEA, each from the overlap table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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

    @classmethod
    def of(cls, totals: Any) -> "Scores":
        """From `totals[metric][recall, precision][earned, possible]`."""
        return cls(*(Score(ratio(*recall), ratio(*precision)) for recall, precision in totals))

    @property
    def conll_f1(self) -> float:
        return (self.muc.f1 + self.b_cubed.f1 + self.ceafe.f1) / 3

    def to_dict(self) -> dict[str, Any]:
        metrics = {"muc": self.muc, "b_cubed": self.b_cubed, "ceafe": self.ceafe, "lea": self.lea}
        return {name: score.to_dict() for name, score in metrics.items()} | {"conll_f1": self.conll_f1}


class Credit(NamedTuple):
    """A recall before it is summed: what each cell of the table earns, and what each key cluster could."""

    earned: NDArray[Any]
    possible: NDArray[Any]


def score_labels(key: Labels, response: Labels, *, singletons: bool = True) -> Scores:
    """Score two clusterings of the same mentions, each given as one cluster label a mention."""
    if len(key) != len(response):
        raise InputError(f"the key has {len(key)} labels and the response {len(response)}; each needs one a mention")
    return score_overlap(Overlap.of(cluster_numbers(key), cluster_numbers(response), singletons=singletons))


def score_overlap(overlap: Overlap) -> Scores:
    return Scores.of([[(side.earned.sum(), side.possible.sum()) for side in metric] for metric in credit(overlap)])


def credit(overlap: Overlap) -> list[tuple[Credit, Credit]]:
    """The credit behind each metric's recall and precision, in the order of `Scores`."""
    sides = overlap, overlap.swapped()
    muc, b_cubed, lea = ((metric(sides[0]), metric(sides[1])) for metric in (muc_recall, b_cubed_recall, lea_recall))
    return [muc, b_cubed, ceafe(overlap), lea]


def muc_recall(overlap: Overlap) -> Credit:
    """Share of the fewest links that would span the key's clusters that the response keeps."""
    return Credit(overlap.counts - 1, np.maximum(overlap.key_sizes - 1, 0))


def b_cubed_recall(overlap: Overlap) -> Credit:
    """Mean, over key mentions, of the share of its cluster that the response keeps together."""
    return Credit(overlap.counts**2 / overlap.key_sizes[overlap.rows], overlap.key_sizes)


def lea_recall(overlap: Overlap) -> Credit:
    """Mean, over key mentions, of the share of its cluster's links kept. A singleton has one link, to itself."""
    sizes = overlap.key_sizes[overlap.rows]
    both_alone = (sizes == 1) & (overlap.response_sizes[overlap.columns] == 1)
    kept = (links(overlap.counts) + both_alone) / np.maximum(links(sizes), 1)
    return Credit(sizes * kept, overlap.key_sizes)


def ceafe(overlap: Overlap) -> tuple[Credit, Credit]:
    """Mean Dice similarity of a cluster to its partner, under the best one-to-one pairing of clusters."""
    dice = 2 * overlap.counts / (overlap.key_sizes[overlap.rows] + overlap.response_sizes[overlap.columns])
    earned = dice * heaviest_matching(overlap.rows, overlap.columns, dice)
    return Credit(earned, overlap.key_sizes > 0), Credit(earned, overlap.response_sizes > 0)


def links(sizes: Ints) -> Ints:
    """The number of pairs in groups of these sizes."""
    return sizes * (sizes - 1) // 2


def ratio(part: float, whole: float) -> float:
    """A zero denominator gives 0, as in the official scorer."""
    return float(part / whole) if whole else 0.0
