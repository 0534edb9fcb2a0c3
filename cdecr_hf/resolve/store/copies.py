"""Finding which of a store's documents are near-copies of earlier ones."""

from collections import Counter
from collections.abc import Iterable
from sqlite3 import Connection

from cdecr_hf.documents import Document
from cdecr_hf.resolve.repeats import Repeats
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import column
from cdecr_hf.stories import originals, signature
from cdecr_hf.stories.copies import ARTICLES_A_KEY, LEAST_SHARED_KEYS, MOST_COMPARED

# A document that has lost its id is being replaced, and its new version is no copy of it.
_HOLDERS = f"""SELECT document FROM signatures JOIN documents ON number = document WHERE key = ? AND id IS NOT NULL
    ORDER BY document DESC LIMIT {ARTICLES_A_KEY}"""


def mark_copies(db: Connection, documents: dict[int, Document]) -> dict[int, Document]:
    """Record the original of each of these numbered documents that has one. Returns the others, the reports."""
    signatures = {number: signature(document).tolist() for number, document in documents.items()}
    likely = likely_originals(db, signatures.values())
    compared = {number: records.stored(db, number) for number in sorted(likely)} | documents
    numbers, found = list(compared), originals(list(compared.values()), len(likely))[len(likely) :].tolist()

    reports = {}
    for (number, document), position in zip(documents.items(), found, strict=True):
        original = numbers[position] if position >= 0 else None
        db.execute("UPDATE articles SET original = ? WHERE number = ?", (original, number))
        if original is None:
            reports[number] = document
            db.executemany("REPLACE INTO signatures VALUES (?, ?)", ((key, number) for key in signatures[number]))
    return reports


def likely_originals(db: Connection, signatures: Iterable[list[int]]) -> set[int]:
    """The stored documents that those with these signatures may be copies of."""
    likely: set[int] = set()
    for keys in signatures:
        shared = Counter(holder for key in keys for holder in column(db, _HOLDERS, key))
        likely.update(holder for holder, n in shared.most_common(MOST_COMPARED) if n >= LEAST_SHARED_KEYS * len(keys))
    return likely


def repeats_in(db: Connection, batch: list[Document], window: int | None) -> tuple[list[int], Repeats]:
    """The numbers of the stored documents that a batch may repeat; and those documents, followed by the batch's."""
    raw = (signature(document).tolist() for document in batch if document.mentions is None)
    likely = likely_originals(db, raw).difference(records.number_of(db, document.id) for document in batch)
    # The vector of a mention with a summary would not fit a copy, which has none.
    stored = {n: records.stored(db, n) for n in sorted(likely)}
    stored = {n: document for n, document in stored.items() if not any(m.summary for m in document.mentions or ())}
    documents = [*stored.values(), *batch]
    return list(stored), Repeats(documents, originals(documents, len(stored)), window, len(stored))
