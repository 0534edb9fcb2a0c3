"""Documents with the events that a review has made."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from cdecr_hf.documents import Document, Mention
from cdecr_hf.review.excerpts import Mark
from cdecr_hf.review.groups import Events, Group
from cdecr_hf.review.selection import Selection


class Outcome:
    """Events are numbered after `prefix`, the largest first; one that holds a known event has that one's id."""

    def __init__(self, groups: Sequence[Group], events: Events, selection: Selection, prefix: str) -> None:
        self._marks, self.dropped = selection.marks, 0
        self._leader = {mark: events.leader(n) for n, group in enumerate(groups) for mark in group.marks}
        for mark, twin in selection.twins.items():
            if mark not in self._leader:
                self._leader[mark] = self._leader[twin]
        self._groups = groups

        members = Counter(self._leader.values())

        def rank(leader: int) -> tuple[bool, int, int, str]:
            group = groups[leader]
            return group.is_no_event, -members[leader], len(group.local), group.local

        new = sorted((leader for leader in members if groups[leader].known_id is None), key=rank)
        self._ids = {leader: f"{prefix}{number}" for number, leader in enumerate(new, 1)}
        # A known event's description may be only its label, so the largest new group describes it.
        self._descriptions = {
            events.leader(n): groups[n].description
            for n in sorted(range(len(groups)), key=lambda n: len(groups[n].marks))
            if groups[n].description and groups[n].marks
        }

    def documents(self, documents: Sequence[Document], detected: Collection[str]) -> Iterator[Document]:
        for document, marks in zip(documents, self._marks, strict=True):
            in_title, may_drop = len(document.title_mentions), document.id in detected
            title = self._labelled(document.title_mentions, marks[:in_title], may_drop)
            text = document.mentions and self._labelled(document.mentions, marks[in_title:], may_drop)
            yield replace(document, title_mentions=title, mentions=text)

    def _labelled(self, mentions: Sequence[Mention], marks: Sequence[Mark], may_drop: bool) -> tuple[Mention, ...]:
        kept = []
        for mention, mark in zip(mentions, marks, strict=True):
            leader = self._leader[mark]
            if may_drop and self._groups[leader].is_no_event:
                self.dropped += 1
            else:
                cluster = self._groups[leader].known_id or self._ids[leader]
                kept.append(replace(mention, cluster=cluster, description=self._descriptions.get(leader)))
        return tuple(kept)
