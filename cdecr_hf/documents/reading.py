"""Checked documents from whatever users have."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, TypedDict, Unpack

from cdecr_hf.documents.columns import Columns, fallback_columns
from cdecr_hf.documents.dates import AmbiguousDateError, check_date_format, has_day_first
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.entries import Entry, Source, table_record
from cdecr_hf.documents.errors import InputError, located, shown
from cdecr_hf.documents.files import file_sources
from cdecr_hf.documents.outputs import REFUSED, check_output, output_path
from cdecr_hf.documents.records import from_record, title_mentions_from, to_record
from cdecr_hf.documents.wrappers import wrapped_records

log = logging.getLogger(__name__)

_NAMED = ("text", "id", "title", "source", "url", "date")
# Raises `InputError` for a document that the model or the store could not take.
Check = Callable[[Document], None]


class ReadOptions(TypedDict, total=False):
    """The options that files and Python values share; docs/formats.md describes them."""

    text_column: str | None
    id_column: str | None
    date_column: str | None
    title_column: str | None
    source_column: str | None
    url_column: str | None
    date_format: str | None
    skip_bad: str | Path | None


def read_documents(
    *paths: str | Path, encoding: str = "utf-8", input_format: str | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Document]:
    """Stream the checked documents of files and folders; "-" is standard input."""
    checker = _Checker(paths, **options)
    return _Checked(checker, file_sources(paths, checker.columns, encoding, input_format))


def as_documents(items: Any, *, check: Check | None = None, **options: Unpack[ReadOptions]) -> Iterator[Document]:
    """Stream checked documents from strings, dicts or `Document`s (or one of them), a `Dataset` or a `DataFrame`.

    A document for which `check` raises `InputError` is a refused record, also in a stream from `read_documents`.
    """
    if not isinstance(items, _Checked):
        checker = _Checker((), **options)
        items = _Checked(checker, [_python_source(items, checker.columns)])
    if check:
        items.checker.checks.append(check)
    return items


def _python_source(items: Any, columns: Columns) -> Source:
    if hasattr(items, "with_format") and isinstance(items, Mapping):
        raise InputError(f"choose one split of the dataset: {', '.join(map(shown, items))}")
    if hasattr(items, "with_format") or hasattr(items, "itertuples"):
        rows = items.with_format(None) if hasattr(items, "with_format") else items.to_dict("records")
        parse = partial(table_record, columns)
        return Source(lambda: (Entry(f"row {n}", row, parse) for n, row in enumerate(rows)), True)
    if isinstance(items, PurePath):
        raise InputError(f"{items} is a path; pass read_documents(path) for the documents in it")
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        items = [items]
    return Source(lambda: (Entry(f"item {n}", item) for n, item in enumerate(items)), isinstance(items, Sequence))


class _Checked(Iterator[Document]):
    """Marks a stream whose documents need no second check."""

    def __init__(self, checker: "_Checker", sources: Iterable[Source]) -> None:
        self.checker, self._documents = checker, checker.documents(sources)

    def __next__(self) -> Document:
        return next(self._documents)


class _Records:
    """The records of one source, under the format's names, and what their dates show of the order of day and month."""

    def __init__(self, source: Source, columns: Columns) -> None:
        self.source, self.columns = source, columns
        self._orders: set[bool | None] = set()
        self._may_look_ahead = source.repeatable

    def items(self) -> Iterator[tuple[Entry, Any]]:
        """Each entry with its parsed value, or its `InputError`. A wrapped list takes the place of its wrapper."""
        for entry in self.source.entries():
            try:
                item = entry.parse(entry.raw)
                inner = wrapped_records(item, self.columns) if entry.has_columns else None
            except InputError as error:
                item, inner = error, None
            if inner is None:
                yield entry, item
            else:
                yield from ((Entry(f"{entry.place}, item {n}", record), record) for n, record in enumerate(inner, 1))

    def record(self, entry: Entry, item: Any) -> Mapping[str, Any]:
        if isinstance(item, InputError):
            raise item
        if isinstance(item, Mapping):
            record = self.columns.rename(item) if entry.has_columns else item
            for name in ["date"] if "date" in record else fallback_columns("date", tuple(record)):
                self._orders.add(has_day_first(record[name]))
            return record
        if isinstance(item, str):
            return {"text": item}
        if not isinstance(item, Document):
            raise InputError(f'a document must be a string or an object with "text", not {shown(item)}')
        try:
            return to_record(item)
        except (TypeError, AttributeError) as error:
            raise InputError(f"a field of the Document has the wrong type ({error})") from None

    def day_first(self) -> bool | None:
        """The order that the source's dates agree on. Of a stream, only the dates so far are known."""
        if self._may_look_ahead:
            self._may_look_ahead = False
            with suppress(InputError):  # Faults are reported in their turn.
                for entry, item in self.items():
                    with suppress(InputError):
                        self.record(entry, item)
        orders = self._orders - {None}
        return orders.pop() if len(orders) == 1 else None


class _Checker:
    """Turns the sources of one run into documents with distinct ids."""

    def __init__(
        self,
        paths: Sequence[str | Path],
        text_column: str | None = None,
        id_column: str | None = None,
        date_column: str | None = None,
        title_column: str | None = None,
        source_column: str | None = None,
        url_column: str | None = None,
        date_format: str | None = None,
        skip_bad: str | Path | None = None,
    ) -> None:
        if date_format is not None:
            check_date_format(date_format)
        if skip_bad == "-":
            raise InputError("--skip-bad names a file, for the refused records; /dev/stderr shows them")
        check_output(skip_bad, REFUSED, paths)
        outlet = {"source": source_column or None, "url": url_column or None}
        self.columns = Columns(text=text_column, id=id_column, date=date_column, title=title_column, **outlet)
        self.date_format, self.skip_bad = date_format, skip_bad
        self.dated = False
        self.checks: list[Check] = []
        self.places: dict[str, str] = {}
        self.occurrences: Counter[str] = Counter()

    def documents(self, sources: Iterable[Source]) -> Iterator[Document]:
        refused, first = 0, ""
        with ExitStack() as stack:
            if self.skip_bad is not None:
                scratch = stack.enter_context(output_path(self.skip_bad))
                bad = stack.enter_context(scratch.open("w", encoding="utf-8"))
            for records in (_Records(source, self.columns) for source in sources):
                for entry, item in records.items():
                    try:
                        document = self._document(entry, records.record(entry, item), records.day_first)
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
        self._name_columns()

    def _name_columns(self) -> None:
        """Say which columns were read, unless all have the format's own names."""
        fields = [field for field in _NAMED if field in self.columns.used and (field != "date" or self.dated)]
        if any(self.columns.used[field] != field for field in fields):
            log.info("Columns read: %s", ", ".join(f"{shown(self.columns.used[field])} as {field}" for field in fields))

    def _document(self, entry: Entry, record: Mapping[str, Any], day_first: Callable[[], bool | None]) -> Document:
        file = entry.raw.file if isinstance(entry.raw, Document) else None
        if entry.id and record.get("id") is None:
            record, file = {**record, "id": entry.id}, entry.file
        read = partial(from_record, record, date_format=self.date_format, occurrences=self.occurrences)
        try:
            document = read()
        except AmbiguousDateError:
            document = read(day_first=day_first())
        if file:
            document = replace(document, file=file)
        marked = document.extra.get("title_mentions")
        if isinstance(marked, list) and any(isinstance(item, dict) and "start" in item for item in marked):
            with located('"title_mentions"'):  # They are meant as the format's, so say what is wrong with them.
                title_mentions_from(marked, document.id, document.title, document.mentions)
        if document.id in self.places:
            raise InputError(f"the document id {shown(document.id)} is repeated; {self.places[document.id]} has it too")
        for check in self.checks:
            check(document)
        self.places[document.id] = entry.place
        self.dated |= document.date is not None
        return document
