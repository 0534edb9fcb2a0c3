"""Objects that a news service wraps around its records, such as {"status": "ok", "articles": [...]}."""

from collections.abc import Mapping
from typing import Any

from cdecr_hf.documents.columns import Columns, is_prose, leaves
from cdecr_hf.documents.errors import InputError, shown

_USUAL_NAMES = frozenset({"articles", "items", "entries", "results", "documents", "docs", "posts"})


def record_lists(record: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The lists in an object that may be lists of records, by their dotted paths."""
    return {
        path: value
        for path, value in leaves(record)
        if isinstance(value, list)
        and not path.endswith("mentions")
        and (_has_usual_name(path) or (value and isinstance(value[0], Mapping)))
    }


def wrapped_records(item: Any, columns: Columns) -> list[Any] | None:
    """The one list of records in an object that is no document itself."""
    if not isinstance(item, Mapping) or columns.has("text", item):
        return None
    lists = record_lists(item)
    # A feed has an id, a title and prose, but so has an article with a list of comments.
    if columns.has("id", item) or columns.has("title", item) or any(is_prose(value) for _, value in leaves(item)):
        lists = {path: records for path, records in lists.items() if records and _has_usual_name(path)}
    if len(lists) > 1:
        lists = {path: records for path, records in lists.items() if any(_is_document(r, columns) for r in records)}
    if len(lists) > 1:
        raise InputError(f"the records could be in any of {', '.join(map(shown, lists))}; save one list by itself")
    return next(iter(lists.values()), None)


def _has_usual_name(path: str) -> bool:
    return path.rpartition(".")[2] in _USUAL_NAMES


def _is_document(item: Any, columns: Columns) -> bool:
    return isinstance(item, Mapping) and (columns.has("text", item) or columns.has("title", item))
