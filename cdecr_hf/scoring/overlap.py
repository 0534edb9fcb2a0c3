"""The sparse table of how many mentions each key cluster shares with each response cluster."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from cdecr_hf.documents import InputError

Labels = Sequence[Hashable] | NDArray[Any]
Ints = NDArray[np.int64]

ABSENT = -1
"""The cluster number of a mention that only the other side holds."""


@dataclass(frozen=True, slots=True)
class Overlap:
    """Key cluster `rows[i]` and response cluster `columns[i]` share `counts[i]` mentions. A size may be 0."""

    rows: Ints
    columns: Ints
    counts: Ints
    key_sizes: Ints
    response_sizes: Ints

    @classmethod
    def of(cls, key: Ints, response: Ints, *, singletons: bool = True) -> "Overlap":
        """The table of two cluster numbers a mention. Without `singletons`, each side drops its own."""
        if not singletons:
            key, response = _without_singletons(key), _without_singletons(response)
        key_sizes, response_sizes = np.bincount(key[key != ABSENT]), np.bincount(response[response != ABSENT])
        shared = (key != ABSENT) & (response != ABSENT)
        cells, counts = np.unique(key[shared] * len(response_sizes) + response[shared], return_counts=True)
        rows, columns = np.divmod(cells, len(response_sizes))
        return cls(rows, columns, counts, key_sizes, response_sizes)

    def swapped(self) -> "Overlap":
        """The table with key and response exchanged: its recall is this one's precision."""
        return Overlap(self.columns, self.rows, self.counts, self.response_sizes, self.key_sizes)


def cluster_numbers(labels: Labels) -> Ints:
    """Number the distinct labels from 0."""
    if hasattr(labels, "__array__"):  # A tensor's items hash by identity, so each would be a cluster of its own.
        labels = np.asarray(labels)
        if labels.ndim != 1:
            raise InputError(f"expected one cluster label a mention, but the labels have shape {labels.shape}")
        if labels.dtype.kind in "iu":
            return np.unique(labels, return_inverse=True)[1]
        labels = labels.tolist()
    seen: dict[Hashable, int] = {}
    numbers = np.array([seen.setdefault(label, len(seen)) for label in labels], dtype=np.int64)
    for label, number in seen.items():
        if label is None or label != label:
            position = np.argmax(numbers == number)
            raise InputError(f"the label at index {position} is {label}; give a singleton a label of its own")
    return numbers


def _without_singletons(numbers: Ints) -> Ints:
    sizes = np.bincount(numbers - ABSENT)
    return np.where(sizes[numbers - ABSENT] > 1, numbers, ABSENT)


def joined(*clusterings: Ints) -> Ints:
    """Number the groups of mentions that any of the clusterings connect, directly or through others."""
    size = len(clusterings[0])
    mentions, partners = [], []
    for numbers in clusterings:
        present = np.flatnonzero(numbers != ABSENT)
        _, firsts, clusters = np.unique(numbers[present], return_index=True, return_inverse=True)
        mentions.append(present)
        partners.append(present[firsts[clusters]])
    edges = np.concatenate(mentions), np.concatenate(partners)
    graph = csr_array((np.ones(len(edges[0])), edges), shape=(size, size))
    return connected_components(graph, directed=False)[1].astype(np.int64)
