"""The lexical features of a pair of mentions, by name. Each depends on the two documents and the frozen IDF alone."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from cdecr_hf.language.words import KINDS, NAMES
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import BUCKETS, entries

DAY_STEPS = (1, 3, 7, 30, 180)
MANY_NAMES = 3


class Comparison:
    """Pairs of mentions. What several features need of them is worked out once."""

    def __init__(self, evidence: Evidence, a: np.ndarray, b: np.ndarray) -> None:
        self.evidence, self.a, self.b = evidence, a, b
        self.cosines = cache(partial(evidence.cosines, a=a, b=b))
        self.both_have = cache(partial(_both_have, evidence, a, b))
        self.absent = cache(partial(_absent, evidence, a, b))

    def sides(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of a value for each mention, those of the pairs' first mentions and those of their second."""
        return values[self.a], values[self.b]


Feature = Callable[[Comparison], np.ndarray]
"""A number from 0 to 1 for each pair, which is the same whichever mention comes first."""


def cosine(bag: str) -> Feature:
    return lambda pairs: pairs.cosines(bag)[:, 0]


def overlap(bag: str, kind: str = "words") -> Feature:
    """The root of the cosine, which is small between longer texts."""
    return lambda pairs: np.sqrt(pairs.cosines(bag)[:, KINDS.index(kind)])


def both(bag: str, kind: str) -> Feature:
    """Where both have names, say, and none in common, they conflict; where one has none, nothing is known."""
    return lambda pairs: pairs.both_have(bag)[:, KINDS.index(kind)]


def absent_share(bag: str, kind: str, pick: np.ufunc) -> Feature:
    """How much of one mention's names, say, the other's whole document lacks. Much both ways is a conflict."""
    return lambda pairs: pick(*pairs.absent(bag)[0][:, :, KINDS.index(kind)])


def absent_names(bag: str, pick: np.ufunc) -> Feature:
    return lambda pairs: np.minimum(pick(*pairs.absent(bag)[1][:, :, NAMES]) / MANY_NAMES, 1)


def trait(name: str, pick: np.ufunc) -> Feature:
    return lambda pairs: pick(*pairs.sides(pairs.evidence.traits[name]))


def same_document(pairs: Comparison) -> np.ndarray:
    return np.equal(*pairs.sides(pairs.evidence.document))


def closeness(pairs: Comparison) -> np.ndarray:
    return same_document(pairs) * (1 - np.abs(np.subtract(*pairs.sides(pairs.evidence.traits["depth"]))))


_EXTREMES = {"least": np.minimum, "most": np.maximum}
# Checkpoints of format 1 name no features, and read these in this order.
FIRST_FEATURES: dict[str, Feature] = {
    **{f"document {kind}": overlap("document", kind) for kind in KINDS},
    "document lead": overlap("lead"),
    **{f"{bag} {kind}": overlap(bag, kind) for bag in ("sentence", "summary", "head") for kind in KINDS},
    **{f"trigger {bag}": cosine(bag) for bag in ("stems", "letters", "before", "after", "near")},
    **{f"both {bag} {kind}": both(bag, kind) for bag in ("sentence", "summary") for kind in KINDS[1:]},
    **{
        f"{name} {side}": trait(name, pick)
        for side, pick in _EXTREMES.items()
        for name in ("depth", "capital", "length", "rarity", "repeats", "belonging", "summary")
    },
    "same document": same_document,
    "same sentence": lambda pairs: np.equal(*pairs.sides(pairs.evidence.sentence)),
    "closeness": closeness,
}
FEATURES: dict[str, Feature] = {
    **FIRST_FEATURES,
    **{
        f"absent {bag} {kind} {side}": absent_share(bag, kind, pick)
        for bag in ("document", "lead", "sentence", "recent")
        for kind in KINDS[1:]
        for side, pick in _EXTREMES.items()
    },
    **{
        f"absent {bag} {side}": absent_names(bag, pick)
        for bag in ("rare names", "rare lead names")
        for side, pick in _EXTREMES.items()
    },
    **{f"{bag} {kind}": overlap(bag, kind) for bag in ("lead", "recent") for kind in KINDS[1:]},
    **{f"both recent {kind}": both("recent", kind) for kind in KINDS[1:3]},
    **{bag: cosine(bag) for bag in ("years", "gender")},
    **{f"both {bag}": both(bag, "words") for bag in ("years", "gender")},
    **{f"size {side}": trait("size", pick) for side, pick in _EXTREMES.items()},
}


def pair_features(evidence: Evidence, names: Sequence[str], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A row for each pair: the named features, then whether its dates lie more than each of DAY_STEPS apart."""
    pairs = Comparison(evidence, a, b)
    days_apart = np.abs(evidence.days[evidence.document[a]] - evidence.days[evidence.document[b]])
    columns = [*(FEATURES[name](pairs) for name in names), *(days_apart > step for step in DAY_STEPS)]
    return np.array(columns, np.float32).T


def _both_have(evidence: Evidence, a: np.ndarray, b: np.ndarray, name: str) -> np.ndarray:
    bag, rows = evidence.bag(name, np.concatenate([a, b]))
    distinct, inverse = np.unique(rows, return_inverse=True)
    row, at = entries(bag, distinct)
    has = np.zeros((len(distinct), bag.shape[1] // BUCKETS), bool)
    has[row, bag.indices[at] // BUCKETS] = True
    return has[inverse[: len(a)]] & has[inverse[len(a) :]]


def _absent(evidence: Evidence, a: np.ndarray, b: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The share, and the count, of the names, numbers and times in one mention's bag that are nowhere in the other's
    document. Both are indexed by direction, pair and kind."""
    bag, rows = evidence.bag(name, np.concatenate([a, b]))
    documents = len(evidence.days)
    keys = rows.astype(np.int64) * documents + evidence.document[np.concatenate([b, a])]
    keys, inverse = np.unique(keys, return_inverse=True)
    rows, others = np.divmod(keys, documents)
    key, at = entries(bag, rows)
    special = bag.indices[at] >= BUCKETS
    key, at = key[special], at[special]
    kinds, buckets = np.divmod(bag.indices[at], BUCKETS)
    lacking = evidence.of_documents["document"][others[key], buckets] == 0 if len(at) else np.zeros(0)
    cells, shape = key * len(KINDS) + kinds, (len(keys), len(KINDS))
    share, count = (
        np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)[inverse].reshape(2, len(a), len(KINDS))
        for weights in (lacking * bag.data[at] ** 2, lacking)
    )
    return share, count
