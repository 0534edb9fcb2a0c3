"""Windows as arrays."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cdecr_hf.models.tokens import PlainTokenizer
from cdecr_hf.models.windows import Place, Window

CONTEXT, SUMMARY = 1, 2
NO_SUMMARY = (-1, -1)


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like length, each of at most `budget` tokens with its padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Collator:
    """Adds the tokenizer's special tokens, pads to the batch, and says where the mentions ended up."""

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        tokenizer = PlainTokenizer.of(tokenizer)
        probe = tokenizer.backend.encode("a", "a")
        ids, sides = probe.ids, probe.sequence_ids
        ends = [len(sides) - sides[::-1].index(side) for side in (0, 1)]
        self.opening, self.between, self.closing = ids[: sides.index(0)], ids[ends[0] : sides.index(1)], ids[ends[1] :]
        self.pad = tokenizer.pad
        self.room = max_tokens - len(self.opening + self.between + self.closing)

    def windows(self, windows: Sequence[Window]) -> dict[str, np.ndarray]:
        """`input_ids`, `attention_mask` and `segments`: a row a window, its summary first."""
        rows = [
            [*self.opening, *((*w.summary.tokens, *self.between) if w.summary else ()), *w.context, *self.closing]
            for w in windows
        ]
        inputs = self._pad(rows)
        segments = np.zeros(inputs["input_ids"].shape, np.int64)
        for row, window in zip(segments, windows, strict=True):
            row[self.context_start(window) :][: len(window.context)] = CONTEXT
            row[len(self.opening) :][: window.size - len(window.context)] = SUMMARY
        return inputs | {"segments": segments}

    def context_start(self, window: Window) -> int:
        return len(self.opening) + (len(window.summary.tokens) + len(self.between) if window.summary else 0)

    def spans(self, windows: Sequence[Window], places: Sequence[Place]) -> np.ndarray:
        """For each place: its row, its first and last token in the document, and those in the summary or -1."""
        rows = {window: row for row, window in enumerate(windows)}
        spans = [(rows[p.window], *_span(p, self.context_start(p.window), len(self.opening))) for p in places]
        return np.array(spans, np.int64).reshape(-1, 5)

    def pairs(self, pairs: Sequence[tuple[Place, Place]]) -> dict[str, np.ndarray]:
        """A cross-encoder's inputs: both mentions' windows in one row, of which the longer gives way first."""
        rows, spans = [], []
        for index, (a, b) in enumerate(pairs):
            a = a.shrink(max(self.room // 2, self.room - b.window.size))
            b = b.shrink(self.room - a.window.size)
            row = list(self.opening)
            for place, after in ((a, self.between), (b, self.closing)):
                summary = place.window.summary.tokens if place.window.summary else ()
                spans.append((index, *_span(place, len(row) + len(summary), len(row))))
                row += [*summary, *place.window.context, *after]
            rows.append(row)
        return self._pad(rows) | {"spans": np.array(spans, np.int64)}

    def pair_size(self, a: Place, b: Place) -> int:
        """The tokens of a row of `pairs`, without the special ones."""
        return min(a.window.size + b.window.size, self.room)

    def _pad(self, rows: list[list[int]]) -> dict[str, np.ndarray]:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.pad, np.int64)
        ids[mask] = np.concatenate(rows)
        return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}


def _span(place: Place, context_start: int, summary_start: int) -> tuple[int, ...]:
    summary = place.window.summary
    in_summary = (summary_start + summary.first, summary_start + summary.last) if summary else NO_SUMMARY
    return (context_start + place.first, context_start + place.last, *in_summary)
