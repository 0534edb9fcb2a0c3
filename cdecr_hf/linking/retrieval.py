"""Nearest neighbours by inner product: exact for small collections, approximate for large ones."""

from collections.abc import Callable

import faiss
import numpy as np

Keys = Callable[[np.ndarray], np.ndarray]
"""Mention numbers to their float32 search keys, so that the keys of a large collection never exist all at once."""

EXACT_UP_TO = 20_000
LIST_SIZE = 128
PROBES = 16
BLOCK = 16_384


def new_index(keys: Keys, rows: np.ndarray) -> faiss.Index:
    """An empty index that suits the mentions `rows`."""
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
    index = new_index(keys, rows)
    for start in range(0, len(rows), BLOCK):
        index.add(keys(rows[start : start + BLOCK]))
    for start in range(0, len(queries), BLOCK):
        block = queries[start : start + BLOCK]
        hits = index.search(keys(block), k + 1)[1]
        hits = np.where(hits < 0, -1, rows[hits])
        others_first = np.argsort(hits == block[:, None], axis=1, kind="stable")
        found[start : start + BLOCK] = np.take_along_axis(hits, others_first[:, :k], axis=1)
    return found
