"""The two jobs that need a model: adding documents, and encoding the stored ones again. Each commits in batches."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from tqdm.auto import tqdm

from cdecr_hf.documents import Document
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.spool import Spool
from cdecr_hf.resolve.mentions import with_mentions
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.store import index, ledger, planning, records
from cdecr_hf.resolve.store.attaching import attach
from cdecr_hf.resolve.store.database import VECTOR_COLUMNS, empty_log, set_setting, setting
from cdecr_hf.resolve.store.identity import check_model, identity_of, is_successor, same_model
from cdecr_hf.resolve.store.removing import remove
from cdecr_hf.resolve.store.results import Addition

log = logging.getLogger(__name__)


class Writer:
    """A store that this process has locked, and a model."""

    def __init__(self, db: Connection, folder: Path, resolver: Resolver, progress: bool) -> None:
        self.db, self.folder, self.resolver, self.progress = db, folder, resolver, progress
        self.identity, self.index = identity_of(resolver), index.Index(db, folder, resolver)

    def add(self, documents: Sequence[Document], summaries: bool, replace: bool, window: int | None) -> Addition:
        db = self.db
        check_model(db, self.folder, self.identity)
        documents = planning.as_taken(db, documents, replace)
        positions, ignored = planning.unknown(db, documents, replace)
        if ignored:
            message = (
                "Stored documents that came with other summaries or fields, and stay as they were without --replace"
            )
            log.warning("%s: %d (the first: %s)", message, len(ignored), shown(ignored[0]))
        if is_successor(setting(db, "model"), self.identity):
            message = "%s was encoded with an earlier `%s`. It is re-encoded first, once, and keeps its ids."
            log.warning(message, self.folder, self.identity["name"])
            self.reencode()
        elif not same_model(setting(db, "model"), self.identity):
            with db:
                self._adopt_model()
        self.index.update()

        before, merged, replaced = ledger.last_event(db), [], 0
        touched: set[int] = set()
        with self._bar("Adding", len(positions)) as bar:
            for batch in planning.batches(documents, positions):
                given = [documents[position] for position in batch]
                earlier = sorted(filter(None, (records.number_of(db, document.id) for document in given)))
                with db:
                    events, gone = self._add_batch(given, summaries, window)
                    # The earlier versions go last, so that a corrected article finds its events and keeps their ids.
                    remove(db, earlier)
                if earlier:
                    empty_log(db)
                touched.update(events)
                merged += gone
                replaced += len(earlier)
                self.index.update()
                bar.update(len(batch))

        current, name = sorted(touched.difference(merged)), ledger.event_id
        labelled = (records.labelled(db, records.number_of(db, d.id) or 0, d) for d in documents)
        return Addition(
            documents=Spool(labelled) if isinstance(documents, Spool) else list(labelled),
            added=len(positions) - replaced,
            replaced=replaced,
            new=[name(event) for event in current if event > before],
            grown=[name(event) for event in current if event <= before],
            merged={name(old): name(ledger.follow(db, old)) for old in sorted(merged) if old <= before},
        )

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
        numbers = [number for (number,) in db.execute(query)]
        with self._bar("Re-encoding", len(numbers)) as bar:
            for start in range(0, len(numbers), planning.BATCH_DOCUMENTS):
                batch = numbers[start : start + planning.BATCH_DOCUMENTS]
                order, table = self.resolver.encode(records.as_encoded(db, batch), progress=self.progress)
                with db:
                    for position, rows in zip(order, table.rows(), strict=True):
                        records.put_vectors(db, batch[position], table.vectors[rows], "next_vectors")
                bar.update(len(batch))
        with db:
            self._adopt_model()
            db.execute("DROP TABLE vectors")
            db.execute("ALTER TABLE next_vectors RENAME TO vectors")
            db.execute(f"CREATE TABLE next_vectors {VECTOR_COLUMNS}")
        self.index.update()
        return len(numbers)

    def _add_batch(self, given: list[Document], summaries: bool, window: int | None) -> tuple[Iterable[int], list[int]]:
        """Returns the events that the documents tell of, and those that they have merged away."""
        db = self.db
        order, table = self.resolver.encode(given, summaries=summaries, progress=self.progress)
        documents = [given[position] for position in order]
        found = attach(self.index, table, window)
        events, merged = ledger.settle(db, found.labels, found.events)

        # A mention that was alone, and now is not, has its confidence from its new links.
        joined = np.bincount(found.labels)[found.labels[found.lone]] > 1
        changes = zip(found.confidence[found.lone[joined]].tolist(), found.lone_mentions[joined].tolist(), strict=True)
        db.executemany("UPDATE mentions SET confidence = ? WHERE number = ?", changes)

        for document, rows in zip(documents, table.rows(), strict=True):
            marked = with_mentions(document, table.spans[rows].tolist()) if document.mentions is None else document
            number = records.insert(db, marked, summaries, events[rows].tolist(), found.confidence[rows].tolist())
            records.put_vectors(db, number, table.vectors[rows])
            index.enter(db, [number])
        return events[: len(table)].tolist(), merged

    def _adopt_model(self) -> None:
        set_setting(self.db, "model", self.identity)
        set_setting(self.db, "next_model", None)
        index.forget(self.db)

    def _bar(self, description: str, total: int) -> tqdm:
        return tqdm(desc=description, total=total, unit="doc", leave=False, disable=not self.progress)
