"""Taking documents out of a store. Their events keep their ids, and are not split."""

from sqlite3 import Connection

from cdecr_hf.resolve.store import index, records


def remove(db: Connection, documents: list[int]) -> None:
    events = records.delete(db, documents)
    index.withdraw(db, documents, events)
    # A mention that is left alone had its confidence from links that are gone.
    query = """UPDATE mentions SET confidence = NULL WHERE event = :event
        AND NOT EXISTS (SELECT 1 FROM mentions WHERE event = :event LIMIT 1 OFFSET 1)"""
    db.executemany(query, ({"event": event} for event in events))
