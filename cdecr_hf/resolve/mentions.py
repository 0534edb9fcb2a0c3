"""A document's mentions on their way into the model, and out of it.

The model reads a title as the first line of the text. So all `spans` here are offsets into the text of `as_read`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from cdecr_hf.documents import Document, Mention, with_title_in_text, without_story
from cdecr_hf.documents.titles import text_start
from cdecr_hf.stories.blocked import title_and_text

Spans = Sequence[Sequence[int]]


def unresolved(document: Document) -> Document:
    """The document without the story and descriptions that it came with, which would not fit its new events.

    Those of an earlier run are dropped. The input's own are kept, under names that start with `source_`.
    """

    def undescribed(mention: Mention) -> Mention:
        if mention.description is None:
            return mention
        own = {"source_description": mention.description} if mention.confidence is None else {}
        return replace(mention, description=None, extra={**mention.extra, **own})

    return replace(
        without_story(document),
        mentions=document.mentions and tuple(map(undescribed, document.mentions)),
        title_mentions=tuple(map(undescribed, document.title_mentions)),
    )


def as_read(document: Document, summaries: bool) -> Document:
    """The document as the model takes it: mentions in the order of their spans, with or without summaries."""
    if document.mentions is None:
        # Nothing is detected in a notice that stands in the place of an article.
        title, text = title_and_text(document)
        if not title and not text:
            return replace(document, mentions=())
        if not text:
            document = replace(document, text="", sentences=None)
    if _title_is_read(document):
        document = with_title_in_text(document)
    if not document.mentions:
        return document
    mentions = sorted(document.mentions, key=lambda m: (m.start, m.end))
    kept = (m if summaries or not m.summary else replace(m, summary=None) for m in mentions)
    return replace(document, mentions=tuple(kept))


def mentions_at(prefix: str, spans: Spans) -> tuple[Mention, ...]:
    """Numbered mentions at `spans`."""
    return tuple(Mention(f"{prefix}-{n}", start, end) for n, (start, end) in enumerate(spans))


def with_mentions(
    document: Document, spans: Spans, clusters: Sequence[str] = (), confidences: Sequence[float] = ()
) -> Document:
    """The document with detected mentions at `spans`, in its title and in its text; with their events, if known."""
    shift = text_start(document) if _title_is_read(document) else 0
    title_end = len(document.title or "") if shift else 0
    in_title: list[Mention] = []
    in_text: list[Mention] = []
    for (start, end), cluster, confidence in zip_longest(spans, clusters, confidences):
        if start < title_end:
            name = f"{document.id}-title-{len(in_title)}"
            in_title.append(Mention(name, start, min(end, title_end), cluster, confidence=confidence))
        else:
            name = f"{document.id}-{len(in_text)}"
            in_text.append(Mention(name, start - shift, end - shift, cluster, confidence=confidence))
    return replace(document, title_mentions=tuple(in_title), mentions=tuple(in_text))


def with_events(document: Document, spans: Spans, clusters: Sequence[str], confidences: Sequence[float]) -> Document:
    """The document with a cluster and a confidence on the mention at each span; its own mentions keep their order."""
    if document.mentions is None:
        return with_mentions(document, spans, clusters, confidences)
    # With its title's mentions first, a document's spans are in the order of `as_read`.
    title, text = document.title_mentions, document.mentions or ()
    order = [(part, m.start, m.end) for part, mentions in enumerate((title, text)) for m in mentions]
    row = {place: n for n, place in enumerate(sorted(order))}
    labelled = tuple(
        replace(mention, cluster=clusters[row[place]], confidence=confidences[row[place]])
        for mention, place in zip(title + text, order, strict=True)
    )
    return replace(document, title_mentions=labelled[: len(title)], mentions=labelled[len(title) :])


def _title_is_read(document: Document) -> bool:
    """Whether mentions are in the title, or are to be detected in one that the text, as read, does not start with."""
    if document.mentions is not None or not document.title:
        return bool(document.title_mentions)
    return not document.text.lstrip().startswith(document.title.strip()) or not title_and_text(document)[1]
