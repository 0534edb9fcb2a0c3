"""Sentence boundaries. sentencex reads the punctuation; which line breaks end a sentence is decided here."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from sentencex import get_sentence_boundaries

from cdecr_hf.documents.document import Document, Span
from cdecr_hf.documents.prose import prose
from cdecr_hf.language.sentences import AFTER_TIME, BYLINE, LANGUAGE_CODE, OPEN_END

# sentencex takes quadratic time on quotes that never close, so it is given this many characters at a time.
_WINDOW = 3000
_WRAP_WIDTHS = range(30, 200)
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_FIRST_WORD = re.compile(r"[\"'“‘(]*([^\W\d_]+)(?![\w@]|[.:][\w/])")
_LIST_ITEM = re.compile(r"([-*+•]|#+|\d{1,2}[.)])\s")


def sentence_spans(document: Document) -> tuple[Span, ...]:
    """The document's own sentences, or else those found in its text: in order, with no space or markup around."""
    if document.sentences:
        return document.sentences
    text = prose(document.text)
    starts = [start + offset for start, end in _passages(text) for offset in _sentence_starts(text[start:end])]
    spans = []
    for start, end in pairwise([*starts, len(text)]):
        piece = text[start:end].lstrip()
        if piece:
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return tuple(spans)


def sentences_of(sentences: Sequence[Span], start: int, end: int, context: int = 0) -> Span:
    """The stretch of whole sentences that covers these characters, with `context` more on each side."""
    first = max(0, bisect_right(sentences, start, key=lambda span: span[1]) - context)
    last = min(len(sentences), bisect_left(sentences, end, key=lambda span: span[0]) + context) - 1
    if first > last:
        return start, end
    return min(start, sentences[first][0]), max(end, sentences[last][1])


def _passages(text: str) -> Iterator[Span]:
    """The text's lines, joined where a break is only hard wrapping."""
    lines = text.splitlines(keepends=True)
    pairs = list(pairwise([*map(str.strip, lines), ""]))
    runs_on = [_runs_on(line, following) for line, following in pairs]
    # Lines that plainly stop in mid-sentence show the width at which this text is wrapped, if it is.
    widths = [len(line) for (line, _), on in zip(pairs, runs_on, strict=True) if on and len(line) in _WRAP_WIDTHS]
    width = median(widths) if widths else 0
    start = end = 0
    for whole, (line, following), on in zip(lines, pairs, runs_on, strict=True):
        end += len(whole)
        if not on and not (width and _fills(line, following, width)):
            if line:
                yield start, end
            start = end


def _runs_on(line: str, following: str) -> bool:
    if not line or not following or line.startswith("#") or BYLINE.match(following):
        return False
    word = _FIRST_WORD.match(following)
    return bool((word and word[1].islower()) or OPEN_END.search(line[-8:]))


def _fills(line: str, following: str, width: float) -> bool:
    """Whether the line is about as long as wrapping would have let it be."""
    if not line or not following or line.startswith("#") or _LIST_ITEM.match(following):
        return False
    if line.istitle() or line.isupper():
        return False
    return len(line) <= 1.25 * width and len(line) + 1 + len(following.split(maxsplit=1)[0]) >= 0.95 * width


def _sentence_starts(passage: str) -> Iterator[int]:
    passage = _LINE_BREAKS.sub(" ", passage)
    false_starts = {time.end() for time in AFTER_TIME.finditer(passage)}
    position = 0
    yield 0
    while True:
        found = get_sentence_boundaries(LANGUAGE_CODE, passage[position : position + _WINDOW])
        starts = [position + sentence["start_index"] for sentence in found[1:]]
        starts = [start for start in starts if start not in false_starts]
        if position + _WINDOW >= len(passage):
            yield from starts
            return
        # Near its end a window lacks the context to judge by; the next one starts before that part.
        middle, limit = position + _WINDOW // 2, position + _WINDOW * 9 // 10
        starts = [start for start in starts if start <= limit]
        yield from starts
        if starts and starts[-1] >= middle:
            position = starts[-1]
        else:
            space = passage.rfind(" ", middle, limit - 20)
            position = space + 1 if space >= 0 else limit - 20
