"""Clustering a batch of new mentions together with the stored events near them.

Only two bounded sets of stored mentions are loaded: the batch's neighbours, to find which events it may belong to,
and a sample of each of those events, to check the merges.
"""

from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from cdecr_hf.resolve.clustering import cluster
from cdecr_hf.resolve.linking import Links, merge_rule
from cdecr_hf.resolve.pairs import Cascade
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import ROW_BITS
from cdecr_hf.resolve.store.index import Index
from cdecr_hf.resolve.table import MentionTable

# Stored documents and mentions loaded for each new one, and for a batch however small.
DOCUMENTS_EACH, DOCUMENTS_AT_LEAST = 10, 500
MENTIONS_EACH, MENTIONS_AT_LEAST = 3, 10_000
# An event's sample shrinks from the most towards the least, until the samples fit those bounds.
MOST_SAMPLED, LEAST_SAMPLED = 16, 3


@dataclass(frozen=True)
class Attachment:
    """The new mentions, then the sampled stored ones. The new ones have 0 for `events`; `lone` are the rows, and
    `lone_mentions` the numbers, of stored mentions that were alone in their event."""

    labels: np.ndarray
    confidence: np.ndarray
    events: np.ndarray
    lone: np.ndarray
    lone_mentions: np.ndarray


@dataclass(frozen=True)
class _Budget:
    documents: int
    mentions: int

    def admits(self, mentions: np.ndarray, ranks: np.ndarray, least: int) -> np.ndarray:
        """Which of the mentions to load: as many whole ranks as fit, and the first `least` in any case."""
        for limit in range(ranks.max(initial=0) + 1, least, -1):
            loaded = np.unique(mentions[ranks < limit])
            if len(loaded) <= self.mentions and len(np.unique(loaded >> ROW_BITS)) <= self.documents:
                return ranks < limit
        return ranks < least


def attach(index: Index, table: MentionTable, days: np.ndarray, window: int | None) -> Attachment:
    """Cluster the table's mentions, which have these `days`, with the events of the index's store."""
    db, resolver, config, new = index.db, index.resolver, index.resolver.config, len(table)
    budget = _Budget(
        max(DOCUMENTS_AT_LEAST, DOCUMENTS_EACH * len(table.counts)), max(MENTIONS_AT_LEAST, MENTIONS_EACH * new)
    )
    since = np.zeros_like(days) if window is None else np.where(days == records.UNDATED, 0, days - window)

    own = resolver.link(table)
    near = (days[own.a] >= since[own.b]) & (days[own.b] >= since[own.a])
    hits = index.search(table.keys(np.arange(new)), since, config.neighbours)
    hits = _in_best_documents(hits, table.counts, budget.documents)
    queries, _, neighbours, found = hits[budget.admits(hits[:, 2], hits[:, 1], least=1)].T
    loaded, position = np.unique(neighbours, return_inverse=True)
    probability = _scorer(db, resolver, table, loaded)(queries, new + position)

    proposed = np.unique(found[probability >= config.threshold])
    sample, sample_events, lone = _sample(db, proposed, budget)
    # A link to an event goes to the first of its sampled mentions, or else to a last row that stands for all others.
    first = np.append(new + np.unique(sample_events, return_index=True)[1], new + len(sample))
    targets = first[np.where(np.isin(found, proposed), np.searchsorted(proposed, found), -1)]
    a, b = np.concatenate([own.a[near], queries]), np.concatenate([own.b[near], targets])
    probability = np.concatenate([own.probability[near], probability])

    labels = own.labels
    if len(sample) or not near.all():
        existing = np.concatenate([np.arange(new), new + np.searchsorted(proposed, sample_events)])
        score, real = _scorer(db, resolver, table, sample), b < len(existing)
        labels = cluster(existing, a[real], b[real], probability[real], score, **merge_rule(config))
    confidence = Links(np.append(labels, len(labels)), a, b, probability).confidence(config.calibration)[:-1]
    events = np.concatenate([np.zeros(new, np.int64), sample_events])
    return Attachment(labels, confidence.round(3), events, new + np.flatnonzero(lone), sample[lone])


def _scorer(db: Connection, resolver: Resolver, table: MentionTable, stored: np.ndarray) -> Cascade:
    """Scores pairs among the table's mentions and, after them, the `stored` ones."""
    if len(stored):
        table = MentionTable.join([table, records.table_of(db, resolver, stored)])
    return Cascade(resolver.model, table, resolver.judge)


def _in_best_documents(hits: np.ndarray, counts: np.ndarray, budget: int) -> np.ndarray:
    """The hits in the `budget` stored documents with the most votes. Each new document has one vote, which its
    mentions share out, mostly to their nearest hits."""
    queries, ranks, mentions, _ = hits.T
    _, document = np.unique(mentions >> ROW_BITS, return_inverse=True)
    votes = np.bincount(document, 1 / (np.repeat(counts, counts)[queries] * (1 + ranks) ** 2))
    return hits[np.isin(document, np.argsort(-votes, kind="stable")[:budget])]


def _sample(db: Connection, events: np.ndarray, budget: _Budget) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Some mentions of each event, in ascending order; their events; and whether each is its event's only one.

    Tickets are drawn for documents and not for mentions, so that the events of one story are sampled from the same few.
    """
    query = f"SELECT number FROM mentions WHERE event = ? ORDER BY ticket, number LIMIT {MOST_SAMPLED}"
    rows = []
    for event in events.tolist():
        members = db.execute(query, (event,)).fetchall()
        rows += [(mention, event, place, len(members)) for place, (mention,) in enumerate(members)]
    mentions, owners, places, sizes = np.array(sorted(rows), np.int64).reshape(-1, 4).T
    kept = budget.admits(mentions, places, LEAST_SAMPLED)
    return mentions[kept], owners[kept], sizes[kept] == 1
