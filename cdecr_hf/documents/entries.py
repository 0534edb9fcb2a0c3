"""Entries: what a source yields for each record, before it is checked."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TextIO

from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.values import MAX_RECORD, TOO_LONG, is_missing


class Entry(NamedTuple):
    """`parse(raw)` gives the record. It is put off so that one bad record need not end its file.

    `id`, made from the name of `file`, serves if the record has none. Without columns, it has the format's names.
    """

    place: str
    raw: Any
    parse: Callable[[Any], Any] = lambda raw: raw
    has_columns: bool = True
    id: str | None = None
    file: str | None = None


class Source(NamedTuple):
    """One input. `entries()` may be called more than once if it is `repeatable`."""

    entries: Callable[[], Iterator[Entry]]
    repeatable: bool


def decoded(source: str) -> str:
    """`source`, unless it shows that its file was read in the wrong encoding. Files are read with surrogateescape."""
    fix = "name the file's encoding with --encoding, such as cp1252 or utf-16"
    try:
        if not source.isascii():
            source.encode()
    except UnicodeEncodeError as error:
        byte = ord(source[error.start]) & 0xFF
        raise InputError(f"byte 0x{byte:02x} is not UTF-8 (or the encoding given); {fix}") from None
    if "\0" in source:
        raise InputError(f"a NUL byte, which no text has; remove it, or {fix}")
    return source


def numbered_lines(file: TextIO, name: str, first: int = 1) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), first):
        if len(line) > MAX_RECORD:
            raise InputError(f"{name}, line {number}: {TOO_LONG}")
        yield number, line


def table_record(columns: Columns, row: Mapping[str, Any]) -> dict[str, Any]:
    """A row without its nulls, but for that of a text that is missing."""
    record = _without_nulls(row)
    return record if columns.has("text", record) else record | dict.fromkeys(filter(columns.is_text, row))


def _without_nulls(row: Mapping[str, Any]) -> dict[str, Any]:
    """A table gives every row, and every mention, all the fields that any has: there, null means absent."""
    record = {name: value for name, value in row.items() if not is_missing(value)}
    for name in ("mentions", "title_mentions"):
        if isinstance(mentions := record.get(name), list):
            record[name] = [_without_nulls(item) if isinstance(item, dict) else item for item in mentions]
    return record
