"""Taking documents out of a store. Their events keep their ids, and are not split."""

import logging
import sqlite3
from sqlite3 import Connection

from cdecr_hf.resolve.store import index, records
from cdecr_hf.resolve.store.database import empty_log

log = logging.getLogger(__name__)


def remove(db: Connection, documents: list[int]) -> None:
    events = records.delete(db, documents)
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
