"""Texts as sparse TF-IDF rows over hashed word stems."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from scipy import sparse

from cdecr_hf.language.words import KINDS, NAMES, kind_and_stem, words_of
from cdecr_hf.models.pairing import pair_keys, pairs_of

BUCKETS = 1 << 18
# A word with this share of the highest IDF is in about 3% of the training articles.
RARE = 0.76
# Clustering asks about a few pairs many times. Up to this many entries, SciPy spends most of its time on checks.
FEW_ENTRIES = 5000


@lru_cache(maxsize=1 << 18)
def _code(word: str) -> int:
    """The word's kind times BUCKETS, plus its stem's bucket."""
    kind, stem = kind_and_stem(word)
    return kind * BUCKETS + zlib.crc32(stem.encode()) % BUCKETS


def bags(texts: Sequence[Sequence[str]], idf: np.ndarray | None, *, by_kind: bool = False) -> sparse.csr_array:
    """A unit row for each list of words. `by_kind` adds a block of BUCKETS columns for each further kind."""
    codes = np.fromiter(map(_code, chain.from_iterable(texts)), np.int32)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(words) for words in texts])
    columns = codes % BUCKETS
    if by_kind:
        special = codes >= BUCKETS
        rows, columns = np.concatenate([rows, rows[special]]), np.concatenate([columns, codes[special]])
    blocks = len(KINDS) if by_kind else 1
    counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(texts), blocks * BUCKETS))
    counts.data = (1 + np.log(counts.data)) * (1 if idf is None else idf[counts.indices % BUCKETS])
    cells = _cells(counts)
    counts.data /= np.sqrt(np.bincount(cells, counts.data**2))[cells]
    return counts


def rare_names(texts: Sequence[Sequence[str]], idf: np.ndarray) -> sparse.csr_array:
    """Bags by kind that hold only the rare names: "Share" and "Facebook" have capitals too, on any page."""
    names = bags(texts, idf, by_kind=True)
    kinds, buckets = np.divmod(names.indices, BUCKETS)
    names.data[(kinds != NAMES) | (idf[buckets] < RARE * idf.max())] = 0
    names.eliminate_zeros()
    return names


def sketch(matrix: sparse.csr_array, width: int = 192) -> np.ndarray:
    """Short dense rows with about the same cosines as the words and names of `matrix`."""
    entries = matrix[:, : 2 * BUCKETS].tocoo()
    signs = 1 - 2 * (entries.col // width % 2)
    cells = entries.row.astype(np.int64) * width + entries.col % width
    return np.bincount(cells, entries.data * signs, matrix.shape[0] * width).reshape(-1, width).astype(np.float32)


def block_sums(matrix: sparse.csr_array) -> np.ndarray:
    """The sum of each row's blocks."""
    shape = matrix.shape[0], matrix.shape[1] // BUCKETS
    return np.bincount(_cells(matrix), matrix.data, shape[0] * shape[1]).reshape(shape).astype(np.float32)


def cosines(table: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The cosine of each block of rows `a` and `b`. Many pairs of mentions share one pair of rows."""
    if not table.nnz or not len(a):
        return np.zeros((len(a), table.shape[1] // BUCKETS), np.float32)
    keys, inverse = np.unique(pair_keys(a, b), return_inverse=True)
    a, b = pairs_of(keys)
    if (table.indptr[a + 1] - table.indptr[a]).sum() <= FEW_ENTRIES:
        return _few_cosines(table, a, b)[inverse]
    return block_sums(table[a].multiply(table[b]))[inverse]


def _few_cosines(table: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    (pair, left), (other_pair, right) = entries(table, a), entries(table, b)
    keys = pair << 32 | table.indices[left], other_pair << 32 | table.indices[right]
    _, x, y = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    blocks = table.shape[1] // BUCKETS
    cells = pair[x] * blocks + table.indices[left[x]] // BUCKETS
    sums = np.bincount(cells, table.data[left[x]] * table.data[right[y]], len(a) * blocks)
    return sums.reshape(-1, blocks).astype(np.float32)


def entries(table: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each entry of these rows: which of them it is in, and its place in the table's `indices` and `data`.

    Indexing the table instead takes a tenth of a millisecond however few the rows are.
    """
    starts = table.indptr[rows]
    sizes = table.indptr[rows + 1] - starts
    earlier = sizes.cumsum() - sizes
    return np.repeat(np.arange(len(rows)), sizes), np.arange(sizes.sum()) + np.repeat(starts - earlier, sizes)


def inverse_document_frequency(texts: Iterable[str]) -> np.ndarray:
    """A weight for each bucket. Rare words all weigh about the same, so that a name from the training data counts
    no less than one that was never seen."""
    present = bags([words_of(text) for text in texts], None)
    total, floor = present.shape[0], 1 + present.shape[0] / 50
    frequency = np.bincount(present.indices, minlength=BUCKETS)
    return np.log((total + 2 * floor) / (frequency + floor)).astype(np.float32)


def _cells(matrix: sparse.csr_array) -> np.ndarray:
    blocks = matrix.shape[1] // BUCKETS
    return np.repeat(np.arange(matrix.shape[0]) * blocks, np.diff(matrix.indptr)) + matrix.indices // BUCKETS
