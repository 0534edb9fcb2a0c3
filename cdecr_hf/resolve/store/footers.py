"""The rule `boilerplate` in a store, which remembers the sentences that it has found to be footers.

A footer shows only once unrelated articles have it. By then its mentions in related ones may be an event; that event
is taken apart.
"""

from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from cdecr_hf.documents.digest import digest
from cdecr_hf.linking import Links, MentionTable
from cdecr_hf.linking.rules import boilerplate
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import LIST, column, listed
from cdecr_hf.resolve.store.ledger import EVENTS, Settlement

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver

BLOCK = 16_384


def recognise(db: Connection, resolver: "Resolver", table: MentionTable) -> np.ndarray:
    """Which rows are in footers: those that the table's documents show to be, and those found earlier."""
    config = resolver.config
    if table.evidence is None or "boilerplate" not in config.rules:
        return np.zeros(len(table), bool)
    wordings = _wordings(table)
    shown = wordings[boilerplate(table.evidence, config.rule_thresholds or {})]
    db.execute("INSERT OR IGNORE INTO footers SELECT value FROM json_each(?)", (listed(set(shown.tolist())),))
    return _are_known(db, wordings)


def take_apart(db: Connection, resolver: "Resolver", events: set[int]) -> Settlement:
    """Make each mention that these events have in a footer an event of its own."""
    members = (EVENTS.members_of(db, event) for event in events)
    mentions = np.array(sorted(mention for own in members if len(own) > 1 for mention in own), np.int64)
    if not len(mentions):
        return Settlement(mentions, {}, {})
    blocks = np.split(mentions, range(BLOCK, len(mentions), BLOCK))
    mentions = mentions[_are_known(db, np.concatenate([_wordings(records.table_of(db, resolver, b)) for b in blocks]))]
    alone, no_links = np.arange(len(mentions)), np.empty(0, int)
    confidence = Links(alone, no_links, no_links, np.empty(0)).confidence(resolver.config.calibration)
    records.set_confidence(db, mentions, confidence.round(3))
    return EVENTS.regroup(db, mentions, EVENTS.release(db, mentions), alone, {})


def _are_known(db: Connection, wordings: np.ndarray) -> np.ndarray:
    query = f"SELECT wording FROM footers WHERE wording IN {LIST}"
    return np.isin(wordings, np.array(column(db, query, listed(set(wordings.tolist()))), np.int64))


def _wordings(table: MentionTable) -> np.ndarray:
    """For each row, a digest of the words of its sentence."""
    assert table.evidence
    sentences = table.evidence.of_sentences["sentence"]
    words = np.split(sentences.indices, sentences.indptr[1:-1])
    digests = [int.from_bytes(digest(str(sorted(own.tolist())), size=7)) for own in words]
    return np.array(digests, np.int64)[table.evidence.sentence]
