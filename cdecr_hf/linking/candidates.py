"""Which pairs of mentions are worth scoring."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from cdecr_hf.linking.retrieval import nearest
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models.pairing import pair_keys

if TYPE_CHECKING:
    from cdecr_hf.models.configuration import CdecrConfig


class Candidates(Protocol):
    """A source of pairs of a table's rows. `link` asks it again after each round of clustering."""

    table: MentionTable

    def propose(self, labels: np.ndarray) -> np.ndarray:
        """The distinct `pair_keys` to score next, given each row's cluster so far; none when it is done."""


class Neighbours:
    """Each mention's nearest neighbours, among `rows` or the whole table.

    Near-copies of a story fill each other's lists of neighbours. So in later passes, the clusters that have met few
    others search again, among one mention of each cluster.
    """

    def __init__(self, table: MentionTable, count: int, passes: int, rows: np.ndarray | None = None) -> None:
        self.table, self.count, self.passes = table, count, passes
        self.rows = self.queries = np.arange(len(table), dtype=np.int32) if rows is None else rows
        self.found: np.ndarray | None = None

    @classmethod
    def of(cls, table: MentionTable, config: "CdecrConfig", rows: np.ndarray | None = None) -> "Neighbours":
        return cls(table, config.neighbours, config.passes, rows)

    def propose(self, labels: np.ndarray) -> np.ndarray:
        if self.found is not None:
            self.rows = np.sort(self.rows[np.unique(labels[self.rows], return_index=True)[1]])
            clusters_met = np.count_nonzero(np.diff(np.sort(labels[self.found], axis=1), axis=1), axis=1) + 1
            self.queries = np.intersect1d(self.rows, self.queries[clusters_met <= self.count // 2], assume_unique=True)
        if not self.passes or not len(self.queries):
            return np.empty(0, np.int64)
        self.passes -= 1
        self.found = nearest(self.table.keys, self.rows, self.count, self.queries)
        return neighbour_keys(self.queries, self.found)


def neighbour_keys(queries: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The key of each unordered pair of a query and one of its neighbours, once."""
    keys = np.sort(pair_keys(queries[:, None], neighbours)[neighbours >= 0])
    return keys[np.diff(keys, prepend=-1) > 0]
