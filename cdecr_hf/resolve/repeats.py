"""Reading a near-copy only where it differs: the sentences that it repeats take their original's mentions and events.

Only documents whose mentions are to be detected are spared. All offsets are into the text of `as_read`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cdecr_hf.documents import Document, Span, sentence_spans
from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.mentions import as_read

# The same words at a later date may tell of another occurrence, so there the linker decides.
MOST_DAYS_APART = 3
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class _Repeat(NamedTuple):
    """A copy's `own` sentences; and for each of the others, its start and end in the original and its start here."""

    original: int
    own: tuple[Span, ...]
    shared: np.ndarray


class Repeats(Sequence[Document]):
    """Documents as they need to be read, each copy with only its own sentences.

    Args:
        copied: What `originals` gives for the documents.
        stored: This many of the first documents have been read already.
    """

    def __init__(
        self, documents: Sequence[Document], copied: np.ndarray, window_days: int | None = None, stored: int = 0
    ) -> None:
        self.documents, self.repeats = documents, dict[int, _Repeat]()
        days = MOST_DAYS_APART if window_days is None else min(window_days, MOST_DAYS_APART)

        @lru_cache(maxsize=1)
        def original_at(position: int) -> tuple[Document, dict[str, Span]]:
            document = documents[position]
            return document, dict(_sentences(as_read(document, False)))

        for source, position in sorted((int(copied[n]), int(n)) for n in np.flatnonzero(copied >= 0)):
            copy, (original, known) = as_read(documents[position], False), original_at(source)
            is_far = copy.date and original.date and abs(day_of(copy) - day_of(original)) > days
            if is_far or copy.mentions is not None or (original.mentions is not None and source >= stored):
                continue
            sentences = list(_sentences(copy))
            shared = [(*known[words], start) for words, (start, _) in sentences if words in known]
            own = tuple(span for words, span in sentences if words not in known)
            self.repeats[position] = _Repeat(source, own, np.array(shared, np.int32).reshape(-1, 3))

    def __len__(self) -> int:
        return len(self.documents)

    def __getitem__(self, position: Any) -> Any:
        document = self.documents[position]
        if (repeat := self.repeats.get(position)) is None:
            return document
        document = as_read(document, False)
        # No sentences would mean that they are still to be found.
        whole = ((0, len(document.text)),)
        return replace(document, sentences=repeat.own or whole, mentions=None if repeat.own else ())

    @property
    def originals(self) -> list[int]:
        return sorted({repeat.original for repeat in self.repeats.values()})

    def mentions(self, position: int, rows_of: Mapping[int, slice], spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All of a document's mentions in order: the row that stands for each, and its span.

        `rows_of` has each document's rows among the `spans` of the mentions that were read.
        """
        rows = np.r_[rows_of[position]]
        if (repeat := self.repeats.get(position)) is None:
            return rows, spans[rows]
        theirs, (start, end, here) = np.r_[rows_of[repeat.original]], repeat.shared.T
        # The original's mentions are in order, so those of one sentence are a run of them.
        first, stop = np.searchsorted(spans[theirs, 0], [start, end])
        sentence = np.repeat(np.arange(len(start)), stop - first)
        taken = theirs[first[sentence] + np.arange(len(sentence)) - np.searchsorted(sentence, sentence)]
        inside = spans[taken, 1] <= end[sentence]
        found = np.concatenate([spans[rows], (spans[taken] + (here - start)[sentence, None])[inside]])
        order = np.lexsort(found.T[::-1])
        return np.concatenate([rows, taken[inside]])[order], found[order]


def _sentences(document: Document) -> Iterator[tuple[str, Span]]:
    text = document.text.translate(_PLAIN_QUOTES)
    return ((text[start:end], (start, end)) for start, end in sentence_spans(document))
