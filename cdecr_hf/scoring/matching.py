"""The heaviest one-to-one pairing of a sparse table's rows and columns.

SciPy's assignment solvers take time quadratic in the size of a connected component. This is the same primal-dual
method, but each round searches from every free column at once and then augments along all the best paths together,
so a round is linear in the cells and few are needed. A component leaves as soon as it is solved.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra, maximum_flow

from cdecr_hf.scoring.overlap import Ints, cluster_numbers

Mask = NDArray[np.bool_]

# Whole-number weights keep sums exact, so that a slack of zero needs no tolerance.
_SCALE = 2.0**40


def heaviest_matching(rows: Ints, columns: Ints, weights: NDArray[np.float64]) -> Mask:
    """Which cells to take, at most one in any row or column, for the greatest total. Weights lie in (0, 1]."""
    gains = np.rint(weights * _SCALE)
    taken = np.zeros(len(rows), dtype=bool)
    live = np.arange(len(rows))
    # A cell that outweighs the rest of its row and column together is in every best pairing. Most clusters have one.
    while len(live):
        row, column, gain = rows[live], columns[live], gains[live]
        sure = 3 * gain > np.bincount(row, gain)[row] + np.bincount(column, gain)[column]
        taken[live[sure]] = True
        settled = np.isin(row, row[sure], kind="table") | np.isin(column, column[sure], kind="table")
        live = live[~settled]
        if settled.mean() < 0.1:
            break
    if len(live):
        taken[live] = _solve(cluster_numbers(rows[live]), cluster_numbers(columns[live]), gains[live])
    return taken


def _solve(rows: Ints, columns: Ints, gains: NDArray[np.float64]) -> Mask:
    # Rows and columns become the nodes of one graph. Each row gains a private column, which means staying alone.
    cells, height = len(rows), rows.max() + 1
    nodes = 2 * height + columns.max() + 1
    rows, columns = np.r_[rows, :height], np.r_[columns + 2 * height, height : 2 * height]
    gains = np.r_[gains, np.zeros(height)]
    best = np.zeros(height)
    np.maximum.at(best, rows, gains)
    slack = best[rows] - gains

    taken = np.zeros(len(rows), dtype=bool)
    live = np.arange(len(rows))
    while len(live):
        tight = live[slack[live] == 0]
        taken[tight] ^= _augmenting_paths(rows[tight], columns[tight], taken[tight], nodes)
        # No path leads to a row that stays alone, so its choice is final.
        live = live[~_among(rows[live], rows[cells:][taken[cells:]], nodes)]
        live = live[_unsolved(rows[live], columns[live], taken[live], nodes)]
        if len(live):
            distance = _distance_to_free_columns(rows[live], columns[live], taken[live], slack[live], nodes)
            slack[live] += distance[columns[live]] - distance[rows[live]]
    return taken[:cells]


def _augmenting_paths(rows: Ints, columns: Ints, taken: Mask, nodes: int) -> Mask:
    """The cells of as many disjoint paths as there are from free rows to free columns."""
    source, sink = nodes, nodes + 1
    starts, ends = _free(rows, taken, nodes), _free(columns, taken, nodes)
    tails, heads = _directed(rows, columns, taken)
    edges = np.r_[tails, np.full_like(starts, source), ends], np.r_[heads, starts, np.full_like(ends, sink)]
    network = csr_array((np.ones(len(edges[0]), dtype=np.int32), edges), shape=(nodes + 2, nodes + 2))
    return maximum_flow(network, source, sink).flow[tails, heads] > 0


def _unsolved(rows: Ints, columns: Ints, taken: Mask, nodes: int) -> Mask:
    """The cells of the connected components that still hold a free row."""
    graph = csr_array((np.ones(len(rows)), (rows, columns)), shape=(nodes, nodes))
    _, component = connected_components(graph, directed=False)
    return _among(component[rows], component[_free(rows, taken, nodes)], nodes)


def _distance_to_free_columns(
    rows: Ints, columns: Ints, taken: Mask, slack: NDArray[np.float64], nodes: int
) -> NDArray[np.float64]:
    """For each node, the least slack along a path from it to a free column."""
    tails, heads = _directed(rows, columns, taken)
    backwards = csr_array((slack, (heads, tails)), shape=(nodes, nodes))
    return dijkstra(backwards, indices=_free(columns, taken, nodes), min_only=True)


def _directed(rows: Ints, columns: Ints, taken: Mask) -> tuple[Ints, Ints]:
    """A path goes from row to column through an open cell, and back through a taken one."""
    return np.where(taken, columns, rows), np.where(taken, rows, columns)


def _free(ends: Ints, taken: Mask, nodes: int) -> Ints:
    """The nodes among `ends` that no taken cell touches."""
    free = np.zeros(nodes, dtype=bool)
    free[ends] = True
    free[ends[taken]] = False
    return np.flatnonzero(free)


def _among(values: Ints, wanted: Ints, nodes: int) -> Mask:
    return np.bincount(wanted, minlength=nodes)[values] > 0
