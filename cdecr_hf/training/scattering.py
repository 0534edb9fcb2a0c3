"""Sentences moved into other articles.

In the corpora an event is nearly always told in an article about it. In the world it is also background to other
stories, and a linker that has never seen this links nothing unless the articles are alike.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from cdecr_hf.documents import Document, Span, sentence_spans, sentences_of

MOST_HOST_SENTENCES = 16


def scatter(documents: Sequence[Document], random: np.random.Generator) -> list[Document]:
    """A document for each sentence that has mentions: that sentence amid a stretch of a random article.

    The mentions keep their order, their labels and their summaries.
    """
    sentences, scattered = [sentence_spans(document) for document in documents], []
    for document, own in zip(documents, sentences, strict=True):
        placed = [(sentences_of(own, m.start, m.end), m) for m in document.mentions or ()]
        for (start, end), group in groupby(placed, key=lambda item: item[0]):
            host = int(random.integers(len(documents)))
            before, after = _stretch(documents[host].text, sentences[host], random)
            text, shift = f"{before}\n{document.text[start:end]}\n{after}", len(before) + 1 - start
            mentions = tuple(replace(m, start=m.start + shift, end=m.end + shift) for _, m in group)
            span = start + shift, end + shift
            scattered.append(Document(f"{document.id} {start}", text, mentions=mentions, sentences=(span,)))
    return scattered


def _stretch(text: str, sentences: Sequence[Span], random: np.random.Generator) -> tuple[str, str]:
    """The opening sentences of a text, cut in two."""
    starts = [0, *(end for _, end in sentences[: int(random.integers(2, MOST_HOST_SENTENCES + 1))])]
    cut = starts[random.integers(len(starts))]
    return text[:cut], text[cut : starts[-1]]
