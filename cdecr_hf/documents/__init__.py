"""The document format: its types, its checks, and the files that hold it."""

from cdecr_hf.documents.atomic import atomic_path, check_writable
from cdecr_hf.documents.document import Document, Mention, Span, Summary
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.outputs import check_output
from cdecr_hf.documents.reading import ReadOptions, as_documents, read_documents
from cdecr_hf.documents.records import from_record, to_record, without_story
from cdecr_hf.documents.sentences import sentence_spans, sentences_of
from cdecr_hf.documents.titles import with_title_in_text
from cdecr_hf.documents.writing import write_documents

__all__ = [
    "Document",
    "InputError",
    "Mention",
    "ReadOptions",
    "Span",
    "Summary",
    "as_documents",
    "atomic_path",
    "check_output",
    "check_writable",
    "from_record",
    "read_documents",
    "sentence_spans",
    "sentences_of",
    "to_record",
    "with_title_in_text",
    "without_story",
    "write_documents",
]
