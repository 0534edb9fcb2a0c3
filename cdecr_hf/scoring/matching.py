"""The heaviest one-to-one pairing of a sparse table's rows and columns."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from cdecr_hf.scoring.overlap import Ints


def heaviest_matching(rows: Ints, columns: Ints, weights: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which cells to take, at most one in any row or column, for the greatest total weight."""
    if not len(rows):
        return np.zeros(0, dtype=bool)
    table = csr_array((weights + 1, (rows, columns)))
    _, partners = min_weight_full_bipartite_matching(hstack([table, eye_array(table.shape[0])]), maximize=True)
    return partners[rows] == columns
