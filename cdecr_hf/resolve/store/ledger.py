"""Event ids: handing them out, merging them, and following an old one."""

import re
from sqlite3 import Connection

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.resolve.store.database import set_setting, setting


def event_id(event: int) -> str:
    return f"e{event}"


def last_event(db: Connection) -> int:
    """The greatest number ever handed out. It only rises, so no id is used twice."""
    return setting(db, "last_event", 0)


def settle(db: Connection, labels: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Make the clusters `labels` the store's events. `events` is each mention's present one, or 0 for a new mention.

    A cluster goes on as the oldest event in it, or else becomes a new one. Returns each mention's event, and the
    events that were merged away.
    """
    _, cluster = np.unique(labels, return_inverse=True)
    known, last, none = events > 0, last_event(db), np.iinfo(np.int64).max
    numbers = np.full(cluster.max(initial=-1) + 1, none)
    np.minimum.at(numbers, cluster[known], events[known])
    new = np.flatnonzero(numbers == none)
    numbers[new] = last + 1 + np.arange(len(new))
    set_setting(db, "last_event", last + len(new))

    settled = numbers[cluster]
    moved = known & (settled != events)
    merges = dict(zip(events[moved].tolist(), settled[moved].tolist(), strict=True))
    for table in ("mentions", "merges"):
        db.executemany(f"UPDATE {table} SET event = ? WHERE event = ?", ((to, old) for old, to in merges.items()))
    db.executemany("INSERT INTO merges VALUES (?, ?)", merges.items())
    return settled, list(merges)


def follow(db: Connection, event: int) -> int:
    """The event that this one is part of now."""
    row = db.execute("SELECT event FROM merges WHERE old = ?", (event,)).fetchone()
    return row[0] if row else event


def find(db: Connection, given: str) -> int:
    """The event that an id, old or current, leads to."""
    if not re.fullmatch(r"e[1-9][0-9]{0,17}", given) or int(given[1:]) > last_event(db):
        raise InputError(f"the store has never had an event {shown(given)}")
    event = follow(db, int(given[1:]))
    if not db.execute("SELECT 1 FROM mentions WHERE event = ?", (event,)).fetchone():
        raise InputError(f"the event {given} is gone: the documents that told of it were removed or replaced")
    return event
