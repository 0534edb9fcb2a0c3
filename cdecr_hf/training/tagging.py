"""What the detector learns from: windows with a tag and a weight for each token."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdecr_hf.documents import Document, Span
from cdecr_hf.models.tags import OUTSIDE, UNKNOWN, tags_of
from cdecr_hf.models.windows import Window, Windower
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.data import Corpus

# Marks at most this many characters apart may be one phrase that a detector split.
ADJACENT = 1


def tagged_windows(
    corpora: Sequence[Corpus], resolver: Resolver, rejection_weight: float
) -> dict[Window, tuple[np.ndarray, np.ndarray]]:
    """Tags from the documents with `annotated` ranges, and from those whose marks were checked as events or not.

    If no document is annotated, the detector came with the checkpoint that training started from, and its own
    findings keep it working while the encoder under it changes.
    """
    documents = [document for corpus in corpora for document in corpus.documents]
    annotated = [document for document in documents if document.annotated]
    checked = [_only_marks(d) for corpus in corpora if _is_checked(corpus) for d in corpus.documents if not d.annotated]
    if not annotated:
        raw = [replace(d, id=str(n), mentions=None, annotated=d.sentences) for n, d in enumerate(documents)]
        annotated = resolver.detect(raw, progress=False)
    windower, tagged = Windower(resolver.tokenizer, resolver.config), {}
    for group, outside_weight in ((annotated, 1.0), (checked, rejection_weight)):
        for document in group:
            for tile in windower.tiles(document) if document.mentions or document.annotated else ():
                if (tags := np.array(tags_of(tile, document))).max() != UNKNOWN:
                    tagged[tile.window] = tags, np.where(tags == OUTSIDE, outside_weight, 1)
    return tagged


def _is_checked(corpus: Corpus) -> bool:
    return any("event" in mention.extra for document in corpus.documents for mention in document.mentions or ())


def _only_marks(document: Document) -> Document:
    """The document, annotated on its marks alone, and without the sentences after the last."""
    marks = document.mentions or ()
    spans: list[Span] = [(mark.start, mark.end) for mark in marks]
    starts, ends = {start for start, _ in spans}, {end for _, end in spans}
    alone = tuple((a, b) for a, b in spans if a - ADJACENT not in ends and b + ADJACENT not in starts)
    sentences = tuple(span for span in document.sentences or () if span[0] < max(ends, default=0))
    return replace(document, annotated=alone, sentences=sentences)
