"""An LLM's review of a batch, which may join its mentions to stored events through their descriptions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from sqlite3 import Connection

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.llm import Estimate
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.store import grouping, records
from cdecr_hf.resolve.store.database import ROW_BITS, column, set_setting, setting
from cdecr_hf.resolve.store.ledger import EVENTS
from cdecr_hf.resolve.store.records import Encoded, in_row_order
from cdecr_hf.review import KnownEvent, Reviewed, Reviewer

# A known story offers the most prominent events of its latest reports.
REPORTS_READ, EVENTS_A_STORY = 10, 100
# A description that starts so names a group, which is joined by its name whatever the story.
GROUP_MARK = "#"


def review(
    db: Connection, reviewer: Reviewer, batch: list[Encoded], last_event: int, sent: int, progress: bool
) -> tuple[list[Encoded], Reviewed]:
    """The batch with the reviewer's events in place of its own, and what the review did.

    The events up to `last_event` are stored ones. The numbers after it are handed out again.
    """
    documents, known, detected = _for_review(db, batch, last_event)
    reviewed = reviewer.review(documents, known=list(known.values()), detected=detected, sent=sent, progress=progress)

    mentions = [mention for document in reviewed.documents for mention in in_row_order(document)]
    clusters = list(dict.fromkeys(mention.cluster or "" for mention in mentions))
    stored = np.array([int(cluster[1:]) if cluster in known else 0 for cluster in clusters], np.int64)
    set_setting(db, "last_event", last_event)
    numbers = dict(zip(clusters, EVENTS.settle(db, np.arange(len(stored)), stored).groups.tolist(), strict=True))
    groups = {m.description: numbers[m.cluster or ""] for m in mentions if (m.description or "").startswith(GROUP_MARK)}
    set_setting(db, "named_events", groups | setting(db, "named_events", {}))
    pairs = zip(batch, reviewed.documents, strict=True)
    return [_with_verdicts(item, document, numbers) for item, document in pairs], reviewed


def estimate(db: Connection, reviewer: Reviewer, batch: list[Encoded], last_event: int) -> Estimate:
    """What `review` would send."""
    documents, known, detected = _for_review(db, batch, last_event)
    return reviewer.estimate(documents, known=list(known.values()), detected=detected)


def _for_review(
    db: Connection, batch: list[Encoded], last_event: int
) -> tuple[list[Document], dict[str, KnownEvent], set[str]]:
    """The documents, the stored events that they may join, and the ids of those whose mentions were detected."""
    documents = _as_if_stored(db, batch)
    detected = {item.document.id for item in batch if item.is_detected}
    return documents, _known_events(db, documents, last_event), detected


def _as_if_stored(db: Connection, batch: list[Encoded]) -> list[Document]:
    """The documents with the events, stories and originals that they would have without a review."""
    db.execute("SAVEPOINT unreviewed")
    numbers = [records.insert(db, item) for item in batch]
    grouping.place(db, numbers)
    documents = [records.labelled(db, number) for number in numbers]
    db.execute("ROLLBACK TO unreviewed")
    return documents


def _known_events(db: Connection, documents: Sequence[Document], last_event: int) -> dict[str, KnownEvent]:
    """The stored events that the documents are linked to, those of their stories, and the named groups."""
    known: dict[str, KnownEvent] = {}
    for story in sorted({int((document.story or "")[1:]) for document in documents}):
        query = (
            "SELECT number FROM articles WHERE story = ? AND original IS NULL ORDER BY day DESC, number DESC LIMIT ?"
        )
        result = Result(records.labelled(db, number) for number in column(db, query, story, REPORTS_READ))
        for found in result.stories:
            prominent = sorted(found.events, key=found.prominence, reverse=True)[:EVENTS_A_STORY]
            known |= _described(result, (event.id for event in prominent))

    linked = {int((m.cluster or "")[1:]) for document in documents for m in in_row_order(document)}
    named = {EVENTS.follow(db, event): name for name, event in setting(db, "named_events", {}).items()}
    by_latest_document: dict[int, list[str]] = {}
    for event in sorted(linked.union(named)):
        if event <= last_event and EVENTS.id(event) not in known:
            for mention in column(db, "SELECT max(number) FROM mentions WHERE event = ? GROUP BY event", event):
                by_latest_document.setdefault(mention >> ROW_BITS, []).append(EVENTS.id(event))
    for number, ids in by_latest_document.items():
        known |= _described(Result([records.labelled(db, number)]), ids)
    # A label comes from the latest mentions, which lack the name if they were not reviewed.
    for event, name in named.items():
        if found_event := known.get(EVENTS.id(event)):
            known[found_event.id] = replace(found_event, description=name)
    return known


def _described(result: Result, ids: Iterable[str]) -> dict[str, KnownEvent]:
    events = {event.id: event for event in result.events}
    described = {}
    for name in ids:
        document = events[name].documents[0]
        described[name] = KnownEvent(name, events[name].label, document.story, document.date)
    return described


def _with_verdicts(item: Encoded, reviewed: Document, numbers: dict[str, int]) -> Encoded:
    row_of = {mention.id: row for row, mention in enumerate(in_row_order(item.document))}
    kept = in_row_order(reviewed)
    rows = [row_of[mention.id] for mention in kept]
    return item._replace(
        document=replace(item.document, mentions=reviewed.mentions, title_mentions=reviewed.title_mentions),
        vectors=item.vectors[rows],
        events=np.array([numbers[mention.cluster or ""] for mention in kept], np.int64),
        confidence=item.confidence[rows],
    )
