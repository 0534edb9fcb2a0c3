"""Briefs that are worded alike and tell of different events.

In the corpora, two articles with the same wording are copies. In the world they are as often one template filled in
twice, and only a name or a year says so.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from cdecr_hf.documents import Document, Span
from cdecr_hf.language.calendar import FULL_NAMES
from cdecr_hf.language.words import is_year, words_of
from cdecr_hf.training.data import IGNORED, Corpus

MOST_SENTENCES = 4
# A look-alike differs in its names. If the brief has a year, then this share of them differs in years instead.
YEARS_ONLY = 0.3
NUMBERS_DIFFER = 0.5
MOST_YEARS_APART = 12
_WORD = re.compile(r"[^\W\d_]+|\d+")


def look_alikes(corpora: Sequence[Corpus], share: float) -> list[Document]:
    """For this share of the documents, a topic of four briefs: two of its own opening, and two of a look-alike's."""
    random = np.random.default_rng(0)
    briefs: list[Document] = []
    documents = [document for corpus in corpora for document in corpus.documents]
    words = {word for document in documents if share for word in words_of(document.text)}
    names = sorted(word for word in words if word[0].isupper() and word.lower() not in words and word not in FULL_NAMES)
    is_name = set(names).__contains__
    for corpus in corpora:
        ignored = iter(corpus.labels() == IGNORED)
        for document in corpus.documents:
            mentions = tuple(replace(m, summary=None, extra={}) for m in document.mentions or () if not next(ignored))
            if not mentions or random.random() >= share:
                continue
            marked = [(a, b) for a, b in document.sentences or () if any(a <= m.start < b for m in mentions)]
            sentences, source = marked[: random.integers(1, MOST_SENTENCES + 1)], replace(document, mentions=mentions)
            opening = [word for span in sentences[:1] for word in words_of(document.text, *span)]
            if changes := _changes(source, sentences, opening, names, is_name, random):
                topic = str(len(briefs))
                for story, swaps in enumerate(({}, changes)):
                    for kept in (sentences, _fewer(sentences, random)):
                        briefs.append(_brief(source, kept, swaps, topic, f"{topic} {story}"))
    return briefs


def _changes(
    document: Document,
    sentences: Sequence[Span],
    opening: list[str],
    names: list[str],
    is_name: Callable[[str], bool],
    random: np.random.Generator,
) -> dict[str, str]:
    """Words to replace; none if the first sentence, which every brief keeps, has no name or year to differ in."""
    words = sorted({word for span in sentences for word in words_of(document.text, *span)})
    years_only = any(map(is_year, opening)) and random.random() < YEARS_ONLY
    if not years_only and not any(map(is_name, opening)):
        return {}
    changes = {} if years_only else {word: _other(word, names, random) for word in filter(is_name, words)}
    if years_only or random.random() < NUMBERS_DIFFER:
        shift = random.integers(1, MOST_YEARS_APART)
        changes |= {w: str(int(w) + (-shift if is_year(w) else shift)) for w in words if w.isascii() and w.isdigit()}
    return changes


def _other(name: str, names: list[str], random: np.random.Generator) -> str:
    drawn = random.integers(len(names))
    return names[drawn - 1 if names[drawn] == name else drawn]


def _fewer(sentences: Sequence[Span], random: np.random.Generator) -> list[Span]:
    return [span for index, span in enumerate(sentences) if index == 0 or random.random() < 0.5]


def _brief(document: Document, sentences: Sequence[Span], changes: dict[str, str], topic: str, story: str) -> Document:
    """These sentences, a line each, with words replaced. Its events are those of `story`."""

    def rewritten(start: int, end: int) -> str:
        return _WORD.sub(lambda word: changes.get(word[0], word[0]), document.text[start:end])

    lines, mentions = [rewritten(*span) for span in sentences], []
    starts = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))
    for (low, high), offset, line in zip(sentences, starts, lines, strict=True):
        for mention in document.mentions or ():
            if low <= mention.start and mention.end <= high:
                start, end = (offset + min(len(line), len(rewritten(low, at))) for at in (mention.start, mention.end))
                if start < end:
                    mentions.append(replace(mention, start=start, end=end, cluster=f"{story} {mention.cluster}"))
    spans = tuple((start, start + len(line)) for start, line in zip(starts, lines, strict=True))
    return Document(story, "\n".join(lines), mentions=tuple(mentions), sentences=spans, topic=topic)
