"""The store's SQLite file: its tables, and the small helpers that queries share."""

import json
import logging
import sqlite3
from collections.abc import Iterable
from typing import Any

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
FILE, LOCK, INDEX = "events.sqlite", "writer.lock", "index"
# A mention's number is its document's number, then its place in the order of spans in this many bits.
ROW_BITS = 32
# A list, bound as one parameter by `listed`.
LIST = "(SELECT value FROM json_each(?))"
VECTOR_COLUMNS = "(document INTEGER PRIMARY KEY, type TEXT NOT NULL, width INTEGER NOT NULL, data BLOB NOT NULL)"

TABLES_SINCE_1 = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
-- `summaries` says whether the model reads those that the record has. `sentences` saves finding them again.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, day INTEGER NOT NULL,
    summaries INTEGER NOT NULL, sentences TEXT NOT NULL, record TEXT NOT NULL
);
CREATE TABLE vectors {VECTOR_COLUMNS};
CREATE TABLE next_vectors {VECTOR_COLUMNS};
-- `ticket` looks random and comes from the document's content, so that the least ones are a fair sample.
CREATE TABLE mentions (
    number INTEGER PRIMARY KEY, event INTEGER NOT NULL, confidence REAL, day INTEGER NOT NULL, ticket INTEGER NOT NULL
);
CREATE INDEX mentions_of_event ON mentions (event, ticket);
CREATE TABLE merges (old INTEGER PRIMARY KEY, event INTEGER NOT NULL);
CREATE INDEX merges_into ON merges (event);
-- The segment of the index that is searched for each mention. Segment 0 is those that wait for one.
CREATE TABLE entries (mention INTEGER PRIMARY KEY, segment INTEGER NOT NULL DEFAULT 0);
CREATE INDEX entries_of_segment ON entries (segment);
"""

TABLES_SINCE_2 = """
-- The index's files, with the two checksums that segment.py describes.
CREATE TABLE segments (
    number INTEGER PRIMARY KEY, size INTEGER NOT NULL, lost INTEGER NOT NULL DEFAULT 0,
    checksum INTEGER NOT NULL, quick_checksum INTEGER NOT NULL
);
-- For the documents that are named after their files. `digest` finds a file again after its folder has moved.
CREATE TABLE files (document INTEGER PRIMARY KEY, path BLOB NOT NULL, digest INTEGER NOT NULL);
CREATE INDEX files_at_path ON files (path);
CREATE INDEX files_with_digest ON files (digest);
-- Each document's story, and the document that it is a near-copy of.
CREATE TABLE articles (
    number INTEGER PRIMARY KEY, story INTEGER NOT NULL DEFAULT 0, original INTEGER,
    day INTEGER NOT NULL, ticket INTEGER NOT NULL
);
CREATE INDEX articles_of_story ON articles (story, ticket);
CREATE INDEX copies_of ON articles (original);
CREATE TABLE story_merges (old INTEGER PRIMARY KEY, story INTEGER NOT NULL);
CREATE INDEX story_merges_into ON story_merges (story);
-- Hashes of words, for the documents that are no copies: to find related ones, to find originals, and to weigh words.
CREATE TABLE terms (term INTEGER, day INTEGER, document INTEGER, PRIMARY KEY (term, day, document)) WITHOUT ROWID;
CREATE TABLE signatures (key INTEGER, document INTEGER, PRIMARY KEY (key, document)) WITHOUT ROWID;
CREATE TABLE frequencies (articles INTEGER NOT NULL, counts BLOB NOT NULL);
CREATE TABLE footers (wording INTEGER PRIMARY KEY);
"""


def empty_log(db: sqlite3.Connection) -> None:
    """Empty the write-ahead log, which holds earlier versions of pages, deleted text among them."""
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        log.warning("The store is being read; deleted text stays in its files until that reader has finished.")


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def column(db: sqlite3.Connection, query: str, *parameters: Any) -> list[Any]:
    """The first value of each row that a query gives."""
    return [row[0] for row in db.execute(query, parameters)]


def setting(db: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    try:
        return json.loads(row[0]) if row else default
    except ValueError:
        raise sqlite3.DatabaseError(f"its setting {name} is damaged; restore the store from a copy") from None


def set_setting(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))
