"""What a scorer of pairs is, and scorers that are made of others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, logit

from cdecr_hf.documents import Document, Mention
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models.pairing import pair_keys, pairs_of

# A probability is kept this far from 0 and 1 before its logit is blended.
MARGIN = 1e-4


@dataclass(frozen=True)
class Pairs:
    """Rows `a` and `b` of a table, and whether a scorer should show its progress through them."""

    table: MentionTable
    a: np.ndarray
    b: np.ndarray
    progress: bool = False

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, which: np.ndarray | slice) -> "Pairs":
        return replace(self, a=self.a[which], b=self.b[which])

    def mentions(self) -> Iterator[tuple[tuple[Document, Mention], tuple[Document, Mention]]]:
        """The document and mention on both sides of each pair."""
        return zip(map(self.table.mention, self.a), map(self.table.mention, self.b), strict=True)


class Scorer(Protocol):
    def __call__(self, pairs: Pairs, /) -> np.ndarray:
        """The probability that each pair corefers, whichever mention comes first."""


@dataclass(frozen=True)
class Cascade:
    """A quick scorer, and a slow one that is asked where the first one's probability lies in the range `unsure`.

    There, `blend` weighs the first one's logit, the second one's, and a 1.
    """

    first: Scorer
    second: Scorer
    unsure: Sequence[float] = (0.15, 0.85)
    blend: Sequence[float] = (0.6, 1.0, 0.0)

    def __call__(self, pairs: Pairs) -> np.ndarray:
        probability, unsure, logits = self.ask(pairs)
        probability[unsure] = expit(logits @ self.blend)
        return probability

    def ask(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first scorer's probabilities, which of them are unsure, and what `blend` weighs for those."""
        probability, (low, high) = self.first(pairs), self.unsure
        unsure = (probability > 0) & (low <= probability) & (probability <= high)
        logits = bounded_logit(probability[unsure]), bounded_logit(self.second(pairs[unsure]))
        return probability, unsure, np.column_stack([*logits, np.ones(unsure.sum())])


class Remembered:
    """A scorer that is never asked twice about one pair of a table."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self.known: WeakKeyDictionary[MentionTable, dict[int, float]] = WeakKeyDictionary()

    def __call__(self, pairs: Pairs) -> np.ndarray:
        known, keys = self.known.setdefault(pairs.table, {}), pair_keys(pairs.a, pairs.b).tolist()
        if new := sorted({key for key in keys if key not in known}):
            a, b = pairs_of(np.array(new))
            known.update(zip(new, self.scorer(replace(pairs, a=a, b=b)).tolist(), strict=True))
        return np.array([known[key] for key in keys])


def bounded_logit(probability: np.ndarray) -> np.ndarray:
    return logit(probability.clip(MARGIN, 1 - MARGIN))
