"""What has been paid for, kept on disk."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from cdecr_hf.documents import InputError

FORMAT_VERSION = 1


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """JSON values by key, in SQLite. A write is committed before it returns; threads and processes may share it."""

    def __init__(self, folder: str | Path | None = None) -> None:
        folder = Path(folder or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "cdecr")).expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = folder / "answers.sqlite"
        self._lock = Lock()
        with self._explained():
            self._db = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version not in (0, FORMAT_VERSION):
                raise sqlite3.DatabaseError(f"it has format {version}, and this release reads {FORMAT_VERSION}")
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )

    def get(self, key: str) -> Any:
        with self._explained():
            row = self._db.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def under(self, prefix: str) -> dict[str, Any]:
        """The entries whose keys start with `prefix`."""
        with self._explained():
            rows = self._db.execute("SELECT key, value FROM entries WHERE key GLOB ?", (prefix + "*",)).fetchall()
        return {key: json.loads(value) for key, value in rows}

    def update(self, entries: Mapping[str, Any]) -> None:
        """Write all of the entries or none. A value of None removes its key."""
        with self._explained(), self._db:
            for key, value in entries.items():
                if value is None:
                    self._db.execute("DELETE FROM entries WHERE key = ?", (key,))
                else:
                    self._db.execute("REPLACE INTO entries VALUES (?, ?)", (key, json.dumps(value)))

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise InputError(f"the cache {self.path} cannot be used: {error}; choose another cache folder") from None
