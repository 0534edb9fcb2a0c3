"""The search index over the stored events: a few segments, each several times the size of the next.

The database says which segments exist, and their files can be made again from it. A segment holds only the newest few
mentions of each event, so that a thousand copies of a wire story take no more room among the neighbours than a few.
"""

import logging
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import INDEX, LIST, column, listed, set_setting, setting
from cdecr_hf.resolve.store.segment import BLOCK, Segment, checksum, quick_checksum, segment_files, write_segment

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver

log = logging.getLogger(__name__)

PER_EVENT = 4
# A segment is rebuilt with the smaller ones once they have this share of its size; but never past LARGEST entries.
CATCH_UP, LARGEST = 0.5, 1_000_000
QUERY_BLOCK = 8_192


def enter(db: Connection, documents: Iterable[int]) -> None:
    """Have the next segment take in these documents' mentions, except where a same-day original has the event."""
    original_query = "SELECT o.number FROM articles JOIN articles AS o ON o.number = articles.original"
    query = """REPLACE INTO entries (mention) SELECT number FROM mentions WHERE number BETWEEN ? AND ?
        AND event NOT IN (SELECT event FROM mentions WHERE number BETWEEN ? AND ?)"""
    for document in documents:
        found = column(db, f"{original_query} WHERE articles.number = ? AND o.day = articles.day", document)
        db.execute(query, (*records.mention_range(document), *records.mention_range(found[0] if found else 0)))


def withdraw(db: Connection, documents: Iterable[int], events: Iterable[int]) -> None:
    """Take out deleted documents, and let other mentions stand for the `events` that they told of."""
    for bounds in map(records.mention_range, documents):
        counts = db.execute("SELECT count(*), segment FROM entries WHERE mention BETWEEN ? AND ? GROUP BY 2", bounds)
        db.executemany("UPDATE segments SET lost = lost + ? WHERE number = ?", counts.fetchall())
        db.execute("DELETE FROM entries WHERE mention BETWEEN ? AND ?", bounds)
    represent(db, events)


def represent(db: Connection, events: Iterable[int]) -> None:
    """Have the index take in the newest mentions of these events, unless it has them."""
    newest = "SELECT number FROM mentions WHERE event = ? ORDER BY day DESC, number DESC LIMIT ?"
    db.executemany(f"INSERT OR IGNORE INTO entries (mention) {newest}", ((event, PER_EVENT) for event in events))


def forget(db: Connection) -> None:
    """Have every segment made again."""
    db.execute("DELETE FROM segments")
    db.execute("UPDATE entries SET segment = 0")


class Index:
    """For the one writer's use."""

    def __init__(self, db: Connection, folder: Path, resolver: "Resolver") -> None:
        self.db, self.folder, self.resolver = db, folder / INDEX, resolver
        self.segments: dict[int, Segment] = {}

    def update(self) -> None:
        """Index the mentions that wait, together with those of small, damaged and half-deleted segments. Commits."""
        rows = self.db.execute("SELECT number, size, lost FROM segments ORDER BY size, number").fetchall()
        spent = [number for number, size, lost in rows if 2 * lost > size or not self._open(number)]
        total = self._count([0, *spent])
        for number, size, _ in rows:
            if number not in spent and total >= CATCH_UP * size and total + size <= LARGEST:
                spent.append(number)
                total += size
        with self.db:
            self.db.execute(f"DELETE FROM segments WHERE number IN {LIST}", (listed(spent),))
            if total:
                self._build([0, *spent])
        self.segments = {number: segment for number, segment in self.segments.items() if number not in spent}
        self._sweep()

    def search(self, keys: np.ndarray, since: np.ndarray, k: int) -> np.ndarray:
        """Rows of query, rank, mention and event: the nearest mention of each of a key's `k` nearest events."""
        found = [np.empty((0, 4), np.int64)]
        for start in range(0, len(keys) if self.segments else 0, QUERY_BLOCK):
            block = slice(start, start + QUERY_BLOCK)
            parts = [self.segments[n].search(keys[block], since[block], k * PER_EVENT) for n in sorted(self.segments)]
            similarities, mentions = (np.hstack(part) for part in zip(*parts, strict=True))
            mentions = np.take_along_axis(mentions, np.argsort(-similarities, axis=1, kind="stable"), axis=1)
            events = self._events(mentions)
            first = _first_in_row(events) & (events > 0)
            ranks = first.cumsum(axis=1) - 1
            chosen = first & (ranks < k)
            found.append(
                np.column_stack([start + chosen.nonzero()[0], ranks[chosen], mentions[chosen], events[chosen]])
            )
        return np.concatenate(found)

    def _events(self, mentions: np.ndarray) -> np.ndarray:
        """Each mention's event, or 0 where there is no such mention (any longer)."""
        distinct, inverse = np.unique(mentions, return_inverse=True)
        query = "SELECT ifnull(event, 0) FROM json_each(?) LEFT JOIN mentions ON number = value"
        return np.array([event for (event,) in self.db.execute(query, (listed(distinct.tolist()),))])[inverse]

    def _count(self, segments: list[int]) -> int:
        query = f"SELECT count(*) FROM entries WHERE segment IN {LIST}"
        return self.db.execute(query, (listed(segments),)).fetchone()[0]

    def _open(self, number: int) -> bool:
        if number not in self.segments:
            if self._is_whole(number):
                self.segments[number] = Segment(self.folder, number)
            else:
                log.warning("Part %d of the store's index is missing or damaged; it is made again.", number)
        return number in self.segments

    def _is_whole(self, number: int) -> bool:
        """Only a segment that seems to have been touched, as a copied one does, is read from end to end."""
        query = "SELECT checksum, quick_checksum FROM segments WHERE number = ?"
        recorded, recorded_quick = self.db.execute(query, (number,)).fetchone()
        try:
            quick = quick_checksum(self.folder, number)
            if quick != recorded_quick and checksum(self.folder, number) != recorded:
                return False
        except (OSError, ValueError):
            return False
        self.db.execute("UPDATE segments SET quick_checksum = ? WHERE number = ?", (quick, number))
        return True

    def _build(self, sources: list[int]) -> None:
        """Put one segment in the place of the entries of `sources`."""
        query = f"""SELECT number, day FROM (
                SELECT number, day, row_number() OVER (PARTITION BY event ORDER BY day DESC, number DESC) AS place
                FROM entries JOIN mentions ON number = mention WHERE segment IN {LIST}
            ) WHERE place <= {PER_EVENT} ORDER BY number"""
        mentions, days = np.fromiter(self.db.execute(query, (listed(sources),)), (np.int64, 2)).T
        number = setting(self.db, "last_segment", 0) + 1
        keys = self._keys(mentions)
        write_segment(self.folder, number, lambda rows: keys[rows].astype(np.float32), mentions, days)
        self.db.execute(f"DELETE FROM entries WHERE segment IN {LIST}", (listed(sources),))
        self.db.executemany("INSERT INTO entries VALUES (?, ?)", ((int(mention), number) for mention in mentions))
        row = number, len(mentions), checksum(self.folder, number), quick_checksum(self.folder, number)
        self.db.execute("INSERT INTO segments (number, size, checksum, quick_checksum) VALUES (?, ?, ?, ?)", row)
        set_setting(self.db, "last_segment", number)
        self.segments[number] = Segment(self.folder, number)

    def _keys(self, mentions: np.ndarray) -> np.ndarray:
        """The mentions' search keys, in a temporary file."""
        with tempfile.TemporaryFile() as file:
            for start in range(0, len(mentions), BLOCK):
                table = records.table_of(self.db, self.resolver, mentions[start : start + BLOCK])
                file.write(table.keys(np.arange(len(table))).astype(np.float16).tobytes())
            file.flush()
            return np.memmap(file, np.float16, "r").reshape(len(mentions), -1)

    def _sweep(self) -> None:
        """Delete the files of former segments, and what a killed writer has left."""
        needed = {path for number in self.segments for path in segment_files(self.folder, number)}
        for path in self.folder.glob(".cdecr-*"):
            shutil.rmtree(path)
        for path in {*self.folder.glob("*.faiss"), *self.folder.glob("*.npy")} - needed:
            path.unlink()


def _first_in_row(values: np.ndarray) -> np.ndarray:
    """Where a value occurs in its row for the first time."""
    order = np.argsort(values, axis=1, kind="stable")
    first = np.empty(values.shape, bool)
    np.put_along_axis(first, order, np.diff(np.take_along_axis(values, order, axis=1), prepend=-1) != 0, axis=1)
    return first
