"""Mentions as the detector's tags, and back. A word is tagged on its first token."""

from collections.abc import Iterator, Sequence

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.models.windows import Tile

OUTSIDE, BEGIN, INSIDE = range(3)
UNKNOWN = -100
LONGEST_DETECTED = 24  # tokens; anything longer is a run of script or code that the tokenizer takes for one word


def tags_of(tile: Tile, document: Document) -> list[int]:
    """The tag of each token. An unmarked word is unknown outside the `annotated` ranges; a mark that says
    `"event": false` is no mention."""
    tags = [UNKNOWN] * len(tile.words)
    low, high = tile.offsets[0][0], tile.offsets[-1][1]
    marks = [mention for mention in document.mentions or () if mention.start < high and low < mention.end]
    previous = None
    for token in _word_starts(tile.words):
        start, end = tile.offsets[token]
        mention = next((m for m in marks if m.start < end and start < m.end), None)
        if token in tile.core and mention and mention.extra.get("event") is False:
            tags[token] = OUTSIDE
        elif token in tile.core and any(a < end and start < b for a, b in document.annotated or ()):
            tags[token] = OUTSIDE if mention is None else INSIDE if mention is previous else BEGIN
        previous = mention
    return tags


def mentions_in(tile: Tile, probabilities: np.ndarray) -> Iterator[tuple[int, int]]:
    """First and last token of each mention that starts in the tile's core."""
    starts = _word_starts(tile.words)
    spans: list[list[int]] = []
    for token, stop, p in zip(starts, [*starts[1:], len(tile.words)], probabilities[starts].tolist(), strict=True):
        if p[OUTSIDE] >= 0.5:
            continue
        if spans and spans[-1][1] == token - 1 and p[INSIDE] > p[BEGIN]:
            spans[-1][1] = stop - 1
        else:
            spans.append([token, stop - 1])
    return ((first, last) for first, last in spans if first in tile.core and last - first < LONGEST_DETECTED)


def _word_starts(words: Sequence[int]) -> list[int]:
    return [token for token, word in enumerate(words) if token == 0 or word != words[token - 1]]
