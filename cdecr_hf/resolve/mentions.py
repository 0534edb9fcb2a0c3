"""A document's mentions on their way into the model, and out of it."""

from collections.abc import Sequence
from dataclasses import replace

from cdecr_hf.documents import Document, Mention


def as_read(document: Document, summaries: bool) -> Document:
    """The document as the model takes it: mentions in the order of their spans, with or without summaries."""
    if not document.mentions:
        return document
    mentions = sorted(document.mentions, key=lambda m: (m.start, m.end))
    kept = (m if summaries or not m.summary else replace(m, summary=None) for m in mentions)
    return replace(document, mentions=tuple(kept))


def with_mentions(document: Document, spans: Sequence[Sequence[int]]) -> Document:
    """The document with detected mentions at `spans`."""
    mentions = (Mention(f"{document.id}-{n}", start, end) for n, (start, end) in enumerate(spans))
    return replace(document, mentions=tuple(mentions))


def with_events(
    document: Document, spans: Sequence[Sequence[int]], clusters: Sequence[str], confidences: Sequence[float]
) -> Document:
    """The document with a cluster and a confidence on the mention at each span; its own mentions keep their order."""
    if document.mentions is None:
        document = with_mentions(document, spans)
    position = {(start, end): n for n, (start, end) in enumerate(spans)}
    rows = ((mention, position[mention.start, mention.end]) for mention in document.mentions or ())
    return replace(
        document, mentions=tuple(replace(m, cluster=clusters[n], confidence=confidences[n]) for m, n in rows)
    )
