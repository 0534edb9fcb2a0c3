"""The rule `--window-days`: two mentions are candidates only if their articles are near in date.

It limits candidates and not scores, so an event may outlast the window if it keeps being reported.
"""

from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from cdecr_hf.documents import Document, InputError
from cdecr_hf.linking.candidates import Candidates, Neighbours
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models.pairing import pairs_of

if TYPE_CHECKING:
    from cdecr_hf.models.configuration import CdecrConfig

# Later than any date. A document without one is inside every window.
UNDATED = date.max.toordinal() + 1


def day_of(document: Document) -> int:
    return date.fromisoformat(document.date[:10]).toordinal() if document.date else UNDATED


def check_window(days: int | None) -> None:
    if days is not None and not 0 <= days <= UNDATED:
        raise InputError(f"--window-days takes a number from 0 to {UNDATED:,}, not {days}")


def first_days(days: np.ndarray, window: int | None) -> np.ndarray:
    """The earliest day that a mention of each of these days may be linked to."""
    return np.zeros_like(days) if window is None else np.where(days == UNDATED, 0, days - window)


def neighbours_within(table: MentionTable, config: "CdecrConfig", window: int | None, count: int) -> Candidates:
    """The neighbours of the table's first `count` rows among themselves, at most `window` days apart."""
    if window is None:
        return Neighbours.of(table, config, np.arange(count, dtype=np.int32))
    days = np.array([day_of(document) for document in table.documents], np.int64)[table.document_of[:count]]
    return _Windowed(table, config, days, window)


class _Windowed:
    """Searches period by period, so that look-alikes from other times do not take the places of near neighbours."""

    def __init__(self, table: MentionTable, config: "CdecrConfig", days: np.ndarray, window: int) -> None:
        self.table, self.days, self.since = table, days, first_days(days, window)
        rows = np.argsort(days, kind="stable").astype(np.int32)
        dated = rows[days[rows] != UNDATED]
        # Two days inside one window are in the same period or in consecutive ones.
        periods = (days[dated] - days.min(initial=UNDATED)) // (window + 1)
        distinct = np.unique(periods)
        starts, ends = np.searchsorted(periods, distinct), np.searchsorted(periods, distinct + 2)
        reaches_further = np.diff(ends, prepend=0) > 0
        groups = [dated[start:end] for start, end in zip(starts[reaches_further], ends[reaches_further], strict=True)]
        if len(dated) < len(rows):
            groups.append(rows)
        self.searches = [Neighbours.of(table, config, np.sort(group)) for group in groups]

    def propose(self, labels: np.ndarray) -> np.ndarray:
        keys = np.unique(np.concatenate([np.empty(0, np.int64), *(s.propose(labels) for s in self.searches)]))
        a, b = pairs_of(keys)
        return keys[(self.days[a] >= self.since[b]) & (self.days[b] >= self.since[a])]
