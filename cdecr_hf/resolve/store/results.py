"""What an addition changed, and what a store holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cdecr_hf.documents import Document
from cdecr_hf.documents.errors import printable
from cdecr_hf.documents.outputs import output_path
from cdecr_hf.documents.values import dump_json

KINDS = ("new story", "development", "merged", "split", "duplicate")
LISTED_OF_A_KIND = 8


@dataclass(frozen=True, slots=True)
class Change:
    """One of the KINDS of change to a story, with the ids of the articles and events concerned.

    A development has its event's `label`, and a duplicate the id of its original. `merged` leads from each event or
    story id that has gone out of use to the one that took its place; `split` from an id to where its other parts went.
    """

    change: str
    story: str
    headline: str
    articles: list[str]
    events: list[str]
    label: str | None = None
    duplicate_of: str | None = None
    merged: dict[str, str] | None = None
    split: dict[str, list[str]] | None = None

    def __str__(self) -> str:
        details = [self.label] if self.label else []
        if self.duplicate_of:
            details.append(f"{self.articles[0]} copies {self.duplicate_of}")
        details += [f"{old} into {current}" for old, current in (self.merged or {}).items()]
        details += [f"{old} into {len(parts) + 1} parts" for old, parts in (self.split or {}).items()]
        shown = ", ".join(details[:LISTED_OF_A_KIND] + ["..."] * (len(details) > LISTED_OF_A_KIND))
        return printable(f"{self.change}: {self.headline}  [{self.story}]" + (f"  {shown}" if shown else ""))


@dataclass(frozen=True, slots=True)
class Addition:
    """The given documents with the store's ids, the `changes` to its stories, and what became of its events.

    `new` and `grown` hold event ids. `merged` leads from each id that has gone out of use to the one that took its
    place. `added` and `replaced` count documents; the others were stored already. `failed` counts a reviewer's
    answers that could not be used, in whose place the local result was stored.
    """

    documents: Sequence[Document] = field(repr=False)
    added: int
    replaced: int
    new: list[str]
    grown: list[str]
    merged: dict[str, str]
    changes: list[Change]
    failed: int

    def __str__(self) -> str:
        known = len(self.documents) - self.added - self.replaced
        return (
            f"Documents: {self.added:,} added, {self.replaced:,} replaced, {known:,} stored already.\n"
            f"Events: {len(self.new):,} new, {len(self.grown):,} grown, {len(self.merged):,} merged.\n"
            + listing(self.changes)
        )


@dataclass(frozen=True, slots=True)
class Info:
    """`model` is the name that the checkpoint was loaded by; `merged` counts the event ids that lead to another."""

    format_version: int
    model: str | None
    documents: int
    mentions: int
    events: int
    merged: int
    first_day: str | None
    last_day: str | None
    stories: int
    duplicates: int


def listing(changes: Sequence[Change]) -> str:
    """How many changes there are of each kind, and the few of each that concern the most articles."""
    counts = Counter(change.change for change in changes)
    lines = ["Changes: " + (", ".join(f"{kind} ({count:,})" for kind, count in counts.items()) or "none") + "."]
    for kind, count in counts.items():
        own = sorted((c for c in changes if c.change == kind), key=lambda change: -len(change.articles))
        lines += [f"  {change}" for change in own[:LISTED_OF_A_KIND]]
        if count > LISTED_OF_A_KIND:
            lines.append(f"  ... and {count - LISTED_OF_A_KIND:,} more")
    return "\n".join(lines)


def write_changes(changes: Iterable[Change], path: str | Path) -> None:
    """Write a line of JSON for each change, without the fields that its kind does not have."""
    with output_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for change in changes:
            file.write(dump_json({name: value for name, value in asdict(change).items() if value is not None}) + "\n")
