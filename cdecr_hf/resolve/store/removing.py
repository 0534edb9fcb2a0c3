"""Taking documents out of a store. Their stories and events keep their ids, and are not split."""

import logging
import sqlite3
from sqlite3 import Connection

from cdecr_hf.resolve.store import index, records
from cdecr_hf.resolve.store.copies import mark_copies
from cdecr_hf.resolve.store.database import LIST, column, empty_log, listed
from cdecr_hf.resolve.store.grouping import index_reports

log = logging.getLogger(__name__)


def remove(db: Connection, documents: list[int]) -> None:
    if not documents:
        return
    events = records.delete(db, documents)
    # Of the copies of a removed document, the earliest becomes the original.
    copies = column(db, f"SELECT number FROM articles WHERE original IN {LIST} ORDER BY number", listed(documents))
    if copies:
        index_reports(db, mark_copies(db, {number: records.stored(db, number) for number in copies}))
    index.withdraw(db, documents, events)
    # A mention that is left alone had its confidence from links that are gone.
    query = """UPDATE mentions SET confidence = NULL WHERE event = :event
        AND NOT EXISTS (SELECT 1 FROM mentions WHERE event = :event LIMIT 1 OFFSET 1)"""
    db.executemany(query, ({"event": event} for event in events))


def erase_deleted_text(db: Connection) -> None:
    """Rewrite the database. The removal is committed by now, so that trouble here is not its failure."""
    try:
        # SQLite zeroes a deleted row, but not the copies that it left when it moved the row between pages.
        db.execute("VACUUM")
        empty_log(db)
    except (sqlite3.Error, KeyboardInterrupt) as error:
        log.warning(
            "The documents are removed, but the database could not be rewritten (%s); pieces of their text may stay "
            "in its files until the next removal.",
            str(error) or "interrupted",
        )
