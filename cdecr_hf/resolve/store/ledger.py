"""The ids of events and of stories: handing them out, merging and splitting them, and following an old one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.resolve.store.database import column, set_setting, setting


class Settlement(NamedTuple):
    """Each member's group; the group that each merged one went into; and where parts of each split one went."""

    groups: np.ndarray
    merged: dict[int, int]
    split: dict[int, list[int]]


@dataclass(frozen=True)
class Ledger:
    """Numbered groups: events of mentions, or stories of documents. A member that is in none yet has group 0.

    `kind` is also the name of the group's column in the two tables.
    """

    kind: str
    members: str
    merges: str

    def id(self, group: int) -> str:
        return f"{self.kind[0]}{group}"

    def last(self, db: Connection) -> int:
        """The greatest number ever handed out. It only rises, so no id is used twice."""
        return setting(db, f"last_{self.kind}", 0)

    def members_of(self, db: Connection, group: int) -> list[int]:
        return column(db, f"SELECT number FROM {self.members} WHERE {self.kind} = ? ORDER BY number", group)

    def assign(self, db: Connection, members: np.ndarray, groups: np.ndarray) -> None:
        rows = zip(groups.tolist(), members.tolist(), strict=True)
        db.executemany(f"UPDATE {self.members} SET {self.kind} = ? WHERE number = ?", rows)

    def settle(self, db: Connection, labels: np.ndarray, former: np.ndarray) -> Settlement:
        """Number the clusters `labels`, whose members were in the groups `former`, and record the merges.

        A group goes on in the cluster that has its largest part. A cluster takes the oldest number that goes on in
        it, or else a new one.
        """
        distinct, clusters = np.unique(labels, return_inverse=True)
        parts, sizes = np.unique(np.column_stack([former, clusters])[former > 0], axis=0, return_counts=True)
        successors = defaultdict(list)
        for group, cluster in parts[np.argsort(-sizes, kind="stable")].tolist():
            successors[group].append(cluster)
        numbers = np.zeros(len(distinct), np.int64)
        for group in sorted(successors, reverse=True):
            numbers[successors[group][0]] = group
        new, last = np.flatnonzero(numbers == 0), self.last(db)
        numbers[new] = last + 1 + np.arange(len(new))
        set_setting(db, f"last_{self.kind}", last + len(new))

        went_to = {group: numbers[successors[group]].tolist() for group in sorted(successors)}
        merged = {group: to[0] for group, to in went_to.items() if to[0] != group}
        for table in (self.members, self.merges):
            query = f"UPDATE {table} SET {self.kind} = ? WHERE {self.kind} = ?"
            db.executemany(query, ((to, old) for old, to in merged.items()))
        db.executemany(f"INSERT INTO {self.merges} VALUES (?, ?)", merged.items())
        return Settlement(numbers[clusters], merged, {group: to[1:] for group, to in went_to.items() if to[1:]})

    def release(self, db: Connection, members: np.ndarray) -> np.ndarray:
        """Take members out of their groups until `regroup`, and return those groups."""
        query = f"SELECT {self.kind} FROM {self.members} WHERE number = ?"
        former = np.array([column(db, query, member)[0] for member in members.tolist()], np.int64)
        self.assign(db, members, np.zeros_like(former))
        return former

    def regroup(
        self, db: Connection, members: np.ndarray, former: np.ndarray, labels: np.ndarray, joined: dict[int, int]
    ) -> Settlement:
        """Put released members in the clusters `labels` (from 0 up). The rest of each group stays together, and is in
        the cluster that `joined` gives for it, if any."""
        rows = np.column_stack([members, former, labels]).tolist()
        for group in sorted({*former.tolist(), *joined}):
            rows += [(member, group, joined.get(group, -group)) for member in self.members_of(db, group)]
        members, former, labels = np.array(rows, np.int64).reshape(-1, 3).T
        settlement = self.settle(db, labels, former)
        self.assign(db, members, settlement.groups)
        return settlement

    def follow(self, db: Connection, group: int) -> int:
        """The group that this one is part of now."""
        row = db.execute(f"SELECT {self.kind} FROM {self.merges} WHERE old = ?", (group,)).fetchone()
        return row[0] if row else group

    def find(self, db: Connection, given: str) -> int:
        """The group that an id, old or current, leads to."""
        if not re.fullmatch(self.kind[0] + "[1-9][0-9]{0,17}", given) or int(given[1:]) > self.last(db):
            raise InputError(f"the store has never had the {self.kind} {shown(given)}")
        group = self.follow(db, int(given[1:]))
        if not db.execute(f"SELECT 1 FROM {self.members} WHERE {self.kind} = ?", (group,)).fetchone():
            raise InputError(f"the {self.kind} {given} is gone: the documents that told of it were removed or replaced")
        return group


EVENTS = Ledger("event", "mentions", "merges")
STORIES = Ledger("story", "articles", "story_merges")
