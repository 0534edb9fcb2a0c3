"""Nearest neighbours by inner product: exact for small collections, approximate for large ones."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import faiss

Keys = Callable[[np.ndarray], np.ndarray]
"""Mention numbers to their float32 search keys, so that the keys of a large collection never exist all at once."""

EXACT_UP_TO = 20_000
LIST_SIZE = 128
PROBES = 16
BLOCK = 16_384
# Queries whose similarities to every key are held at once.
EXACT_BLOCK = 256


def new_index(keys: Keys, rows: np.ndarray) -> "faiss.Index":
    """An empty index that suits the mentions `rows`."""
    import faiss

    width = keys(rows[:1]).shape[1]
    if len(rows) <= EXACT_UP_TO:
        return faiss.IndexFlatIP(width)
    # Lists have a constant size and are found through a graph, so a search costs about the same at any size.
    # They are centred on random mentions, because k-means would take quadratic time.
    lists, random = len(rows) // LIST_SIZE, np.random.default_rng(0)
    centres = faiss.IndexHNSWFlat(width, 16, faiss.METRIC_INNER_PRODUCT)
    centres.hnsw.efSearch = 4 * PROBES
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # a graph built by several threads differs from run to run
    centres.add(keys(np.sort(random.choice(rows, lists, replace=False))))
    faiss.omp_set_num_threads(threads)
    index = faiss.IndexIVFScalarQuantizer(
        centres, width, lists, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT, False
    )
    index.train(keys(np.sort(random.choice(rows, min(len(rows), BLOCK), replace=False))))
    index.nprobe = PROBES
    return index


def nearest(keys: Keys, rows: np.ndarray, k: int, queries: np.ndarray | None = None) -> np.ndarray:
    """For each of `queries` (by default `rows`), its `k` nearest others among `rows`, padded with -1."""
    queries = rows if queries is None else queries
    found = np.full((len(queries), k), -1, np.int32)
    if not len(rows):
        return found
    search = partial(_exact_search, keys(rows)) if len(rows) <= EXACT_UP_TO else _approximate_search(keys, rows)
    for start in range(0, len(queries), BLOCK):
        block = queries[start : start + BLOCK]
        hits = search(keys(block), k + 1)
        hits = np.where(hits < 0, -1, rows[hits])
        others_first = np.argsort(hits == block[:, None], axis=1, kind="stable")
        found[start : start + BLOCK] = np.take_along_axis(hits, others_first[:, :k], axis=1)
    return found


def _exact_search(indexed: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    """The positions in `indexed` of each query's `k` nearest, the nearest first, padded with -1."""
    hits, most = np.full((len(queries), k), -1), min(k, len(indexed))
    for start in range(0, len(queries), EXACT_BLOCK):
        distances = -queries[start : start + EXACT_BLOCK] @ indexed.T
        # Of equally near keys the first are taken, which a partition alone leaves to the processor's instructions.
        limit = np.partition(distances, most - 1, axis=1)[:, most - 1, None]
        query, position = np.divmod(np.flatnonzero(distances <= limit), len(indexed))
        order = np.lexsort((distances[query, position], query))
        rank = np.arange(len(query)) - np.searchsorted(query, query)
        hits[start + query[rank < most], rank[rank < most]] = position[order][rank < most]
    return hits


def _approximate_search(keys: Keys, rows: np.ndarray) -> Callable[[np.ndarray, int], np.ndarray]:
    index = new_index(keys, rows)
    for start in range(0, len(rows), BLOCK):
        index.add(keys(rows[start : start + BLOCK]))
    return lambda queries, k: index.search(queries, k)[1]
