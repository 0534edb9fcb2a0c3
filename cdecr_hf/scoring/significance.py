"""Whether two responses to one key differ in CoNLL F1 by more than chance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cdecr_hf.documents import Document, InputError
from cdecr_hf.scoring.alignment import align
from cdecr_hf.scoring.metrics import Scores, credit
from cdecr_hf.scoring.overlap import ABSENT, Ints, Overlap, joined

_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Comparison:
    """`groups` counts the independent groups of mentions on which the two score differently.

    The two-sided `p_value` cannot fall much below `2 / 2**groups`.
    """

    first: Scores
    second: Scores
    p_value: float
    groups: int

    @property
    def difference(self) -> float:
        return self.first.conll_f1 - self.second.conll_f1


def paired_test(
    key: Iterable[Document],
    first: Iterable[Document],
    second: Iterable[Document],
    *,
    singletons: bool = True,
    trials: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """Approximate randomization: how often exchanging answers at random gives a gap as wide as the one seen.

    Clusters cross documents, so documents cannot be exchanged. The units are the groups of mentions that no cluster
    of the key or of either response crosses. Every metric is a ratio of sums over them, so nothing is scored twice.
    """
    if trials < 1:
        raise InputError(f"trials is {trials}; it must be at least 1")
    alignment = align(key, first, second)
    groups = joined(alignment.key, *alignment.responses)
    ours, theirs = (_totals_by_group(alignment.key, each, groups, singletons) for each in alignment.responses)
    changes = (theirs - ours)[(abs(theirs - ours) > _ROUNDING).any(axis=(1, 2, 3))]
    ours, theirs = ours.sum(axis=0), theirs.sum(axis=0)

    def gap(exchanged: NDArray[np.bool_]) -> float:
        change = changes[exchanged].sum(axis=0)
        return abs(Scores.of((ours + change).tolist()).conll_f1 - Scores.of((theirs - change).tolist()).conll_f1)

    seen = gap(np.zeros(len(changes), dtype=bool))
    random = np.random.default_rng(seed)
    as_wide = sum(gap(random.random(len(changes)) < 0.5) >= seen - _ROUNDING for _ in range(trials))
    return Comparison(Scores.of(ours), Scores.of(theirs), (as_wide + 1) / (trials + 1), len(changes))


def _totals_by_group(key: Ints, response: Ints, groups: Ints, singletons: bool) -> NDArray[np.float64]:
    """For each group, the totals that `Scores.of` takes."""
    overlap = Overlap.of(key, response, singletons=singletons)
    metrics = credit(overlap)
    totals = np.zeros((groups.max(initial=-1) + 1, len(metrics), 2, 2))
    for side, (numbers, cells) in enumerate([(key, overlap.rows), (response, overlap.columns)]):
        group_of = np.zeros(len(numbers), dtype=np.int64)
        group_of[numbers[numbers != ABSENT]] = groups[numbers != ABSENT]
        for metric, sides in enumerate(metrics):
            earned, possible = sides[side]
            np.add.at(totals[:, metric, side, 0], group_of[cells], earned)
            np.add.at(totals[:, metric, side, 1], group_of[: len(possible)], possible)
    return totals
