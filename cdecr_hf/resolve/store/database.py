"""The store's SQLite file: its tables, and who may use it when."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cdecr_hf.documents import InputError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE, LOCK = "events.sqlite", "writer.lock"
# A mention's number is its document's number, then its place in the order of spans in this many bits.
ROW_BITS = 32
# A list, bound as one parameter by `listed`.
LIST = "(SELECT value FROM json_each(?))"
VECTOR_COLUMNS = "(document INTEGER PRIMARY KEY, type TEXT NOT NULL, width INTEGER NOT NULL, data BLOB NOT NULL)"

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
-- `summaries` says whether the model reads those that the record has. `sentences` saves finding them again.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, day INTEGER NOT NULL,
    summaries INTEGER NOT NULL, sentences TEXT NOT NULL, record TEXT NOT NULL
);
CREATE TABLE vectors {VECTOR_COLUMNS};
CREATE TABLE next_vectors {VECTOR_COLUMNS};
CREATE TABLE mentions (
    number INTEGER PRIMARY KEY, event INTEGER NOT NULL, confidence REAL, day INTEGER NOT NULL, ticket INTEGER NOT NULL
);
CREATE INDEX mentions_of_event ON mentions (event, ticket);
CREATE TABLE merges (old INTEGER PRIMARY KEY, event INTEGER NOT NULL);
CREATE INDEX merges_into ON merges (event);
-- The index's files, and the mentions that each is searched for. Segment 0 is those that wait for a file.
CREATE TABLE segments (number INTEGER PRIMARY KEY, size INTEGER NOT NULL, lost INTEGER NOT NULL DEFAULT 0);
CREATE TABLE entries (mention INTEGER PRIMARY KEY, segment INTEGER NOT NULL DEFAULT 0);
CREATE INDEX entries_of_segment ON entries (segment);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


def exists(folder: Path) -> bool:
    """Whether the folder holds a store. If it does not, it must be fit to become one."""
    if (folder / FILE).exists():
        with _connected(folder) as db:
            return _has_tables(db, folder)
    if folder.exists() and not (folder.is_dir() and all(_harmless(path.name) for path in folder.iterdir())):
        raise InputError(f"{folder} is not an event store; name one, or a new or empty folder")
    return False


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """The store as it is now, whatever is written meanwhile."""
    _require(folder)
    with _connected(folder) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(folder: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The store, once no other writer has it. `with db:` commits; what is not committed is undone."""
    if not create:
        _require(folder)
    elif not exists(folder):
        folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another writer to finish with %s.", folder)
        held = lock.acquire()
    with held, _connected(folder) as db:
        if not _has_tables(db, folder):
            db.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
        db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -65536;")
        yield db


def empty_log(db: sqlite3.Connection) -> None:
    """Empty the write-ahead log, which holds earlier versions of pages, deleted text among them."""
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        log.warning("The store is being read; deleted text stays in its files until that reader has finished.")


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def setting(db: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default


def set_setting(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))


def _require(folder: Path) -> None:
    if not ((folder / FILE).exists() and exists(folder)):
        raise InputError(f"there is no event store at {folder}; `cdecr resolve INPUT --store DIR` makes one")


def _harmless(name: str) -> bool:
    """A hidden file, or one that another writer is making at this moment."""
    return name.startswith((".", LOCK, FILE))


def _has_tables(db: sqlite3.Connection, folder: Path) -> bool:
    version, tables = db.execute("SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version").fetchone()
    if tables and version != FORMAT_VERSION:
        raise InputError(f"{folder / FILE} has format version {version}, and this cdecr-hf reads {FORMAT_VERSION}")
    return bool(tables)


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder / FILE, timeout=30)) as db:
            yield db
    except sqlite3.Error as error:
        raise InputError(f"{folder / FILE} cannot be used: {error}") from None
