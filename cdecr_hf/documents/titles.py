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

    `title` stays as it is.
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


def _moved(mention: Mention, shift: int) -> Mention:
    return replace(mention, start=mention.start + shift, end=mention.end + shift)


def _shifted(spans: tuple[Span, ...], shift: int) -> tuple[Span, ...]:
    return tuple((start + shift, end + shift) for start, end in spans)
