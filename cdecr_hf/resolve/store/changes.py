"""What a news desk wants to hear of: new stories, developments, duplicates, and ids that have merged or split."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from sqlite3 import Connection

from cdecr_hf.resolve.events import Result, Story
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import ROW_BITS, column, set_setting, setting
from cdecr_hf.resolve.store.ledger import EVENTS, STORIES, Ledger, Settlement
from cdecr_hf.resolve.store.results import KINDS, Change

# A headline and key events come from at most this many of a story's reports.
REPORTS_READ = 30
# A new event is a development if the new reports give it this prominence; a headline gives 1.
LEAST_PROMINENCE = 0.75


@dataclass
class Journal:
    """What has happened since changes were last handed out. It is committed with each batch, so that a run that is
    killed and started again still announces the batches before the kill.

    `last` has the greatest number that a document, an event and a story had then. `merged` and `split` hold ids.
    """

    last: dict[str, int]
    merged: list[str] = field(default_factory=list)
    split: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, db: Connection) -> "Journal":
        if unfinished := setting(db, "journal"):
            return cls(**unfinished)
        (document,) = column(db, "SELECT ifnull(max(number), 0) FROM documents")
        return cls({"document": document} | {ledger.kind: ledger.last(db) for ledger in (EVENTS, STORIES)})

    def note(self, db: Connection, ledger: Ledger, settlement: Settlement) -> None:
        """Record merges and splits, but not those of ids that nobody has seen yet."""
        last = self.last[ledger.kind]
        self.merged += [ledger.id(old) for old in settlement.merged if old <= last]
        for old, parts in settlement.split.items():
            if old <= last:
                self.split.setdefault(ledger.id(old), []).extend(map(ledger.id, parts))
        set_setting(db, "journal", asdict(self))

    def close(self, db: Connection) -> None:
        """Forget the changes, once they have been delivered. Commits."""
        with db:
            set_setting(db, "journal", None)

    def changes(self, db: Connection) -> list[Change]:
        """The changes, by kind and then by story."""
        added, renumbered = defaultdict(list), self._renumbered(db)
        query = "SELECT story, number FROM articles WHERE number > ? ORDER BY number"
        for story, number in db.execute(query, (self.last["document"],)):
            added[story].append(number)
        changes: list[Change] = []
        for number in sorted({*added, *renumbered}):
            query = "SELECT number FROM articles WHERE story = ? AND original IS NULL ORDER BY day, number LIMIT ?"
            story = _story(db, column(db, query, number, REPORTS_READ) or STORIES.members_of(db, number)[:1])
            if story is not None:
                changes += self._news(db, number, story, added[number])
            changes += _renumberings(STORIES.id(number), story.headline if story else "", renumbered[number])
        return sorted(changes, key=lambda change: KINDS.index(change.change))

    def _news(self, db: Connection, number: int, story: Story, added: list[int]) -> Iterator[Change]:
        origins = {document: records.origin(db, document) for document in added}
        reports = [document for document, origin in origins.items() if origin.duplicate_of is None]
        articles = [origins[document].id for document in reports]
        if reports and number > self.last["story"]:
            yield Change("new story", story.id, story.headline, articles, [event.id for event in story.key_events])
        elif latest := _story(db, reports[-REPORTS_READ:]):
            new = (event for event in latest.key_events if int(event.id[1:]) > self.last["event"])
            if event := next((event for event in new if latest.prominence(event) >= LEAST_PROMINENCE), None):
                yield Change("development", story.id, story.headline, articles, [event.id], label=event.label)
        for origin in origins.values():
            if origin.duplicate_of is not None:
                yield Change("duplicate", story.id, story.headline, [origin.id], [], duplicate_of=origin.duplicate_of)

    def _renumbered(self, db: Connection) -> dict[int, dict[str, dict]]:
        """By story, its merges and its splits. An event counts with the story of its first mention."""
        found: dict[int, dict[str, dict]] = defaultdict(lambda: {"merged": {}, "split": {}})
        for kind, ids in (("merged", self.merged), ("split", self.split)):
            for old in ids:
                ledger = EVENTS if old.startswith("e") else STORIES
                current = ledger.follow(db, int(old[1:]))
                for member in ledger.members_of(db, current)[:1]:
                    document = member >> ROW_BITS if ledger is EVENTS else member
                    (story,) = column(db, "SELECT story FROM articles WHERE number = ?", document)
                    found[story][kind][old] = ledger.id(current) if kind == "merged" else self.split[old]
        return found


def _story(db: Connection, documents: list[int]) -> Story | None:
    """The story of these documents, or None if they are blocked pages."""
    return next(iter(Result(records.labelled(db, number) for number in documents).stories), None)


def _renumberings(story: str, headline: str, found: dict[str, dict]) -> Iterator[Change]:
    if merged := found["merged"]:
        events = list(dict.fromkeys(current for current in merged.values() if current.startswith("e")))
        yield Change("merged", story, headline, [], events, merged=merged)
    if split := found["split"]:
        yield Change("split", story, headline, [], [old for old in split if old.startswith("e")], split=split)
