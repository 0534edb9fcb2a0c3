"""Adding documents to a store, in batches that are each committed whole."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.spool import Spool
from cdecr_hf.llm import Estimate
from cdecr_hf.resolve.mentions import with_mentions
from cdecr_hf.resolve.store import footers, grouping, index, planning, records, reviewing
from cdecr_hf.resolve.store.attaching import attach
from cdecr_hf.resolve.store.changes import Journal
from cdecr_hf.resolve.store.copies import repeats_in
from cdecr_hf.resolve.store.database import empty_log
from cdecr_hf.resolve.store.ledger import EVENTS, STORIES
from cdecr_hf.resolve.store.records import Encoded
from cdecr_hf.resolve.store.removing import remove
from cdecr_hf.resolve.store.results import Addition
from cdecr_hf.resolve.store.writer import Writer
from cdecr_hf.review import Reviewer

log = logging.getLogger(__name__)


@dataclass
class Adder:
    """One call of `EventStore.add`, which explains the options. It gathers the events that it touches and merges.

    In a `dry_run` the reviewer is not asked: the local result is stored, and `estimate` adds up the requests.
    """

    writer: Writer
    summaries: bool
    replace: bool
    window: int | None
    reviewer: Reviewer | None
    dry_run: bool = False
    estimate: Estimate = field(default_factory=Estimate)
    sent: int = 0
    failed: int = 0
    touched: set[int] = field(default_factory=set)
    merged: list[int] = field(default_factory=list)

    def add(self, given: Sequence[Document], deliver: Callable[[Addition], None] | None = None) -> Addition:
        db = self.writer.db
        documents = planning.as_taken(db, given, self.replace)
        positions, ignored = planning.unknown(db, documents, self.replace)
        if ignored:
            message = "Stored documents that came with other summaries or fields, and stay as they were without"
            log.warning("%s --replace: %d (the first: %s)", message, len(ignored), shown(ignored[0]))
        self.writer.prepare()

        journal, before, replaced = Journal.of(db), EVENTS.last(db), 0
        with self.writer.bar("Adding", len(positions)) as bar:
            for chosen in planning.batches(documents, positions):
                batch = [documents[position] for position in chosen]
                earlier = sorted(filter(None, (records.number_of(db, document.id) for document in batch)))
                with db:
                    self._add_batch(batch, journal)
                    # The earlier versions go last, so that a corrected article keeps its story's and events' ids.
                    remove(db, earlier)
                if earlier:
                    empty_log(db)
                replaced += len(earlier)
                self.writer.index.update()
                bar.update(len(batch))

        current = sorted(self.touched.difference(self.merged))
        labelled = (records.labelled(db, records.number_of(db, d.id) or 0, d) for d in documents)
        addition = Addition(
            documents=Spool(labelled) if isinstance(documents, Spool) else list(labelled),
            added=len(positions) - replaced,
            replaced=replaced,
            new=[EVENTS.id(event) for event in current if event > before],
            grown=[EVENTS.id(event) for event in current if event <= before],
            merged={EVENTS.id(old): EVENTS.id(EVENTS.follow(db, old)) for old in sorted(self.merged) if old <= before},
            changes=journal.changes(db),
            failed=self.failed,
        )
        if deliver:
            deliver(addition)
        journal.close(db)
        return addition

    def _add_batch(self, batch: list[Document], journal: Journal) -> None:
        db, last_event = self.writer.db, EVENTS.last(self.writer.db)
        encoded, in_footers = self._linked(batch, journal)
        if self.reviewer and self.dry_run:
            self.estimate += reviewing.estimate(db, self.reviewer, encoded, last_event)
        elif self.reviewer:
            progress = self.writer.progress
            encoded, reviewed = reviewing.review(db, self.reviewer, encoded, last_event, self.sent, progress)
            self.sent += reviewed.usage.requests
            self.failed += reviewed.failed
            in_footers = {event for event in in_footers if event <= last_event}  # The later numbers have new meanings.
        numbers = [records.insert(db, item) for item in encoded]
        self.touched.update(event for item in encoded for event in item.events.tolist())
        journal.note(db, EVENTS, footers.take_apart(db, self.writer.resolver, in_footers))
        journal.note(db, STORIES, grouping.place(db, numbers))
        index.enter(db, numbers)

    def _linked(self, batch: list[Document], journal: Journal) -> tuple[list[Encoded], set[int]]:
        """The batch with the local model's events, and those events that have a mention in a footer."""
        db, resolver = self.writer.db, self.writer.resolver
        stored, repeats = repeats_in(db, batch, self.window)
        unread = [repeats[position] for position in range(len(stored), len(repeats))]
        order, table = resolver.encode(unread, summaries=self.summaries, progress=self.writer.progress)
        found = attach(self.writer.index, table, self.window)
        settlement = EVENTS.settle(db, found.labels, found.events)
        journal.note(db, EVENTS, settlement)
        self.merged += settlement.merged

        # The batch's rows, and then those of the stored documents that it repeats.
        new = len(table)
        parts = [(table.spans, table.vectors, settlement.groups[:new], found.confidence, found.in_footer[:new])]
        rows_of = {len(stored) + position: rows for position, rows in zip(order, table.rows(), strict=True)}
        repeated = [position for position in repeats.originals if position < len(stored)]
        rows_of |= dict.fromkeys(repeated, slice(0, 0))
        rows = [(position, *row) for position in repeated for row in records.mentions_of(db, stored[position])]
        if rows:
            owners, mentions, events, confidence = map(np.array, zip(*rows, strict=True))
            known = records.table_of(db, resolver, mentions)
            parts.append((known.spans, known.vectors, events, confidence, footers.recognise(db, resolver, known)))
            rows_of |= {n: slice(*new + np.searchsorted(owners, [n, n + 1])) for n in repeated}
        spans, vectors, events, confidence, in_footer = map(np.concatenate, zip(*parts, strict=True))

        encoded = []
        for position in order:
            document, (own, own_spans) = batch[position], repeats.mentions(len(stored) + position, rows_of, spans)
            is_raw = document.mentions is None
            marked = with_mentions(document, own_spans.tolist()) if is_raw else document
            encoded.append(Encoded(marked, is_raw, self.summaries, vectors[own], events[own], confidence[own]))
        return encoded, {*settlement.groups[found.in_footer].tolist(), *events[in_footer].tolist()}
