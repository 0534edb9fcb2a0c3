"""One part of the search index: a FAISS file that is written once, and memory-mapped to be searched.

Python opens the files, because FAISS cannot open a Windows path that is not ASCII.
"""

import zlib
from pathlib import Path

import faiss
import numpy as np

from cdecr_hf.documents import atomic_path
from cdecr_hf.linking.retrieval import Keys, new_index

BLOCK = 16_384
# A quick checksum reads this many evenly spread pieces of a file, of this many bytes.
PIECES, PIECE_BYTES = 64, 65_536


def segment_files(folder: Path, number: int) -> tuple[Path, Path]:
    return folder / f"{number}.faiss", folder / f"{number}.npy"


def write_segment(folder: Path, number: int, keys: Keys, mentions: np.ndarray, days: np.ndarray) -> None:
    """Index mentions in the order of their days, which makes a window a range. `keys` takes positions in `mentions`."""
    order = np.argsort(days, kind="stable")
    index = new_index(keys, order)
    for start in range(0, len(order), BLOCK):
        index.add(keys(order[start : start + BLOCK]))
    index_file, rows_file = segment_files(folder, number)
    with atomic_path(index_file) as scratch, scratch.open("wb") as file:
        try:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]
        except RuntimeError as error:
            raise OSError(f"{index_file} cannot be written: {error}") from None
    with atomic_path(rows_file) as scratch:
        np.save(scratch, np.stack([mentions[order], days[order]]))


def checksum(folder: Path, number: int) -> int:
    """A checksum of every byte of a segment's files. Raises OSError or ValueError if one is missing or empty."""
    total = 0
    for path in segment_files(folder, number):
        total = zlib.crc32(np.memmap(path, mode="r").data, total)
    return total


def quick_checksum(folder: Path, number: int) -> int:
    """The same of the files' sizes, times and a sample of their bytes, at one cost whatever their size."""
    total = 0
    for path in segment_files(folder, number):
        data = np.memmap(path, mode="r")
        total = zlib.crc32(f"{len(data)} {path.stat().st_mtime_ns}".encode(), total)
        for start in range(0, len(data), max(PIECE_BYTES, len(data) // PIECES)):
            total = zlib.crc32(data[start : start + PIECE_BYTES].data, total)
    return total


class Segment:
    """A segment whose files are known to be whole."""

    def __init__(self, folder: Path, number: int) -> None:
        index_file, rows_file = segment_files(folder, number)
        self.mentions, self.days = np.load(rows_file, mmap_mode="r")
        self._bytes = np.memmap(index_file, mode="r")  # The index points into them.
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(self._bytes), len(self._bytes))  # type: ignore[attr-defined]
        self.index = faiss.read_index(reader)

    def search(self, keys: np.ndarray, since: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Similarities and numbers (or -1) of each key's `k` nearest mentions of its day `since` or later."""
        similarities = np.full((len(keys), k), -np.inf, np.float32)
        mentions, starts = np.full((len(keys), k), -1), np.searchsorted(self.days, since)
        for start in np.unique(starts[starts < len(self.days)]).tolist():
            params, lists = None, faiss.try_extract_index_ivf(self.index)
            if start:
                window = faiss.IDSelectorRange(start, len(self.days))
                params = faiss.SearchParametersIVF()
                params.sel, params.nprobe = window, lists.nprobe if lists else 1
            queries = starts == start
            similarities[queries], hits = self.index.search(keys[queries], k, params=params)
            mentions[queries] = np.where(hits < 0, -1, self.mentions[hits])
        return similarities, mentions
