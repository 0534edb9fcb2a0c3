"""A table's links, back into its documents as numbered events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.linking import Links, MentionTable
from cdecr_hf.linking.rules import boilerplate
from cdecr_hf.resolve.chunks import OnDemand
from cdecr_hf.resolve.mentions import unresolved, with_events
from cdecr_hf.resolve.repeats import Repeats


def labelled(repeats: Repeats, order: list[int], table: MentionTable, links: Links, config: Any) -> Sequence[Document]:
    """The whole documents with their events, each made when asked for. The table has them in this `order`."""
    confidence = links.confidence(config.calibration).round(3)
    rows_of = dict(zip(order, table.rows(), strict=True))
    mentions = {position: repeats.mentions(position, rows_of, table.spans) for position in order}
    # A footer is no event, however many copies have it.
    in_footer = np.zeros(len(table), bool)
    if repeats.originals and table.evidence and "boilerplate" in config.rules:
        in_footer = boilerplate(table.evidence, config.rule_thresholds)
    numbers = dict(zip(order, _event_numbers([rows for rows, _ in mentions.values()], links, in_footer), strict=True))

    def document_at(position: int) -> Document:
        (rows, spans), clusters = mentions[position], [f"e{number}" for number in numbers[position].tolist()]
        return with_events(unresolved(repeats.documents[position]), spans.tolist(), clusters, confidence[rows].tolist())

    return OnDemand(document_at, range(len(repeats)))


def _event_numbers(documents: list[np.ndarray], links: Links, alone: np.ndarray) -> list[np.ndarray]:
    """For each document's rows, their events' numbers from 1, the largest first. Rows marked `alone` share none."""
    rows = np.concatenate([np.empty(0, int), *documents])
    labels = np.where(alone[rows], len(alone) + np.arange(len(rows)), links.labels[rows])
    largest_first = np.argsort(-np.bincount(labels), kind="stable")
    numbers = np.argsort(largest_first)[labels] + 1
    return np.split(numbers, np.cumsum([len(own) for own in documents], dtype=int))[:-1]
