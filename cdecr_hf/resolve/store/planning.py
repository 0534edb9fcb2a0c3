"""Which of the given documents a store must encode, and in which batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from sqlite3 import Connection

from cdecr_hf.documents import Document, InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.spool import Spool
from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.mentions import unresolved
from cdecr_hf.resolve.store import naming, records

BATCH_DOCUMENTS, BATCH_CHARACTERS = 1_000, 4_000_000


def as_taken(db: Connection, documents: Sequence[Document], replacing: bool) -> Sequence[Document]:
    """The documents under the ids that they have in the store, and without any earlier run's results."""
    renamed = naming.renamed(db, documents, replacing)
    taken = (unresolved(renamed.get(position, document)) for position, document in enumerate(documents))
    return Spool(taken) if isinstance(documents, Spool) else list(taken)


def unknown(db: Connection, documents: Iterable[Document], replacing: bool) -> tuple[list[int], list[str]]:
    """The positions of the documents to encode; and the ids of those that are left as they are stored, although
    their summaries or other fields differ."""
    positions, ignored = [], []
    for position, document in enumerate(documents):
        if (number := records.number_of(db, document.id)) is None:
            positions.append(position)
            continue
        stored = records.stored(db, number)
        if (conflict := _conflict(document, stored)) and not replacing:
            raise InputError(
                f"the store has a document {shown(document.id)} with {conflict}; give this one another id, or "
                "put it in that one's place with --replace"
            )
        if conflict or _adds_to(document, stored):
            positions += [position] * replacing
            ignored += [document.id] * (not replacing)
    return positions, ignored


def batches(documents: Sequence[Document], positions: Iterable[int]) -> Iterator[list[int]]:
    """Positions in batches, by date and then by content. What is left after some batches is cut at the same places,
    so a run that is killed and started again ends as if it had not been."""
    chosen = ((position, documents[position]) for position in positions)
    batch: list[int] = []
    filled = 0
    for *_, length, position in sorted((day_of(d), records.ticket_of(d), len(d.text), n) for n, d in chosen):
        batch.append(position)
        filled += length
        if len(batch) == BATCH_DOCUMENTS or filled >= BATCH_CHARACTERS:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def _conflict(given: Document, stored: Document) -> str | None:
    """What keeps the stored document's events from being those of the given one."""
    differs = {
        "other text": given.text != stored.text,
        "another title": given.title != stored.title,
        "another date": given.date != stored.date,
        "other mentions": given.mentions is not None and records.spans_of(given) != records.spans_of(stored),
    }
    return next((name for name, found in differs.items() if found), None)


def _adds_to(given: Document, stored: Document) -> bool:
    """Whether the same article comes with summaries or fields that the store does not have."""
    kept = {(m.start, m.end): m for m in stored.mentions or ()}
    pairs = ((m, kept[m.start, m.end]) for m in given.mentions or ())
    return _fields(given) != _fields(stored) or any(
        m.id != old.id or m.summary not in (None, old.summary) or not m.extra.items() <= old.extra.items()
        for m, old in pairs
    )


def _fields(document: Document) -> Document:
    return replace(document, mentions=None, title_mentions=())
