"""Documents as a table with one row a mention."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cdecr_hf.documents.document import Document, Mention, Span
from cdecr_hf.documents.prose import prose
from cdecr_hf.documents.sentences import sentence_spans, sentences_of

MENTION_COLUMNS = {
    "cluster": "string",
    "mention": "string",
    "confidence": "float64",
    "document_id": "string",
    "mention_id": "string",
    "start": "int64",
    "end": "int64",
    "date": "string",
    "title": "string",
    "sentence": "string",
    "summary": "string",
    "story": "string",
    "label": "string",
    "source": "string",
    "url": "string",
    "duplicate_of": "string",
    "field": "string",
}
# Without a bound, a text with no sentence ends would be repeated whole for each of its mentions.
_CONTEXT = 500


def mention_rows(documents: Iterable[Document], labels: Mapping[str, str] | None = None) -> Iterator[tuple[Any, ...]]:
    """The cells of `MENTION_COLUMNS`. An event that `labels` lacks is labelled by its mention's description."""
    for document in documents:
        for field, text, mention, sentence in _mentions(document):
            yield (
                mention.cluster,
                text[mention.start : mention.end],
                mention.confidence,
                document.id,
                mention.id,
                mention.start,
                mention.end,
                document.date,
                document.title,
                sentence,
                mention.summary and mention.summary.text,
                document.story,
                (labels or {}).get(mention.cluster or "", mention.description),
                document.source,
                document.url,
                document.duplicate_of,
                field,
            )


def _mentions(document: Document) -> Iterator[tuple[str, str, Mention, str]]:
    """Each mention, with the name and text of the field that its offsets are into, and its sentence."""
    title = document.title or ""
    for mention in document.title_mentions:
        yield "title", title, mention, _sentence(title, ((0, len(title)),), mention)
    sentences = sentence_spans(document) if document.mentions else ()
    visible = prose(document.text)
    for mention in document.mentions or ():
        yield "text", document.text, mention, _sentence(visible, sentences, mention)


def _sentence(text: str, sentences: tuple[Span, ...], mention: Mention) -> str:
    start, end = sentences_of(sentences, mention.start, mention.end)
    return " ".join(text[max(start, mention.start - _CONTEXT) : min(end, mention.end + _CONTEXT)].split())
