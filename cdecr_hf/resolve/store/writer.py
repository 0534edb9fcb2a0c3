"""A locked store together with a model that fits it, and moving the store to another model."""

import logging
from pathlib import Path
from sqlite3 import Connection

from tqdm.auto import tqdm

from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.store import index, planning, records
from cdecr_hf.resolve.store.database import VECTOR_COLUMNS, column, set_setting, setting
from cdecr_hf.resolve.store.identity import check_model, identity_of, is_successor, same_model

log = logging.getLogger(__name__)


class Writer:
    """A store that this process has locked, and a model."""

    def __init__(self, db: Connection, folder: Path, resolver: Resolver, progress: bool) -> None:
        self.db, self.folder, self.resolver, self.progress = db, folder, resolver, progress
        self.identity, self.index = identity_of(resolver), index.Index(db, folder, resolver)

    def prepare(self) -> None:
        """Make the store ready to be searched with the model, or refuse the model."""
        check_model(self.db, self.folder, self.identity)
        recorded = setting(self.db, "model")
        if is_successor(recorded, self.identity):
            message = "%s was encoded with an earlier `%s`. It is re-encoded first, once, and keeps its ids."
            log.warning(message, self.folder, self.identity["name"])
            self.reencode()
        elif not same_model(recorded, self.identity):
            with self.db:
                self._adopt_model()
        self.index.update()

    def reencode(self) -> int:
        """The new vectors gather beside the old ones, which stay in use until the last is ready."""
        db = self.db
        if same_model(setting(db, "model"), self.identity):
            self.index.update()
            return 0
        if not same_model(setting(db, "next_model"), self.identity):
            with db:
                db.execute("DELETE FROM next_vectors")
                set_setting(db, "next_model", self.identity)
        query = "SELECT number FROM documents WHERE number NOT IN (SELECT document FROM next_vectors) ORDER BY number"
        numbers = column(db, query)
        with self.bar("Re-encoding", len(numbers)) as progress:
            for start in range(0, len(numbers), planning.BATCH_DOCUMENTS):
                batch = numbers[start : start + planning.BATCH_DOCUMENTS]
                order, table = self.resolver.encode(records.as_encoded(db, batch), progress=self.progress)
                with db:
                    for position, rows in zip(order, table.rows(), strict=True):
                        records.put_vectors(db, batch[position], table.vectors[rows], "next_vectors")
                progress.update(len(batch))
        with db:
            self._adopt_model()
            db.execute("DROP TABLE vectors")
            db.execute("ALTER TABLE next_vectors RENAME TO vectors")
            db.execute(f"CREATE TABLE next_vectors {VECTOR_COLUMNS}")
        self.index.update()
        return len(numbers)

    def _adopt_model(self) -> None:
        set_setting(self.db, "model", self.identity)
        set_setting(self.db, "next_model", None)
        index.forget(self.db)

    def bar(self, description: str, total: int) -> tqdm:
        return tqdm(desc=description, total=total, unit="doc", leave=False, disable=not self.progress)
