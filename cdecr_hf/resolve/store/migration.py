"""Bringing a store of format version 1 up to date. It needs no model, and happens whole or not at all."""

from sqlite3 import Connection

from cdecr_hf.resolve.store import index
from cdecr_hf.resolve.store.database import FORMAT_VERSION, TABLES_SINCE_2, set_setting, setting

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
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
