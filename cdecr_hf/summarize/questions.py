"""What an LLM is shown of a document, and how a mention is named to it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cdecr_hf.documents import Document, Span, sentence_spans

# In characters. Every request repeats its article, so without parts the cost would grow with the square of the length.
PART = 32_000
MARGIN = 2_000
SENTENCE_SIDE = 500


@dataclass(frozen=True, slots=True)
class Question:
    """One mention. `occurrence` tells copies of a sentence apart; `draft` is the answer of the step before."""

    span: Span
    words: str
    sentence: str
    occurrence: int | None = None
    draft: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Article:
    """A document, or one part of a very long one, with the questions about it."""

    document: Document
    text: str
    questions: tuple[Question, ...]


def articles(document: Document, spans: Iterable[Span]) -> Iterator[Article]:
    """The document with a question for each span. A later part of a long one comes with the opening lines."""
    text, sentences = document.text, sentence_spans(document)
    starts, ends = sorted(s for s, _ in sentences), sorted(e for _, e in sentences)
    parts = defaultdict(list)
    for span in sorted(spans):
        parts[span[0] // PART].append(span)
    for part, members in parts.items():
        shown = max(part * PART - MARGIN, 0), (part + 1) * PART + MARGIN
        opening = f"{text[:MARGIN]}\n[…]\n" if part else ""
        questions = tuple(_question(text, span, _sentence(span, starts, ends), shown) for span in members)
        yield Article(document, opening + text[slice(*shown)], questions)


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def _sentence(span: Span, starts: list[int], ends: list[int]) -> Span:
    start, end = span
    before, after = bisect_right(starts, start), bisect_left(ends, end)
    first = starts[before - 1] if before else 0
    last = ends[after] if after < len(ends) else end + SENTENCE_SIDE
    return max(first, start - SENTENCE_SIDE), min(last, end + SENTENCE_SIDE)


def _question(text: str, span: Span, sentence: Span, shown: Span) -> Question:
    (start, end), (first, last) = span, sentence
    words, plain = single_spaced(text[start:end]), text[first:last]
    marked = f"#{words}#"
    before, after = (side.replace(marked, words) for side in (text[first:start], text[end:last]))
    occurrence = text.count(plain, shown[0], first) + 1 if text.count(plain, *shown) > 1 else None
    return Question(span, words, single_spaced(before + marked + after), occurrence)
