"""Large collections made from the corpora, for timing.

Each edition of the source articles swaps every name for another of the same length, every digit for another, and
moves the dates. So no cache helps, and each edition tells of other events, while every offset stays where it was.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import compress, count, islice
from pathlib import Path

import numpy as np

from cdecr_hf.documents import Document, read_documents
from cdecr_hf.resolve.resolver import Resolver

SOURCES = ("ecb_plus.train", "ecb_plus.validation", "gvc.train", "gvc.validation")
WORD = re.compile(r"[A-Za-z]+")


def corpus(data: Path, name: str) -> list[Document]:
    return list(read_documents(data / "corpora" / f"{name}.jsonl.gz"))


def sources(data: Path, limit: int = 1000) -> list[Document]:
    """Raw articles, none from a test split."""
    found = [Document(d.id, d.text, d.date) for name in SOURCES for d in corpus(data, name)]
    return random.Random(0).sample(found, limit)


def editions(originals: Sequence[Document], total: int, first: int = 0) -> Iterator[Document]:
    """`total` articles, from edition `first` on. Each keeps its original's mentions."""
    words = {word for document in originals for word in WORD.findall(document.text)}
    names = defaultdict(list)
    for word in sorted(words):
        if word.istitle() and word.lower() not in words:
            names[len(word)].append(word)

    def edition(number: int) -> Iterator[Document]:
        pick = random.Random(number)
        swap = {a: b for group in names.values() for a, b in zip(group, pick.sample(group, len(group)), strict=True)}
        digits = str.maketrans("0123456789", "".join(pick.sample("0123456789", 10)))
        for document in originals:
            text = WORD.sub(lambda word: swap.get(word[0], word[0]), document.text).translate(digits)
            day = document.date and str(date.fromisoformat(document.date[:10]) + timedelta(40 * number))
            yield replace(document, id=f"{number}-{document.id}", text=text, date=day, extra={"of": document.id})

    return islice((document for number in count(first) for document in edition(number)), total)


class BorrowedEncoder:
    """Takes the encoder's place where only what follows it is timed: an edition gets its original's mentions and
    vectors, with noise. Lexical evidence, search keys and all linking are the edition's own."""

    def __init__(self, resolver: Resolver, originals: Sequence[Document]) -> None:
        self.known, self.random = {}, np.random.default_rng(0)
        self.windower = resolver.encoder.windower
        for start in range(0, len(originals), 100):
            documents, vectors = resolver.encoder(originals[start : start + 100])
            parts = np.split(vectors, np.cumsum([len(document.mentions or ()) for document in documents])[:-1])
            self.known |= {document.id: (document, part) for document, part in zip(documents, parts, strict=True)}

    def each(self, chunks: Iterable[Sequence[Document]]) -> Iterator[tuple[list[Document], np.ndarray]]:
        for chunk in chunks:
            documents, parts = zip(*map(self._borrow, chunk), strict=True)
            vectors = np.concatenate(parts)
            noisy = vectors + self.random.integers(-4, 5, vectors.shape, np.int16)
            yield list(documents), noisy.clip(-127, 127).astype(np.int8)

    def _borrow(self, document: Document) -> tuple[Document, np.ndarray]:
        """A near-copy has only some sentences to be read, or none."""
        original, vectors = self.known[document.extra["of"]]
        sentences = (document.sentences or original.sentences) if document.mentions is None else ()
        read = [any(start <= m.start < end for start, end in sentences or ()) for m in original.mentions or ()]
        mentions = tuple(compress(original.mentions or (), read))
        return replace(document, mentions=mentions, sentences=sentences or None), vectors[np.array(read, bool)]
