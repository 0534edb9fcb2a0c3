"""A title as the first line of its text, so that code need handle only one text and one list of mentions."""

from dataclasses import replace

from cdecr_hf.documents.document import Document, Mention, Span

# The blank line keeps a long title from being taken for a wrapped line of the first sentence.
_AFTER_TITLE = "\n\n"


def text_start(document: Document) -> int:
    """The offset at which `with_title_in_text` puts the document's own text."""
    return len(document.title) + len(_AFTER_TITLE) if document.title else 0


def with_title_in_text(document: Document) -> Document:
    """The document with its title before its text, and all mentions in `mentions`, the title's first.

    `title` stays as it is, for `with_title_apart` to undo this.
    """
    if not document.title:
        return document
    shift = text_start(document)
    mentions = document.mentions and tuple(_moved(mention, shift) for mention in document.mentions)
    return replace(
        document,
        text=document.title + _AFTER_TITLE + document.text,
        mentions=document.title_mentions + (mentions or ()) if document.title_mentions else mentions,
        title_mentions=(),
        sentences=document.sentences and ((0, len(document.title)), *_shifted(document.sentences, shift)),
        annotated=document.annotated and _shifted(document.annotated, shift),
    )


def with_title_apart(document: Document) -> Document:
    """The inverse of `with_title_in_text`. A mention that runs on past the title's end is cut there."""
    if not document.title:
        return document
    shift, title_end = text_start(document), len(document.title)
    mentions = document.mentions
    return replace(
        document,
        text=document.text[shift:],
        mentions=mentions and tuple(_moved(mention, -shift) for mention in mentions if mention.start >= shift),
        title_mentions=tuple(replace(m, end=min(m.end, title_end)) for m in mentions or () if m.start < title_end),
        sentences=document.sentences and _shifted(document.sentences, -shift),
        annotated=document.annotated and _shifted(document.annotated, -shift),
    )


def _moved(mention: Mention, shift: int) -> Mention:
    return replace(mention, start=mention.start + shift, end=mention.end + shift)


def _shifted(spans: tuple[Span, ...], shift: int) -> tuple[Span, ...]:
    """The spans, less those that the shift puts before the text."""
    return tuple((start + shift, end + shift) for start, end in spans if start + shift >= 0)
