"""Documents, their mentions and their vectors, into the database and out of it."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from sqlite3 import Connection, DatabaseError, OperationalError
from typing import TYPE_CHECKING

import numpy as np

from cdecr_hf.documents import Document, Span, from_record, sentence_spans, to_record, without_story
from cdecr_hf.documents.digest import digest
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.values import dump_json
from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.mentions import as_read, with_events
from cdecr_hf.resolve.store.database import LIST, ROW_BITS, listed
from cdecr_hf.resolve.store.ledger import event_id

if TYPE_CHECKING:
    from cdecr_hf.linking.table import MentionTable
    from cdecr_hf.resolve.resolver import Resolver


def ticket_of(document: Document) -> int:
    """A number that looks random, and comes from the document's content alone."""
    content = json.dumps([document.title, document.text, document.date, spans_of(document)])
    return int.from_bytes(digest(content, size=7))


def file_digest(document: Document) -> int:
    """The same for any two files that have one name and one text."""
    return int.from_bytes(digest(json.dumps([PurePosixPath(document.file or "").name, document.text]), size=7))


def spans_of(document: Document) -> list[Span]:
    return sorted((mention.start, mention.end) for mention in document.mentions or ())


def number_of(db: Connection, document_id: str) -> int | None:
    row = db.execute("SELECT number FROM documents WHERE id = ?", (document_id,)).fetchone()
    return row and row[0]


def mention_range(document: int) -> tuple[int, int]:
    """The least and the greatest number that a document's mentions can have."""
    return document << ROW_BITS, ((document + 1) << ROW_BITS) - 1


def insert(
    db: Connection, document: Document, summaries: bool, events: Sequence[int], confidences: Sequence[float]
) -> int:
    """Store a document whose mentions, in the order of their spans, have these events. Returns its number.

    An earlier version loses its id, and is for the caller to delete before it commits.
    """
    db.execute("UPDATE documents SET id = NULL WHERE id = ?", (document.id,))
    bare = tuple(replace(m, cluster=None, confidence=None) for m in document.mentions or ())
    record, day, ticket = dump_json(to_record(replace(document, mentions=bare))), day_of(document), ticket_of(document)
    row = document.id, day, summaries, listed(sentence_spans(document)), record
    number = db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    assert number
    if document.file:
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (number, os.fsencode(document.file), file_digest(document)))
    rows = enumerate(zip(events, confidences, strict=True), number << ROW_BITS)
    db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", ((n, *row, day, ticket) for n, row in rows))
    return number


def put_vectors(db: Connection, document: int, vectors: np.ndarray, table: str = "vectors") -> None:
    row = document, vectors.dtype.str, vectors.shape[1], vectors.tobytes()
    db.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", row)


def delete(db: Connection, documents: Iterable[int]) -> set[int]:
    """Delete documents, and return the events that they had mentions of."""
    events: set[int] = set()
    for number in documents:
        db.execute("DELETE FROM documents WHERE number = ?", (number,))
        for table in ("vectors", "next_vectors", "files"):
            db.execute(f"DELETE FROM {table} WHERE document = ?", (number,))
        mentions, bounds = "FROM mentions WHERE number BETWEEN ? AND ?", mention_range(number)
        events.update(event for (event,) in db.execute(f"SELECT event {mentions}", bounds))
        db.execute(f"DELETE {mentions}", bounds)
    return events


def stored(db: Connection, number: int) -> Document:
    """A document as it was given, with its mentions but not their events."""
    with _damage_named(db, number):
        (record,) = db.execute("SELECT record FROM documents WHERE number = ?", (number,)).fetchone()
        return without_story(from_record(json.loads(record)))


def labelled(db: Connection, number: int, given: Document | None = None) -> Document:
    """A stored document with its events. A `given` copy of it keeps its own fields, and gains what it lacks."""
    document = stored(db, number)
    if given and given.mentions:
        summaries = {(m.start, m.end): m.summary for m in document.mentions or ()}
        mentions = (m if m.summary else replace(m, summary=summaries[m.start, m.end]) for m in given.mentions)
        document = replace(given, mentions=tuple(mentions))
    elif given:
        document = replace(given, mentions=document.mentions)
    query = "SELECT event, confidence FROM mentions WHERE number BETWEEN ? AND ? ORDER BY number"
    rows = db.execute(query, mention_range(number)).fetchall()
    with _damage_named(db, number):
        return with_events(document, spans_of(document), [event_id(row[0]) for row in rows], [row[1] for row in rows])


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
            by_span = sorted(record["mentions"], key=lambda m: (m["start"], m["end"]))
            record |= {"mentions": [by_span[row] for row in rows], "sentences": json.loads(sentences)}
            documents.append(as_read(from_record(record), summaries))
            vectors.append(np.frombuffer(data, dtype).reshape(-1, width)[rows])
    return resolver.table_of(documents, np.concatenate(vectors))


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
