"""The event store as its users see it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as changed
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cdecr_hf.documents import Document, InputError, Mention, as_documents
from cdecr_hf.documents.errors import shown
from cdecr_hf.documents.spool import Spool
from cdecr_hf.linking.window import UNDATED, check_window
from cdecr_hf.resolve.events import Event, Result, Story
from cdecr_hf.resolve.events.result import save
from cdecr_hf.resolve.store import database, opening, planning, records, removing
from cdecr_hf.resolve.store.ledger import EVENTS, STORIES
from cdecr_hf.resolve.store.results import Addition, Change, Info

if TYPE_CHECKING:
    from cdecr_hf.llm import Estimate
    from cdecr_hf.resolve.resolver import Resolver
    from cdecr_hf.review import Reviewer


class EventStore:
    """Documents, their stories and their events, in a folder that the first addition makes. Ids are never reused.

    It holds nothing open between calls. Writers take turns, and readers see the last committed batch.

    >>> addition = EventStore("events").add(["Today's article ..."], Resolver.from_pretrained())  # doctest: +SKIP
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def add(
        self,
        documents: Iterable[Any],
        resolver: "Resolver",
        *,
        summaries: bool = True,
        replace: bool = False,
        window_days: int | None = None,
        reviewer: "Reviewer | None" = None,
        deliver: Callable[[Addition], None] | None = None,
        progress: bool = True,
        **columns: Any,
    ) -> Addition:
        """Add what `Resolver.resolve` takes. Only the documents that are not stored yet are encoded.

        Args:
            summaries: Whether the model reads the summaries that mentions have. They are kept either way.
            replace: Whether a document takes the place of a different one with its id, rather than being refused.
            window_days: Look for a document's events only in those published at most this many days before it.
            reviewer: An LLM that reviews the new documents, and joins them to stored events by their descriptions.
            deliver: Is called with the result, while the store is still locked. Unless it returns, the next addition
                has these changes again.
            columns: `text_column` and the other options of `as_documents`.
        """
        from cdecr_hf.resolve.store.adding import Adder
        from cdecr_hf.resolve.store.writer import Writer

        check_window(window_days)
        _require_one_process()
        if not isinstance(documents, Spool):
            stream = as_documents(documents, check=resolver.check, **columns)
            documents = list(self.admitted(stream) if columns.get("skip_bad") and not replace else stream)
        with opening.writing(self.folder, create=True) as db:
            writer = Writer(db, self.folder, resolver, progress)
            return Adder(writer, summaries, replace, window_days, reviewer).add(documents, deliver)

    def estimate(
        self,
        documents: Sequence[Document],
        resolver: "Resolver",
        *,
        reviewer: "Reviewer",
        summaries: bool = True,
        replace: bool = False,
        window_days: int | None = None,
        progress: bool = True,
    ) -> "Estimate":
        """What `add` would send to the reviewer. The checked documents are added to a temporary copy of the store."""
        from cdecr_hf.resolve.store.adding import Adder
        from cdecr_hf.resolve.store.writer import Writer

        check_window(window_days)
        self.check_model(resolver)
        with opening.scratch_copy(self.folder) as folder, opening.writing(folder, create=True) as db:
            writer = Writer(db, folder, resolver, progress)
            adder = Adder(writer, summaries, replace, window_days, reviewer, dry_run=True)
            adder.add(documents)
        return adder.estimate

    def admitted(self, documents: Iterable[Any]) -> Iterator[Document]:
        """Stream checked documents. One that conflicts with a stored one is a refused record, as `skip_bad` needs."""
        if not opening.exists(self.folder):
            yield from as_documents(documents)
            return
        with opening.reading(self.folder) as db:

            def check(document: Document) -> None:
                planning.unknown(db, planning.as_taken(db, [document], False), False)

            yield from as_documents(documents, check=check)

    def unknown(self, documents: Iterable[Document], *, replace: bool = False) -> list[int]:
        """The positions of the documents that `add` would encode. It refuses the same documents as `add`."""
        if not opening.exists(self.folder):
            return [position for position, _ in enumerate(documents)]
        opening.check_writable(self.folder)
        with opening.reading(self.folder) as db:
            given = documents if isinstance(documents, Sequence) else list(documents)
            return planning.unknown(db, planning.as_taken(db, given, replace), replace)[0]

    def check_model(self, resolver: "Resolver") -> None:
        """Refuse a resolver that `add` would refuse."""
        from cdecr_hf.resolve.store.identity import check_model, identity_of

        if opening.exists(self.folder):
            with opening.reading(self.folder) as db:
                check_model(db, self.folder, identity_of(resolver))

    def reencode(self, resolver: "Resolver", *, progress: bool = True) -> int:
        """Move the store to another model; mentions, events and ids stay. Returns how many documents were encoded."""
        from cdecr_hf.resolve.store.writer import Writer

        _require_one_process()
        with opening.writing(self.folder) as db:
            return Writer(db, self.folder, resolver, progress).reencode()

    def relink(
        self,
        resolver: "Resolver",
        *,
        story: str | None = None,
        since: str | None = None,
        until: str | None = None,
        window_days: int | None = None,
        deliver: Callable[[list[Change]], None] | None = None,
        progress: bool = True,
    ) -> list[Change]:
        """Cluster the documents of a story, or of the days from `since` to `until`, again; by default all.

        The largest part of each event and each story keeps its id. Returns the merges and splits, which
        `deliver` is given first, as in `add`.
        """
        from cdecr_hf.resolve.store import relinking
        from cdecr_hf.resolve.store.writer import Writer

        check_window(window_days)
        _require_one_process()
        with opening.writing(self.folder) as db:
            documents = relinking.chosen(db, story, since, until)
            return relinking.relink(Writer(db, self.folder, resolver, progress), documents, window_days, deliver)

    def remove(self, ids: str | Iterable[str]) -> int:
        """Remove documents, all or none, and erase their text from the store's files. Returns how many there were."""
        wanted = [ids] if isinstance(ids, str) else list(ids)
        with opening.writing(self.folder) as db:
            numbers = {name: records.number_of(db, name) for name in wanted}
            if missing := [name for name, number in numbers.items() if number is None]:
                raise InputError(f"{self.folder} has no document {shown(missing[0])}; nothing was removed")
            with db:
                removing.remove(db, sorted(filter(None, numbers.values())))
            removing.erase_deleted_text(db)
        return len(numbers)

    def documents(self) -> Iterator[Document]:
        """Stream every document with its present event ids, batch by batch as they were added."""
        with opening.reading(self.folder) as db:
            for (number,) in db.execute("SELECT number FROM documents ORDER BY number"):
                yield records.labelled(db, number)

    def export(self, path: str | Path | None) -> None:
        """Write every document, in the format that the file's ending names; with None, to standard output."""
        save(self.documents(), path)

    def current_id(self, event_id: str) -> str:
        """The id that an event or a story goes by now: its own, or that of the one it has merged into."""
        ledger = STORIES if event_id.startswith("s") else EVENTS
        with opening.reading(self.folder) as db:
            return ledger.id(ledger.find(db, event_id))

    def story(self, story_id: str) -> Story:
        """The story that an id, old or current, leads to."""
        with opening.reading(self.folder) as db:
            documents = [records.labelled(db, n) for n in STORIES.members_of(db, STORIES.find(db, story_id))]
        if not (stories := Result(documents).stories):
            raise InputError(f"the story {story_id} has only blocked or empty pages")
        return stories[0]

    def event(self, event_id: str) -> Event:
        """The event that an id, old or current, leads to. Its documents hold only its own mentions."""
        query = f"SELECT DISTINCT number >> {database.ROW_BITS} FROM mentions WHERE event = ? ORDER BY 1"
        with opening.reading(self.folder) as db:
            event = EVENTS.find(db, event_id)
            documents, name = [records.labelled(db, n) for (n,) in db.execute(query, (event,))], EVENTS.id(event)

        def own(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
            return tuple(mention for mention in mentions if mention.cluster == name)

        parts = (changed(d, mentions=own(d.mentions or ()), title_mentions=own(d.title_mentions)) for d in documents)
        return Result(parts).events[0]

    def info(self) -> Info:
        queries = (
            "SELECT count(*) FROM documents",
            "SELECT count(*), count(DISTINCT event) FROM mentions",
            "SELECT count(*) FROM merges",
            f"SELECT min(day), max(day) FROM documents WHERE day < {UNDATED}",
        )
        with opening.reading(self.folder) as db:
            documents, mentions, events, merged, *days = (n for query in queries for n in db.execute(query).fetchone())
            stories, copies = db.execute("SELECT count(DISTINCT story), count(original) FROM articles").fetchone()
            model = database.setting(db, "model", {}).get("name")
        first, last = (day and date.fromordinal(day).isoformat() for day in days)
        return Info(database.FORMAT_VERSION, model, documents, mentions, events, merged, first, last, stories, copies)


def _require_one_process() -> None:
    from cdecr_hf.models.shards import world

    if world()[1] > 1:
        raise InputError("an event store is written by one process; run this without `accelerate launch`")
