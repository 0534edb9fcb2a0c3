"""What an addition changed, and what a store holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cdecr_hf.documents import Document

LISTED_IDS = 8


@dataclass(frozen=True, slots=True)
class Addition:
    """The given documents with the store's event ids, and what became of the store's events.

    `new` and `grown` hold event ids. `merged` leads from each id that has gone out of use to the one that took its
    place. `added` and `replaced` count documents; the others were stored already.
    """

    documents: Sequence[Document] = field(repr=False)
    added: int
    replaced: int
    new: list[str]
    grown: list[str]
    merged: dict[str, str]

    def __str__(self) -> str:
        known = len(self.documents) - self.added - self.replaced
        merged = [f"{old} into {current}" for old, current in self.merged.items()]
        return (
            f"Documents: {self.added:,} added, {self.replaced:,} replaced, {known:,} stored already.\n"
            f"Events: {_listed(self.new, 'new')}, {_listed(self.grown, 'grown')}, {_listed(merged, 'merged')}."
        )


@dataclass(frozen=True, slots=True)
class Info:
    """`model` is the name that the checkpoint was loaded by; `merged` counts the ids that lead to another."""

    format_version: int
    model: str | None
    documents: int
    mentions: int
    events: int
    merged: int
    first_day: str | None
    last_day: str | None


def _listed(ids: list[str], kind: str) -> str:
    shown = ", ".join(ids[:LISTED_IDS] + ["..."] * (len(ids) > LISTED_IDS))
    return f"{len(ids):,} {kind}" + (f" ({shown})" if ids else "")
