"""The check that writing a file destroys nothing: no part of a store, no file of another kind, nothing of an input."""

import csv
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cdecr_hf.documents.atomic import atomic_path, check_writable, is_stream, same_file
from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.conll import PREDICTED
from cdecr_hf.documents.decoding import opened
from cdecr_hf.documents.endings import DOCUMENT_ENDINGS, JSON_ENDINGS, TABLE_ENDINGS, ending_of, output_ending
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.json_files import json_entries
from cdecr_hf.documents.mention_table import MENTION_COLUMNS
from cdecr_hf.documents.wrappers import record_lists

_STORE_FILE, _STORE_LOCK, _STORE_INDEX = "events.sqlite", "writer.lock", "index"
# A table is known by its first columns, since later versions add others.
_FIRST_COLUMNS = 3
_HEAD = 1000
_PLACEHOLDER = re.compile(r"[\w ]{0,30}\r?\n?")


class Kind(NamedTuple):
    """What a command writes. `is_earlier(path)` says whether a file is an earlier output of this kind.

    `keeps(path)` says whether the output would hold all that this input holds, and so may take its place.
    """

    name: str
    is_earlier: Callable[[Path], bool]
    endings: tuple[str, ...] = ()
    keeps: Callable[[Path], bool] = lambda path: False


def table(columns: Iterable[str]) -> Kind:
    """The kind of file that `write_table` writes with these columns."""
    return Kind("such a table", partial(_has_columns, list(columns)), JSON_ENDINGS + TABLE_ENDINGS)


def check_output(
    path: str | Path | None, kind: Kind | None = None, inputs: Iterable[str | Path] = (), store: str | None = None
) -> None:
    """Refuse, before any work, an output that could not be written, or whose writing would lose something.

    The default kind is documents. `store` is the folder of a store that may not exist yet.
    """
    if path is None or path == "-":
        return
    kind = kind or DOCUMENTS
    _check_not_in_store(path, store)
    check_writable(path)
    if kind.endings:
        output_ending(path, kind.endings)
    if is_stream(path) or not Path(path).exists():
        return
    if any(same_file(path, source) for source in inputs):
        if not _holds(kind.keeps, path):
            raise lossy_replacement(path)
    elif not (_holds(_is_placeholder, path) or _holds(kind.is_earlier, path)):
        if ".conll" in kind.endings and _holds(_is_own_conll, path):
            raise InputError(
                f'{path} may hold gold labels: it lacks the line "{PREDICTED}", as the outputs of earlier '
                "releases do too; name another file, or delete it first"
            )
        raise InputError(f"{path} exists, and does not hold {kind.name}; name another file, or delete it first")


def check_gold_is_kept(path: str | Path | None, ids: Container[str]) -> None:
    """After `check_output`: refuse to write summaries of the documents `ids` over the gold labels of others.

    A file that has such summaries already is an earlier output.
    """
    if not path or path == "-" or is_stream(path) or output_ending(path) not in JSON_ENDINGS:
        return
    with_gold = []
    with suppress(InputError):  # There is no file, or only a placeholder.
        with_gold = [record for record in _records(Path(path)) if not _has_no_gold(record)]
    is_earlier = any("summary_model" in mention for record in with_gold for mention in _mentions(record))
    if not is_earlier and any("id" in record and str(record["id"]) not in ids for record in with_gold):
        raise InputError(f"{path} holds the gold labels of other documents; name another file, or delete it first")


def lossy_replacement(path: str | Path) -> InputError:
    return InputError(
        f"{path} is an input, and replacing it could lose articles, gold labels or refused records; name another file"
    )


def output_path(path: str | Path) -> AbstractContextManager[Path]:
    """`atomic_path` for a file that the user named: a part of a store is refused."""
    _check_not_in_store(path)
    return atomic_path(path)


def _check_not_in_store(path: str | Path, store: str | None = None) -> None:
    target = Path(os.path.realpath(path))
    for part in (target, *target.parents):
        name = part.name.lower()
        reserved = name.startswith(_STORE_FILE) or name in (_STORE_LOCK, _STORE_INDEX)
        if reserved and ((part.parent / _STORE_FILE).exists() or (store and same_file(store, part.parent))):
            raise InputError(f"{path} is a part of the event store itself; name another file")


def _holds(test: Callable[[Path], bool], path: str | Path) -> bool:
    with suppress(InputError, csv.Error):
        return test(Path(path))
    return False


def _head(path: Path) -> str:
    with opened(path) as file:
        return file.read(_HEAD)


def _is_placeholder(path: Path) -> bool:
    """Whether the file is empty, or holds a word or two such as "pending" under an ending that no article has."""
    if not path.stat().st_size:
        return True
    return ending_of(path) in (*DOCUMENT_ENDINGS, ".html") and bool(_PLACEHOLDER.fullmatch(_head(path)))


def _records(path: Path) -> Iterator[Any]:
    with opened(path) as file:
        yield from (entry.parse(entry.raw) for entry in json_entries(file, path.name))


def _starts_with_fields(names: list[str], path: Path) -> bool:
    return all(isinstance(first, dict) and first.keys() >= {*names} for first in islice(_records(path), 1))


def _has_columns(columns: list[str], path: Path) -> bool:
    ending, first = output_ending(path), columns[:_FIRST_COLUMNS]
    if ending in JSON_ENDINGS:
        return _starts_with_fields(first, path)
    if ending == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        with suppress(pa.ArrowException):
            return pq.read_schema(path).names[: len(first)] == first
        return False
    header = next(csv.reader(_head(path).splitlines(), delimiter="\t" if ending == ".tsv" else ","), [])
    return header[: len(first)] == first


def _is_own_conll(path: Path) -> bool:
    return _head(path).startswith("#begin document (cdecr)")


def _is_earlier(is_written: Callable[[Any], bool], path: Path) -> bool:
    ending = output_ending(path)
    if ending in TABLE_ENDINGS:
        return _has_columns(list(MENTION_COLUMNS), path)
    if ending == ".conll":
        with opened(path) as file:
            return _is_own_conll(path) and any(line.strip() == PREDICTED for line in file)
    return all(map(is_written, _records(path)))


def _keeps(is_kept: Callable[[Any], bool], path: Path) -> bool:
    """Only JSON keeps whole documents, and it does not keep an object that is wrapped around them."""
    columns = Columns()
    return output_ending(path) in JSON_ENDINGS and all(
        is_kept(record) and not (isinstance(record, dict) and not columns.has("text", record) and record_lists(record))
        for record in _records(path)
    )


def _mentions(record: Any) -> list[dict[str, Any]]:
    fields = record.items() if isinstance(record, dict) else ()
    lists = [value for name, value in fields if name.lower().endswith("mentions") and isinstance(value, list)]
    return [mention for mentions in lists for mention in mentions if isinstance(mention, dict)]


def _is_predicted(mention: dict[str, Any]) -> bool:
    """Only a confidence tells a prediction from a gold label, which may have a description too."""
    return "cluster" in mention and mention.get("confidence") is not None


def _has_no_gold(record: Any) -> bool:
    return all(mention.get("cluster") is None or _is_predicted(mention) for mention in _mentions(record))


def _is_marked(record: Any) -> bool:
    """Whether this is a document with its mentions, as `to_record` writes one."""
    return (
        isinstance(record, dict)
        and record.keys() >= {"id", "text", "mentions"}
        and isinstance(record["mentions"], list)
        and all(isinstance(mention, dict) and mention.keys() >= {"id", "text"} for mention in record["mentions"])
    )


def _is_resolved(record: Any) -> bool:
    return _is_marked(record) and all(map(_is_predicted, record["mentions"]))


def _is_report(path: Path) -> bool:
    head = _head(path)
    return head.startswith("<!doctype html>") and "default-src 'none'" in head


DOCUMENTS = Kind(
    "written documents", partial(_is_earlier, _is_marked), DOCUMENT_ENDINGS, partial(_keeps, lambda record: True)
)
RESOLVED = Kind(
    "resolved documents", partial(_is_earlier, _is_resolved), DOCUMENT_ENDINGS, partial(_keeps, _has_no_gold)
)
REPORT = Kind("a report", _is_report)
REFUSED = Kind("the refused records of --skip-bad", partial(_starts_with_fields, ["place", "error", "record"]))
CHANGES = Kind("a list of changes", partial(_starts_with_fields, ["change"]))
