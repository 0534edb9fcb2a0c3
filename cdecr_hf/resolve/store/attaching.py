"""Linking a batch of new mentions together with the stored events near them.

Only a bounded set of stored mentions is loaded: the batch's neighbours, and a sample of their events to check merges.
"""

from dataclasses import dataclass, replace
from sqlite3 import Connection

import numpy as np

from cdecr_hf.linking import Candidates, MentionTable, Rules, link
from cdecr_hf.linking.window import day_of, first_days, neighbours_within
from cdecr_hf.models.pairing import pair_keys
from cdecr_hf.resolve.store import footers, records
from cdecr_hf.resolve.store.database import ROW_BITS, column
from cdecr_hf.resolve.store.index import Index

# Stored documents and mentions loaded for each new one, and for a batch however small.
DOCUMENTS_EACH, DOCUMENTS_AT_LEAST = 10, 500
MENTIONS_EACH, MENTIONS_AT_LEAST = 3, 10_000
MOST_SAMPLED = 16
# Two stored events were found to differ once, and an article that just tips the balance is wrong more often than right.
# So they merge only at this many times the odds that any other merge needs; `benchmarks.feed merges` compares values.
MERGE_ODDS = 8
# An LLM may have told apart what the local model is sure of. Among reviewed articles, the odds are out of its reach.
REVIEWED_MERGE_ODDS = 1e9


@dataclass(frozen=True)
class Attachment:
    """A row for each of the batch's mentions, and then for each stored one that was loaded. `events` has the stored
    ones' present events, and 0 for the batch's; `confidence` has only the batch's rows."""

    labels: np.ndarray
    events: np.ndarray
    in_footer: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class _Budget:
    documents: int
    mentions: int

    def admits(self, mentions: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Which of the mentions to load: as many whole ranks as fit, and rank 0 in any case."""
        for limit in range(ranks.max(initial=0) + 1, 1, -1):
            loaded = np.unique(mentions[ranks < limit])
            if len(loaded) <= self.mentions and len(np.unique(loaded >> ROW_BITS)) <= self.documents:
                return ranks < limit
        return ranks < 1


@dataclass
class _BatchCandidates:
    """The new mentions' neighbours among themselves; and once, their `stored` neighbours."""

    table: MentionTable
    own: Candidates
    stored: np.ndarray

    def propose(self, labels: np.ndarray) -> np.ndarray:
        keys, self.stored = np.union1d(self.own.propose(labels), self.stored), self.stored[:0]
        return keys


def attach(index: Index, table: MentionTable, window: int | None, former: np.ndarray | None = None) -> Attachment:
    """Link the table's mentions with the events of the index's store.

    Mentions that are being linked again are also compared with what is left of their `former` events.
    """
    db, resolver, config, new = index.db, index.resolver, index.resolver.config, len(table)
    budget = _Budget(
        max(DOCUMENTS_AT_LEAST, DOCUMENTS_EACH * len(table.counts)), max(MENTIONS_AT_LEAST, MENTIONS_EACH * new)
    )
    since = first_days(np.array([day_of(document) for document in table.documents])[table.document_of], window)
    hits = index.search(table.keys(np.arange(new)), since, config.neighbours)
    hits = _in_best_documents(hits, table.counts, budget.documents)
    if former is not None:
        hits = np.concatenate([hits, _hits_in(db, former)])
    queries, _, neighbours, found = hits[budget.admits(hits[:, 2], hits[:, 1])].T

    stored, events, lone = _with_samples(db, neighbours, found, budget)
    odds: float = MERGE_ODDS
    if len(stored):
        loaded = records.table_of(db, resolver, stored)
        table = MentionTable.join([table, loaded], [*table.documents, *loaded.documents])
        if any(map(records.is_reviewed, loaded.documents)):
            odds = REVIEWED_MERGE_ODDS
    existing = np.concatenate([np.arange(new), new + np.unique(events, return_inverse=True)[1]])
    own = neighbours_within(table, config, window, new)
    candidates = _BatchCandidates(table, own, pair_keys(queries, new + np.searchsorted(stored, neighbours)))
    in_footer = footers.recognise(db, resolver, table)
    rules = replace(Rules.of(config), boilerplate=in_footer, settled=np.arange(len(table)) >= new, settled_odds=odds)
    links = link(candidates, resolver.scorer, rules, existing)

    confidence = links.confidence(config.calibration).round(3)
    # A stored mention that was alone, and now is not, has its confidence from its new links.
    joined = lone & (np.bincount(links.labels)[links.labels[new:]] > 1)
    records.set_confidence(db, stored[joined], confidence[new:][joined])
    return Attachment(links.labels, np.concatenate([np.zeros(new, np.int64), events]), in_footer, confidence[:new])


def _hits_in(db: Connection, events: np.ndarray) -> np.ndarray:
    """Rows as `Index.search` gives them, which pair each query with one mention of its event, if that has any."""
    query = "SELECT number FROM mentions WHERE event = ? ORDER BY ticket LIMIT 1"
    rows = [
        (row, 0, mention, event) for row, event in enumerate(events.tolist()) for mention in column(db, query, event)
    ]
    return np.array(rows, np.int64).reshape(-1, 4)


def _in_best_documents(hits: np.ndarray, counts: np.ndarray, budget: int) -> np.ndarray:
    """The hits in the `budget` stored documents with the most votes. Each new document has one vote, which its
    mentions share out, mostly to their nearest hits."""
    queries, ranks, mentions, _ = hits.T
    _, document = np.unique(mentions >> ROW_BITS, return_inverse=True)
    votes = np.bincount(document, 1 / (np.repeat(counts, counts)[queries] * (1 + ranks) ** 2))
    return hits[np.isin(document, np.argsort(-votes, kind="stable")[:budget])]


def _with_samples(
    db: Connection, neighbours: np.ndarray, events: np.ndarray, budget: _Budget
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The neighbours and further mentions of their events, in ascending order; their events; and whether each is its
    event's only one.

    Documents are drawn and not mentions, so that the events of one story are sampled from the same few.
    """
    query = f"SELECT number FROM mentions WHERE event = ? ORDER BY ticket, number LIMIT {MOST_SAMPLED}"
    members = {event: column(db, query, event) for event in np.unique(events).tolist()}
    rows = [(mention, event, 0) for mention, event in zip(neighbours.tolist(), events.tolist(), strict=True)]
    rows += [(mention, event, rank) for event in members for rank, mention in enumerate(members[event], 1)]
    mentions, owners, ranks = np.array(rows, np.int64).reshape(-1, 3).T
    kept = budget.admits(mentions, ranks)
    mentions, first = np.unique(mentions[kept], return_index=True)
    owners = owners[kept][first]
    return mentions, owners, np.array([len(members[event]) == 1 for event in owners.tolist()], bool)
