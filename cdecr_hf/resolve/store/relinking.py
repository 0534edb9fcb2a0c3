"""Clustering a part of a store again, which undoes what the order of arrival decided."""

from collections.abc import Callable
from datetime import date
from sqlite3 import Connection

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.linking.window import UNDATED
from cdecr_hf.resolve.store import footers, grouping, index, records
from cdecr_hf.resolve.store.attaching import attach
from cdecr_hf.resolve.store.changes import Journal
from cdecr_hf.resolve.store.database import column
from cdecr_hf.resolve.store.ledger import EVENTS, STORIES
from cdecr_hf.resolve.store.results import Change
from cdecr_hf.resolve.store.writer import Writer

# The documents are held in memory.
MOST_DOCUMENTS = 10_000


def chosen(db: Connection, story: str | None, since: str | None, until: str | None) -> list[int]:
    """The documents of a story, of a period, of both, or else of the whole store."""
    first, last = _day(since) if since else 0, _day(until) if until else UNDATED - bool(since)
    query, parameters = "SELECT number FROM articles WHERE day BETWEEN ? AND ?", [first, last]
    if story is not None:
        query, parameters = f"{query} AND story = ?", [first, last, STORIES.find(db, story)]
    numbers = sorted(column(db, query, *parameters))
    if len(numbers) > MOST_DOCUMENTS:
        raise InputError(
            f"{len(numbers):,} documents were chosen, and at most {MOST_DOCUMENTS:,} are relinked at once; choose a "
            "story with --story, or a shorter period with --since and --until"
        )
    return numbers


def relink(
    writer: Writer, documents: list[int], window: int | None, deliver: Callable[[list[Change]], None] | None
) -> list[Change]:
    """Cluster the documents' mentions again, and then the documents, in one transaction."""
    db = writer.db
    writer.prepare()
    journal = Journal.of(db)
    # What an LLM has reviewed stays as it is.
    unreviewed = (number for number in documents if not records.is_reviewed(records.stored(db, number)))
    mentions = np.array([mention for number in unreviewed for mention, _, _ in records.mentions_of(db, number)])
    with db:
        if len(mentions):
            _relink_mentions(writer, mentions, window, journal)
        journal.note(db, STORIES, grouping.regroup(db, documents))
    writer.index.update()
    changes = journal.changes(db)
    if deliver:
        deliver(changes)
    journal.close(db)
    return changes


def _relink_mentions(writer: Writer, mentions: np.ndarray, window: int | None, journal: Journal) -> None:
    db, count = writer.db, len(mentions)
    former = EVENTS.release(db, mentions)
    found = attach(writer.index, records.table_of(db, writer.resolver, mentions), window, former)
    joined = dict(zip(found.events[count:].tolist(), found.labels[count:].tolist(), strict=True))
    settlement = EVENTS.regroup(db, mentions, former, found.labels[:count], joined)
    journal.note(db, EVENTS, settlement)
    records.set_confidence(db, mentions, found.confidence)
    index.represent(db, set(settlement.groups.tolist()))
    with_footers = {EVENTS.follow(db, event) for event in found.events[count:][found.in_footer[count:]].tolist()}
    journal.note(db, EVENTS, footers.take_apart(db, writer.resolver, with_footers))


def _day(given: str) -> int:
    try:
        return date.fromisoformat(given).toordinal()
    except ValueError:
        raise InputError(f"a day is written as 2024-03-31, not {shown(given)}") from None
