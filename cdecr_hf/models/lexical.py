"""Texts as sparse TF-IDF rows over hashed word stems."""

import re
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import Stemmer
from scipy import sparse

from cdecr_hf.models.pairing import pair_keys, pairs_of

BUCKETS = 1 << 18
KINDS = ("words", "names", "numbers", "times")
WORDS, NAMES, NUMBERS, TIMES = range(4)
# A word with this share of the highest IDF is in about 3% of the training articles.
RARE = 0.76

# Letters and digits apart, and no punctuation, so that tokenised and ordinary text give the same words.
words_of = re.compile(r"[^\W\d_]+|\d+").findall

_STEMMER = Stemmer.Stemmer("english", 0)
_COUNTS = "two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_DIGITS = {word: str(n) for words in (_COUNTS, _ORDINALS) for n, word in enumerate(words.split(), 2)}
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_CALENDAR = {form: month for month in _MONTHS.split() for form in (month, month[:3])} | {"Sept": "September"}
_CALENDAR |= {day: day for day in _WEEKDAYS.split()}


@lru_cache(maxsize=1 << 18)
def _code(word: str) -> int:
    """The word's kind times BUCKETS, plus its stem's bucket."""
    plain = _DIGITS.get(word.lower(), word.lower())
    if word.title() in _CALENDAR and word[0].isupper():
        kind, plain = TIMES, _CALENDAR[word.title()]
    elif plain.isdigit():
        kind = TIMES if len(plain) == 4 and plain[:2] in ("18", "19", "20") else NUMBERS
        plain = plain.lstrip("0")
    else:
        kind, plain = NAMES if word[0].isupper() else WORDS, _STEMMER.stemWord(plain)
    return kind * BUCKETS + zlib.crc32(plain.encode()) % BUCKETS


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
    keys, inverse = np.unique(pair_keys(a, b), return_inverse=True)
    a, b = pairs_of(keys)
    return block_sums(table[a].multiply(table[b]))[inverse]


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
