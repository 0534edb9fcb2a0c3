"""Documents, their mentions and their vectors, into the database and out of it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from sqlite3 import Connection, DatabaseError, OperationalError
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cdecr_hf.documents import (
    Document,
    Mention,
    Span,
    from_record,
    sentence_spans,
    to_record,
    with_title_in_text,
    without_story,
)
from cdecr_hf.documents.digest import digest
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.values import dump_json
from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.mentions import as_read, with_events
from cdecr_hf.resolve.store.database import LIST, ROW_BITS, listed
from cdecr_hf.resolve.store.ledger import EVENTS, STORIES

if TYPE_CHECKING:
    from cdecr_hf.linking.table import MentionTable
    from cdecr_hf.resolve.resolver import Resolver


class Encoded(NamedTuple):
    """A document that is ready to be stored. The arrays have a row for each mention, in the order of `spans_of`."""

    document: Document
    is_detected: bool
    summaries: bool
    vectors: np.ndarray
    events: np.ndarray
    confidence: np.ndarray


class Origin(NamedTuple):
    """A stored document's id, its story's, and that of the document that it is a copy of."""

    id: str
    story: str
    duplicate_of: str | None


def ticket_of(document: Document) -> int:
    """A number that looks random, and comes from the document's content alone."""
    content = json.dumps([document.title, document.text, document.date, spans_of(document)])
    return int.from_bytes(digest(content, size=7))


def file_digest(document: Document) -> int:
    """The same for any two files that have one name and one text."""
    return int.from_bytes(digest(json.dumps([PurePosixPath(document.file or "").name, document.text]), size=7))


def in_row_order(document: Document) -> tuple[Mention, ...]:
    """A document's mentions as the model reads it, which is the order of their rows."""
    return as_read(document, True).mentions or ()


def spans_of(document: Document) -> list[Span]:
    return [(mention.start, mention.end) for mention in in_row_order(document)]


def number_of(db: Connection, document_id: str) -> int | None:
    row = db.execute("SELECT number FROM documents WHERE id = ?", (document_id,)).fetchone()
    return row and row[0]


def mention_range(document: int) -> tuple[int, int]:
    """The least and the greatest number that a document's mentions can have."""
    return document << ROW_BITS, ((document + 1) << ROW_BITS) - 1


def insert(db: Connection, item: Encoded) -> int:
    """Store a document with its mentions and vectors. Returns its number.

    An earlier version loses its id, and is for the caller to delete before it commits.
    """
    document = item.document
    db.execute("UPDATE documents SET id = NULL WHERE id = ?", (document.id,))
    bare = replace(document, mentions=_bare(document.mentions or ()), title_mentions=_bare(document.title_mentions))
    record, day, ticket = dump_json(to_record(bare)), day_of(document), ticket_of(document)
    row = document.id, day, item.summaries, listed(sentence_spans(document)), record
    number = db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    assert number
    if document.file:
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (number, os.fsencode(document.file), file_digest(document)))
    rows = enumerate(zip(item.events.tolist(), item.confidence.tolist(), strict=True), number << ROW_BITS)
    db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", ((n, *row, day, ticket) for n, row in rows))
    put_vectors(db, number, item.vectors)
    return number


def mentions_of(db: Connection, document: int) -> list[tuple[int, int, float]]:
    """The number, the event and the confidence of each of a document's mentions, in order."""
    query = "SELECT number, event, confidence FROM mentions WHERE number BETWEEN ? AND ? ORDER BY number"
    return db.execute(query, mention_range(document)).fetchall()


def set_confidence(db: Connection, mentions: np.ndarray, confidence: np.ndarray) -> None:
    rows = zip(confidence.tolist(), mentions.tolist(), strict=True)
    db.executemany("UPDATE mentions SET confidence = ? WHERE number = ?", rows)


def put_vectors(db: Connection, document: int, vectors: np.ndarray, table: str = "vectors") -> None:
    row = document, vectors.dtype.str, vectors.shape[1], vectors.tobytes()
    db.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", row)


def delete(db: Connection, documents: list[int]) -> set[int]:
    """Delete documents, and return the events that they had mentions of."""
    events: set[int] = set()
    for table in ("documents", "articles"):
        db.execute(f"DELETE FROM {table} WHERE number IN {LIST}", (listed(documents),))
    for table in ("vectors", "next_vectors", "files", "terms", "signatures"):
        db.execute(f"DELETE FROM {table} WHERE document IN {LIST}", (listed(documents),))
    for number in documents:
        events.update(event for _, event, _ in mentions_of(db, number))
        db.execute("DELETE FROM mentions WHERE number BETWEEN ? AND ?", mention_range(number))
    return events


def stored(db: Connection, number: int) -> Document:
    """A document as it was given, with its mentions but not their events."""
    with _damage_named(db, number):
        (record,) = db.execute("SELECT record FROM documents WHERE number = ?", (number,)).fetchone()
        return without_story(from_record(json.loads(record)))


def is_reviewed(document: Document) -> bool:
    return any(mention.description for mention in in_row_order(document))


def origin(db: Connection, number: int) -> Origin:
    query = """SELECT own.id, story, copied.id FROM articles JOIN documents AS own USING (number)
        LEFT JOIN documents AS copied ON copied.number = original WHERE articles.number = ?"""
    with _damage_named(db, number):
        name, story, duplicate_of = db.execute(query, (number,)).fetchone()
    return Origin(name, STORIES.id(story), duplicate_of)


def with_stored_events(db: Connection, number: int, given: Document | None = None) -> Document:
    """A stored document with its events. A `given` copy of it keeps its own fields, and gains what it lacks."""
    document = stored(db, number)
    if given and given.mentions is None:
        document = replace(given, mentions=document.mentions, title_mentions=document.title_mentions)
    elif given:
        mentions = _completed(given.mentions or (), document.mentions or ())
        in_title = _completed(given.title_mentions, document.title_mentions)
        document = replace(given, mentions=mentions, title_mentions=in_title)
    rows = mentions_of(db, number)
    with _damage_named(db, number):
        return with_events(document, spans_of(document), [EVENTS.id(row[1]) for row in rows], [row[2] for row in rows])


def labelled(db: Connection, number: int, given: Document | None = None) -> Document:
    """The same, with its story and its original too."""
    _, story, duplicate_of = origin(db, number)
    return replace(with_stored_events(db, number, given), story=story, duplicate_of=duplicate_of)


def as_encoded(db: Connection, numbers: Iterable[int]) -> list[Document]:
    """Documents as the model reads them, in the order of their numbers."""
    rows = db.execute(f"SELECT number, summaries FROM documents WHERE number IN {LIST} ORDER BY 1", (listed(numbers),))
    return [as_read(stored(db, number), summaries) for number, summaries in rows.fetchall()]


def table_of(db: Connection, resolver: "Resolver", mentions: np.ndarray) -> "MentionTable":
    """The table of one or more stored mentions, whose numbers ascend. Nothing is encoded again."""
    query = """SELECT record, summaries, sentences, type, width, data FROM documents JOIN vectors ON document = number
        WHERE number = ?"""
    documents, vectors = [], []
    for number, own in groupby(mentions.tolist(), lambda mention: mention >> ROW_BITS):
        with _damage_named(db, number):
            source, summaries, sentences, dtype, width, data = db.execute(query, (number,)).fetchone()
            record, rows = json.loads(source), [mention - (number << ROW_BITS) for mention in own]
            title_is_read = bool(record.get("title_mentions"))
            record |= _mentions_at(record, rows) | {"sentences": json.loads(sentences) or None}
            document = from_record(record)
            documents.append(as_read(with_title_in_text(document) if title_is_read else document, summaries))
            vectors.append(np.frombuffer(data, dtype).reshape(-1, width)[rows])
    return resolver.table_of(documents, np.concatenate(vectors))


def _mentions_at(record: dict[str, Any], rows: list[int]) -> dict[str, list]:
    """A record's lists of mentions, with only those in these rows. Checking the others would take most of the time."""
    chosen: dict[str, list] = {name: [] for name in ("title_mentions", "mentions") if name in record}
    by_row = [(name, m) for name in chosen for m in sorted(record[name], key=lambda m: (m["start"], m["end"]))]
    for name, mention in map(by_row.__getitem__, rows):
        chosen[name].append(mention)
    return chosen


def _bare(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    return tuple(replace(mention, cluster=None, confidence=None) for mention in mentions)


def _completed(given: Iterable[Mention], kept: Iterable[Mention]) -> tuple[Mention, ...]:
    """Given mentions with the descriptions of the stored ones, and with their summaries where they have none."""
    at = {(mention.start, mention.end): mention for mention in kept}
    pairs = ((mention, at[mention.start, mention.end]) for mention in given)
    return tuple(replace(m, summary=m.summary or old.summary, description=old.description) for m, old in pairs)


@contextmanager
def _damage_named(db: Connection, number: int) -> Iterator[None]:
    """Whatever cannot be made sense of in a document's rows is reported as damage to that document."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OperationalError) as error:
        row = db.execute("SELECT id FROM documents WHERE number = ?", (number,)).fetchone()
        raise DatabaseError(
            f"the document {shown(row and row[0])} is damaged ({shown(str(error))}); take it out with "
            "`cdecr store remove`, and add it again"
        ) from None
