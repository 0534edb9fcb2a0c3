"""The counts that rank stories and open a summary. They are made in one pass, which holds no document."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from cdecr_hf.documents.prose import EMPTY, NOT_ENGLISH, why_unread
from cdecr_hf.resolve.events.passages import Article, counted

BLOCKED = "blocked"
_UNREAD = {
    NOT_ENGLISH: "Not English, so no events were looked for",
    BLOCKED: "A blocked page or an error notice, so no story",
    EMPTY: "Empty, so no story",
}


class Tally:
    """`ranked` has each story's id and its documents' positions: the most outlets first, then the most reports."""

    def __init__(self, articles: Iterable[Article]) -> None:
        positions: dict[str, list[int]] = defaultdict(list)
        reporters: dict[str, list[str | int]] = defaultdict(list)
        events: set[str | None] = set()
        self.documents = self.mentions = self.copies = 0
        self.unread: Counter[str] = Counter()
        for position, article in enumerate(articles):
            document, story = article.document, article.document.story or ""
            mentions = (*document.title_mentions, *(document.mentions or ()))
            events.update(mention.cluster for mention in mentions)
            self.documents += 1
            self.mentions += len(mentions)
            if reason := (None if mentions else why_unread(document)) or (BLOCKED if article.is_blocked else None):
                self.unread[reason] += 1
            if article.is_blocked:
                continue
            positions[story].append(position)
            if article.is_report:
                reporters[story].append(document.source or position)
            else:
                self.copies += 1
        self.events = len(events)
        ids = sorted(positions, key=lambda id: (-len(set(reporters[id])), -len(reporters[id]), len(id), id))
        self.ranked = {id: positions[id] for id in ids}

    def __str__(self) -> str:
        found = f"{counted(len(self.ranked), 'story', 'stories')} and {counted(self.events, 'event')}"
        given = f"{counted(self.mentions, 'mention')} in {counted(self.documents, 'document')}"
        copies = f", {counted(self.copies, 'of them a copy', 'of them copies')}" if self.copies else ""
        notes = [
            f"{note}: {counted(self.unread[why], 'document')}" for why, note in _UNREAD.items() if self.unread[why]
        ]
        return "\n".join([f"{found} from {given}{copies}", *notes])
