"""Checks of the kinds of field that documents and mentions have."""

from collections.abc import Container, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

from cdecr_hf.documents.document import Span
from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.values import is_missing, json_value, unicode_text


def string(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {shown(value)}")
    return unicode_text(value, name)


def label(value: Any, name: str) -> str | None:
    """An id or other short string, which may be given as a number. An empty one is absent."""
    if isinstance(value, str):
        return unicode_text(value, name) or None
    value = json_value(value)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{name} must be a string or a number, not {shown(value)}")
    return str(value).removesuffix(".0")


def integer(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    # A table's column of integers turns to floats once it has a gap.
    if not isinstance(value, bool) and (isinstance(value, Integral) or (isinstance(value, float) and value % 1 == 0)):
        return int(value)
    raise InputError(f"{name} is missing" if is_missing(value) else f"{name} must be an integer, not {shown(value)}")


def sequence(value: Any, name: str) -> Sequence[Any] | None:
    if is_missing(value):
        return None
    items = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(items, list | tuple):
        raise InputError(f"{name} must be a list, not {shown(value)}")
    return items


def span_fault(start: int, end: int, length: int, whole: str = "text") -> str | None:
    """What is wrong with a span of something `length` characters long, as the end of a sentence."""
    if start < 0:
        return f"starts at {start}, before the {whole}"
    if end <= start:
        return f"is empty: it starts at {start} and ends at {end} (the end is exclusive)"
    if end > length:
        return f"ends at {end}, but the {whole} has {length} characters"
    return None


def spans(value: Any, name: str, length: int) -> tuple[Span, ...] | None:
    """Ranges of the text, in order and apart."""
    if (pairs := sequence(value, name)) is None:
        return None
    found: list[Span] = []
    for n, pair in enumerate(pairs):
        place = f"{name}[{n}]"
        if not isinstance(pair, list | tuple):
            pair = json_value(pair)
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"{place} must be a pair of offsets, [start, end], not {shown(pair)}")
        start, end = integer(pair[0], place), integer(pair[1], place)
        if fault := span_fault(start, end, length):
            raise InputError(f"{place} {fault}")
        if found and start < found[-1][1]:
            raise InputError(f"{place} starts at {start}, before the range before it ends at {found[-1][1]}")
        found.append((start, end))
    return tuple(found)


def unknown_fields(record: Mapping[str, Any], known: Set[str]) -> dict[str, Any]:
    extra = {}
    for name in record:
        if name not in known:
            try:
                extra[string(name, "its name")] = json_value(record[name])
            except InputError as error:
                raise InputError(f"field {shown(name)}: {error}") from None
    return extra


def with_unknown_fields(record: dict[str, Any], extra: Mapping[str, Any], known: Set[str]) -> dict[str, Any]:
    if not known.isdisjoint(extra):
        raise InputError(f"`extra` holds {shown(min(known & extra.keys()))}, which is a field of the format")
    record.update(without_fields(extra, record))
    return record


def shared_string(value: Any, name: str) -> str | None:
    """The value of a field whose name users' data has for its own ends too; None if it cannot be the format's."""
    return unicode_text(value, name) if isinstance(value, str) and value else None


def without_fields(extra: Mapping[str, Any], fields: Container[str]) -> dict[str, Any]:
    """`extra`, in which the values named as one of `fields` have given way. Empty ones are left out."""
    return {
        name_aside(name, extra) if name in fields else name: value
        for name, value in extra.items()
        if name not in fields or value not in (None, "", [])
    }


def name_aside(name: str, taken: Container[str]) -> str:
    """The name under which a user's field is kept once it has had to give way: `source_NAME`."""
    name = f"source_{name}"
    return name_aside(name, taken) if name in taken else name
