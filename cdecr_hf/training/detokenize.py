"""The corpora's space-joined tokens as people write them, so that a model learns from both."""

from dataclasses import replace

import numpy as np

from cdecr_hf.documents import Document, Span
from cdecr_hf.language.spacing import SURPLUS_SPACES


def detokenize(document: Document) -> Document:
    """The document without the spaces that a tokeniser put in, with every offset moved to match."""
    text = document.text
    keep = np.ones(len(text), bool)
    for pattern in SURPLUS_SPACES:
        for match in pattern.finditer(text):
            for start, end in match.regs[1:]:
                keep[start:end] = False
    for mention in document.mentions or ():
        keep[[mention.start, mention.end - 1]] = True
    moved = np.concatenate([[0], np.cumsum(keep)]).tolist()
    text = text.replace("``", '""').replace("''", '""')

    def move(spans: tuple[Span, ...] | None) -> tuple[Span, ...] | None:
        return spans and tuple((moved[start], moved[end]) for start, end in spans if moved[start] < moved[end])

    return replace(
        document,
        text="".join(character for character, kept in zip(text, keep.tolist(), strict=True) if kept),
        mentions=document.mentions
        and tuple(replace(m, start=moved[m.start], end=moved[m.end]) for m in document.mentions),
        sentences=move(document.sentences),
        annotated=move(document.annotated),
    )
