"""Sentence boundaries."""

from sentencex import get_sentence_boundaries

from cdecr_hf.documents.document import Document, Span


def sentence_spans(document: Document) -> tuple[Span, ...]:
    """The document's own sentences, or else those found in its text: in order, without the space around them."""
    if document.sentences is not None:
        return document.sentences
    found = get_sentence_boundaries("en", document.text)
    return tuple((s["start_index"], s["start_index"] + len(s["text"].rstrip())) for s in found if s["text"].strip())
