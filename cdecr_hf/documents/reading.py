"""Checked documents from whatever users have."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, TypedDict, Unpack

from cdecr_hf.documents.atomic import atomic_path, check_writable, same_file
from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.dates import check_date_format
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.entries import Entry, without_nulls
from cdecr_hf.documents.errors import InputError, located, shown
from cdecr_hf.documents.files import file_entries
from cdecr_hf.documents.records import from_record, title_mentions_of, to_record

log = logging.getLogger(__name__)


class ReadOptions(TypedDict, total=False):
    """The options that files and Python values share; docs/formats.md describes them."""

    text_column: str | None
    id_column: str | None
    date_column: str | None
    title_column: str | None
    date_format: str | None
    skip_bad: str | Path | None


def read_documents(
    *paths: str | Path, encoding: str = "utf-8", input_format: str | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Document]:
    """Stream the checked documents of files and folders; "-" is standard input."""
    checker = _Checker(**options)
    if checker.skip_bad is not None and any(same_file(checker.skip_bad, path) for path in paths):
        raise InputError(f"{checker.skip_bad} is an input; --skip-bad names a new file, for the refused records")
    sources = [file_entries(path, checker.columns, encoding, input_format) for path in paths]
    return _Checked(checker.documents(chain.from_iterable(sources)))


def as_documents(items: Any, **options: Unpack[ReadOptions]) -> Iterator[Document]:
    """Stream checked documents from strings, dicts or `Document`s (or one of them), a `Dataset` or a `DataFrame`."""
    if isinstance(items, _Checked):
        return items
    return _Checked(_Checker(**options).documents(_python_entries(items)))


def _python_entries(items: Any) -> Iterator[Entry]:
    if hasattr(items, "with_format"):
        if isinstance(items, Mapping):
            raise InputError(f"choose one split of the dataset: {', '.join(map(shown, items))}")
        return (Entry(f"row {n}", row, without_nulls) for n, row in enumerate(items.with_format(None)))
    if hasattr(items, "itertuples"):
        return (Entry(f"row {n}", row, without_nulls) for n, row in enumerate(items.to_dict("records")))
    if isinstance(items, PurePath):
        raise InputError(f"{items} is a path; pass read_documents(path) for the documents in it")
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        items = [items]
    return (Entry(f"item {n}", item) for n, item in enumerate(items))


class _Checked(Iterator[Document]):
    """Marks a stream whose documents need no second check."""

    def __init__(self, documents: Iterator[Document]) -> None:
        self._documents = documents

    def __next__(self) -> Document:
        return next(self._documents)


class _Checker:
    """Turns the entries of one run into documents with distinct ids."""

    def __init__(
        self,
        text_column: str | None = None,
        id_column: str | None = None,
        date_column: str | None = None,
        title_column: str | None = None,
        date_format: str | None = None,
        skip_bad: str | Path | None = None,
    ) -> None:
        if date_format is not None:
            check_date_format(date_format)
        if skip_bad is not None:
            check_writable(skip_bad)
        self.columns = Columns(text=text_column, id=id_column, date=date_column, title=title_column)
        self.date_format, self.skip_bad = date_format, skip_bad
        self.places: dict[str, str] = {}
        self.occurrences: Counter[str] = Counter()

    def documents(self, entries: Iterable[Entry]) -> Iterator[Document]:
        refused, first = 0, ""
        with ExitStack() as stack:
            if self.skip_bad is not None:
                scratch = stack.enter_context(atomic_path(self.skip_bad))
                bad = stack.enter_context(scratch.open("w", encoding="utf-8"))
            for entry in entries:
                try:
                    document = self._document(entry)
                except InputError as error:
                    if self.skip_bad is None:
                        raise InputError(f"{entry.place}: {error}") from None
                    refused, first = refused + 1, first or f"{entry.place}: {error}"
                    raw = entry.raw if isinstance(entry.raw, str) else repr(entry.raw)
                    bad.write(json.dumps({"place": entry.place, "error": str(error), "record": raw}) + "\n")
                else:
                    yield document
        if refused and not self.places:
            raise InputError(f"every record was refused (see {self.skip_bad}); the first: {first}")
        if refused:
            log.warning("Records skipped: %d (see %s); the first: %s", refused, self.skip_bad, first)
        self.columns.check_chosen_were_found()

    def _document(self, entry: Entry) -> Document:
        record = self._record(entry.parse(entry.raw))
        document = from_record(record, date_format=self.date_format, occurrences=self.occurrences)
        marked = document.extra.get("title_mentions")
        if isinstance(marked, list) and any(isinstance(item, dict) and "start" in item for item in marked):
            with located('"title_mentions"'):  # They are meant as the format's, so say what is wrong with them.
                title_mentions_of(document, marked)
        if document.id in self.places:
            raise InputError(f"the document id {shown(document.id)} is repeated; {self.places[document.id]} has it too")
        self.places[document.id] = entry.place
        return document

    def _record(self, item: Any) -> Mapping[str, Any]:
        if isinstance(item, Mapping):
            return self.columns.rename(item)
        if isinstance(item, str):
            return {"text": item}
        if not isinstance(item, Document):
            raise InputError(f'a document must be a string or an object with "text", not {shown(item)}')
        try:
            return to_record(item)
        except (TypeError, AttributeError) as error:
            raise InputError(f"a field of the Document has the wrong type ({error})") from None
