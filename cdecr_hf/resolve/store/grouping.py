"""Putting a store's documents into stories. Only a bounded set of related documents is loaded, and no model."""

import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from sqlite3 import Connection, DatabaseError

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.linking.window import day_of
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.copies import mark_copies
from cdecr_hf.resolve.store.database import LIST, column, listed
from cdecr_hf.resolve.store.ledger import STORIES, Settlement
from cdecr_hf.stories import group
from cdecr_hf.stories.similarity import NEIGHBOURS_A_TERM
from cdecr_hf.stories.terms import SEARCH_TERMS, Frequencies, Terms, terms_of

# A document is compared with the stories that share most of its search terms, through some documents of each.
STORIES_EACH, MOST_SAMPLED = 3, 12
# Stored documents loaded for each new one, and for a batch however small.
DOCUMENTS_EACH, DOCUMENTS_AT_LEAST = 10, 500
# A feed goes on, and its earlier articles show which subjects will fill it. Counted only once, they would leave a young
# store surprised by common words, and joining stories that a single run keeps apart.
EARLIER_WEIGHT = 3

_NEAREST_IN_DATE = f"""
    SELECT number, story FROM articles WHERE story AND number IN (
        SELECT * FROM (SELECT document FROM terms WHERE term = :term AND day <= :day
            ORDER BY day DESC, document DESC LIMIT {NEIGHBOURS_A_TERM})
        UNION SELECT * FROM (SELECT document FROM terms WHERE term = :term AND day > :day
            ORDER BY day, document LIMIT {NEIGHBOURS_A_TERM}))"""


def place(db: Connection, numbers: list[int]) -> Settlement:
    """Give new documents their stories, and mark those that are copies."""
    documents = {number: records.with_stored_events(db, number) for number in numbers}
    rows = ((number, day_of(d), records.ticket_of(d)) for number, d in documents.items())
    db.executemany("INSERT INTO articles (number, day, ticket) VALUES (?, ?, ?)", rows)
    reports = mark_copies(db, documents)
    index_reports(db, reports)
    labels, stories = _grouped(db, reports)
    settlement = STORIES.settle(db, labels, stories)
    STORIES.assign(db, np.array(list(reports)), settlement.groups[: len(reports)])
    query = "UPDATE articles SET story = (SELECT story FROM articles AS o WHERE o.number = articles.original)"
    db.execute(f"{query} WHERE story = 0")
    return settlement


def regroup(db: Connection, numbers: list[int]) -> Settlement:
    """Group stored documents again, with each other and with the stories around them."""
    query = f"SELECT number FROM articles WHERE original IS NULL AND number IN {LIST} ORDER BY number"
    reports = {number: records.with_stored_events(db, number) for number in column(db, query, listed(numbers))}
    # Copies go with their originals.
    query = f"SELECT number, original FROM articles WHERE original IN {LIST} ORDER BY number"
    copies = dict(db.execute(query, (listed(reports),)))
    members = np.array([*reports, *copies], np.int64)
    former = STORIES.release(db, members)
    labels, stories = _grouped(db, reports)
    label_of = dict(zip(reports, labels.tolist(), strict=False))
    joined = dict(zip(stories[stories > 0].tolist(), labels[stories > 0].tolist(), strict=True))
    own = np.array([label_of[copies.get(number, number)] for number in members.tolist()], np.int64)
    return STORIES.regroup(db, members, former, own, joined)


def index_reports(db: Connection, reports: dict[int, Document]) -> None:
    """Count the words of documents that are no copies, and record their search terms."""
    terms = {number: terms_of(document) for number, document in reports.items()}
    before, added = _frequencies(db), Frequencies.of(terms.values())
    frequencies = Frequencies(before.counts + added.counts, before.articles + added.articles)
    db.execute("DELETE FROM frequencies")
    db.execute("INSERT INTO frequencies VALUES (?, ?)", (frequencies.articles, _packed(frequencies.counts)))
    for number, document in reports.items():
        buckets = _search_terms(terms[number], frequencies).buckets.tolist()
        db.executemany("REPLACE INTO terms VALUES (?, ?, ?)", ((term, day_of(document), number) for term in buckets))


def _grouped(db: Connection, reports: dict[int, Document]) -> tuple[np.ndarray, np.ndarray]:
    """A cluster and a present story (or 0) for the reports, and then for the stored documents that were loaded."""
    stored, own = _frequencies(db), Frequencies.of(map(terms_of, reports.values()))
    frequencies = Frequencies(
        own.counts + EARLIER_WEIGHT * (stored.counts - own.counts),
        own.articles + EARLIER_WEIGHT * (stored.articles - own.articles),
    )
    related = _related(db, reports.values(), frequencies, max(DOCUMENTS_AT_LEAST, DOCUMENTS_EACH * len(reports)))
    stories = np.array([*[0] * len(reports), *related.values()], np.int64)
    documents = chain(reports.values(), (records.with_stored_events(db, number) for number in related))
    return group(documents, np.where(stories > 0, stories, -1), frequencies), stories


def _related(db: Connection, reports: Iterable[Document], frequencies: Frequencies, budget: int) -> dict[int, int]:
    """The stored documents to compare these with, and their stories."""
    nearest: dict[int, int] = {}
    for document in reports:
        terms = _search_terms(terms_of(document), frequencies)
        votes: Counter[tuple[int, int]] = Counter()
        for term, weight in zip(terms.buckets.tolist(), terms.weights.tolist(), strict=True):
            votes.update(dict.fromkeys(db.execute(_NEAREST_IN_DATE, {"term": term, "day": day_of(document)}), weight))
        best: dict[int, int] = {}
        for (number, story), _ in votes.most_common():
            best.setdefault(story, number)
        nearest |= {number: story for story, number in list(best.items())[:STORIES_EACH]}

    query = f"SELECT number FROM articles WHERE story = ? AND original IS NULL ORDER BY ticket LIMIT {MOST_SAMPLED}"
    samples = {story: column(db, query, story) for story in sorted(set(nearest.values()))}
    for rank in range(MOST_SAMPLED):
        further = {sample[rank]: story for story, sample in samples.items() if rank < len(sample)}
        if len(nearest | further) > budget:
            break
        nearest |= further
    return nearest


def _search_terms(terms: Terms, frequencies: Frequencies) -> Terms:
    return frequencies.weighted(terms).heaviest(SEARCH_TERMS)


def _frequencies(db: Connection) -> Frequencies:
    row = db.execute("SELECT articles, counts FROM frequencies").fetchone()
    try:
        return Frequencies(np.frombuffer(zlib.decompress(row[1]), "<i4"), row[0]) if row else Frequencies.of(())
    except zlib.error:
        raise DatabaseError("its word counts are damaged; restore the store from a copy") from None


def _packed(counts: np.ndarray) -> bytes:
    return zlib.compress(counts.astype("<i4").tobytes(), level=1)
