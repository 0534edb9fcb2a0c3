"""Reading a collection that need not fit in memory: in chunks, and in an order that only its content decides."""

from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from typing import Any, TypeVar

import numpy as np
from tqdm.auto import tqdm

from cdecr_hf.documents import Document
from cdecr_hf.documents.digest import digest
from cdecr_hf.models.shards import sharded, world
from cdecr_hf.resolve.encoding import MentionEncoder
from cdecr_hf.resolve.mentions import as_read

T = TypeVar("T")


def read_in_chunks(
    encoder: MentionEncoder,
    documents: Sequence[Document],
    characters: int,
    keep: Callable[[list[Document], np.ndarray], T],
    summaries: bool = False,
    progress: bool = False,
) -> tuple[list[int], Iterator[T]]:
    """The order in which the documents are encoded, and a stream of what `keep` makes of each chunk's output."""
    measures = [_measure(as_read(document, summaries)) for document in documents]
    order = sorted(range(len(documents)), key=measures.__getitem__)
    chunk_of = np.cumsum([measures[index][1] for index in order], dtype=np.int64) // characters
    chunks = np.split(np.array(order, int), np.flatnonzero(np.diff(chunk_of)) + 1)

    def read(chunk: np.ndarray) -> list[Document]:
        return [as_read(documents[index], summaries) for index in chunk]

    def parts() -> Iterator[T]:
        done: Iterator[T] = starmap(keep, encoder.each(map(read, chunks)))
        if world()[1] > 1:
            done = sharded(lambda chunk: keep(*encoder(read(chunk))), chunks)
        with tqdm(desc="Encoding", total=len(order), unit="doc", leave=False, disable=not progress) as bar:
            for chunk, part in zip(chunks, done, strict=True):
                yield part
                bar.update(len(chunk))

    return order, parts()


def _measure(document: Document) -> tuple[bytes, int]:
    """A digest of all that the model reads of a document, and its length with its summaries."""
    mentions = document.mentions and [(m.start, m.end, m.summary) for m in document.mentions]
    content = f"{document.title}{document.text}{document.date}{document.sentences}{mentions}"
    return digest(content), len(content.encode())


class OnDemand(Sequence[Document]):
    """The documents that `make` gives for these positions, without holding them all."""

    def __init__(self, make: Callable[[int], Document], positions: Sequence[int]) -> None:
        self.make, self.positions = make, positions

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Any:
        return self.make(self.positions[index])
