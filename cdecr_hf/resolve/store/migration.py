"""Bringing a store of format version 1 up to date. It needs no model, and happens whole or not at all."""

from sqlite3 import Connection, DatabaseError

import numpy as np

from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.store import grouping, index, planning, records
from cdecr_hf.resolve.store.database import FORMAT_VERSION, TABLES_SINCE_2, column, set_setting, setting
from cdecr_hf.resolve.store.ledger import STORIES

# Version 1 did not record whether its model was a shipped one. These are the hashes of the two that shipped with it.
SHIPPED_WITH_1 = {
    "4262c03dda60b8b9d3f5dd89ad6c44720488a5f8467eef87bb908cd5e8bbebf7": "fast",
    "b330707dd863051e3176f6d1cd57b7feb576caab57c68141ee577d94a2e752e7": "accurate",
}


def migrate(db: Connection) -> None:
    with db:
        db.executescript(f"BEGIN IMMEDIATE; DROP TABLE segments; {TABLES_SINCE_2}")
        # The old segments have no checksums, and so cannot be trusted.
        index.forget(db)
        if model := setting(db, "model"):
            set_setting(db, "model", model | {"shipped": SHIPPED_WITH_1.get(model["hash"])})
        _add_stories(db)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _add_stories(db: Connection) -> None:
    """Group the documents as if they were added again, in order of date."""
    whole, damaged = [], []
    for number in column(db, "SELECT number FROM documents"):
        try:
            document = records.with_stored_events(db, number)
        except DatabaseError:
            damaged.append(number)
            continue
        # More fields give a date now than did then.
        day, (first, last) = day_of(document), records.mention_range(number)
        db.execute("UPDATE documents SET day = ?1 WHERE number = ?2 AND day != ?1", (day, number))
        db.execute("UPDATE mentions SET day = ?1 WHERE number BETWEEN ?2 AND ?3 AND day != ?1", (day, first, last))
        whole.append((day, records.ticket_of(document), number))
    whole.sort()
    for start in range(0, len(whole), planning.BATCH_DOCUMENTS):
        grouping.place(db, [number for *_, number in whole[start : start + planning.BATCH_DOCUMENTS]])
    # A damaged document must not keep the store from opening, or it could never be removed.
    stories = STORIES.settle(db, np.arange(len(damaged)), np.zeros(len(damaged), int)).groups.tolist()
    query = "INSERT INTO articles SELECT number, ?, NULL, day, 0 FROM documents WHERE number = ?"
    db.executemany(query, zip(stories, damaged, strict=True))
