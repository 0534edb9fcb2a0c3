"""Opening a store's database: whether there is one, and who may use it when."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from cdecr_hf.documents import InputError
from cdecr_hf.resolve.store.database import FILE, FORMAT_VERSION, INDEX, LOCK, TABLES_SINCE_1, TABLES_SINCE_2
from cdecr_hf.resolve.store.migration import migrate

log = logging.getLogger(__name__)


def exists(folder: Path) -> bool:
    """Whether the folder holds a store. If it does not, it must be fit to become one."""
    # Looked at first, because another writer may be making the store: it makes the tables before the index.
    has_index = any(folder.glob(f"{INDEX}/*.faiss"))
    if (folder / FILE).exists():
        with _connected(folder) as db:
            if _version(db, folder):
                return True
    if has_index:
        raise InputError(
            f"{folder / FILE} is empty or missing, although the store's index is there; restore it from a copy, or "
            "name a new folder, in which ids start again from e1"
        )
    if folder.exists() and not (folder.is_dir() and all(_harmless(path.name) for path in folder.iterdir())):
        raise InputError(f"{folder} is not an event store; name one, or a new or empty folder")
    return False


def check_writable(folder: Path) -> None:
    if _is_read_only(folder):
        raise InputError(f"the store {folder} is read-only; it can be read, but not changed")


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """The store as it is now, whatever is written meanwhile."""
    _require(folder)
    with _connected(folder) as db:
        is_current = _version(db, folder) == FORMAT_VERSION
        if not is_current and _is_read_only(folder):
            with closing(sqlite3.connect("")) as temporary:
                db.backup(temporary)
                migrate(temporary)
                yield temporary
            return
        if not is_current:
            with writing(folder):
                pass  # Opening it for writing migrates it.
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(folder: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """The store, once no other writer has it. `with db:` commits; what is not committed is undone."""
    if not create:
        _require(folder)
    elif not exists(folder):
        folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder)
    lock = FileLock(folder / LOCK)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another writer to finish with %s.", folder)
        held = lock.acquire()
    with held, _connected(folder) as db:
        db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -65536;")
        version = _version(db, folder)
        if not version:
            tables = f"{TABLES_SINCE_1} {TABLES_SINCE_2} PRAGMA user_version = {FORMAT_VERSION};"
            db.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {tables} COMMIT;")
        elif version < FORMAT_VERSION:
            log.info("Bringing %s up to format version %d; its event ids stay.", folder, FORMAT_VERSION)
            migrate(db)
        yield db


@contextmanager
def scratch_copy(folder: Path) -> Iterator[Path]:
    """A temporary folder with a copy of the store, if there is one."""
    with TemporaryDirectory(prefix="cdecr-") as scratch:
        if exists(folder):
            with writing(folder) as db, closing(sqlite3.connect(Path(scratch, FILE))) as copy:
                db.backup(copy)
                if (folder / INDEX).is_dir():
                    shutil.copytree(folder / INDEX, Path(scratch, INDEX))
        yield Path(scratch)


def _require(folder: Path) -> None:
    if not ((folder / FILE).exists() and exists(folder)):
        raise InputError(f"there is no event store at {folder}; `cdecr resolve INPUT --store DIR` makes one")


def _harmless(name: str) -> bool:
    """A hidden file, or one that another writer is making at this moment."""
    return name.startswith((".", LOCK, FILE))


def _is_read_only(folder: Path) -> bool:
    return any(path.exists() and not os.access(path, os.W_OK) for path in (folder, folder / FILE))


def _version(db: sqlite3.Connection, folder: Path) -> int:
    """The store's format version, or 0 if it has no tables yet."""
    version, tables = db.execute("SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version").fetchone()
    if tables and not 1 <= version <= FORMAT_VERSION:
        raise InputError(f"{folder / FILE} has format version {version}, and this cdecr-hf reads 1 to {FORMAT_VERSION}")
    return version if tables else 0


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    address = (folder / FILE).resolve().as_uri()
    if _is_read_only(folder):
        # Even a reader makes a write-ahead log, unless there is one or SQLite is told that the file cannot change.
        address += "?mode=ro" if (folder / f"{FILE}-wal").exists() else "?immutable=1"
    try:
        with closing(sqlite3.connect(address, timeout=30, uri=True)) as db:
            yield db
    except sqlite3.Error as error:
        raise InputError(f"{folder / FILE} cannot be used: {error}") from None
