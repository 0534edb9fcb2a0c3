"""Reading an answer, which has one line an event, and telling whether it can be believed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from cdecr_hf.documents.errors import printable
from cdecr_hf.review.excerpts import Mark, harmless

NO_EVENT = "none"
NO_LINES = "nothing"
LONGEST_DESCRIPTION = 160
# An answer is garbled if more of its numbers than this are repeated or belong to no mark.
MOST_SLIPS = 0.1
# An answer contradicts the local model if it keeps less than this share of its sure links, joins more than this
# share of the pairs that it surely keeps apart, or calls more than this share of the marks no event.
FEWEST_KEPT = 0.15
MOST_JOINED = 0.7
MOST_DROPPED = 0.6
# Fewer marks or pairs than this prove nothing.
EVIDENCE = 4
STRONG_EVIDENCE = 12

_THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
_NUMBERS = re.compile(r"[\d\s,.*`\[\]]*", re.ASCII)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,4}[.)])\s")
_LONGEST_NUMBER = 9


class Line(NamedTuple):
    """An event. `members` count from 0, where the answer's numbers count from 1."""

    description: str
    members: list[int]

    @property
    def is_no_event(self) -> bool:
        return self.description.lower() == NO_EVENT


def read_answer(text: str, count: int) -> list[Line] | None:
    """The lines of an answer about `count` marks, with each mark in at most one; None if it is garbled."""
    text = _THOUGHTS.sub("", text)
    lines, used, slips = [], set(), 0
    for line in text.splitlines():
        description, colon, rest = line.rpartition(":")
        if not colon or not _NUMBERS.fullmatch(rest):
            continue
        members = []
        for digits in re.findall(r"\d+", rest):
            member = int(digits[:_LONGEST_NUMBER]) - 1
            if 0 <= member < count and member not in used:
                used.add(member)
                members.append(member)
            else:
                slips += 1
        if members:
            lines.append(Line(_tidy(description), members))
    if not lines:
        return [] if text.strip("`*. \r\n").lower() == NO_LINES else None
    return lines if slips <= MOST_SLIPS * len(used) else None


def _tidy(description: str) -> str:
    if bullet := _BULLET.match(description):
        description = description[bullet.end() :]
    return safe_description(description.strip("`* \t"), LONGEST_DESCRIPTION)


def safe_description(description: str, longest: int) -> str:
    """A description that is fit for a prompt and a terminal."""
    return printable(" ".join(harmless(description[:longest]).split()))


def contradicts(lines: Sequence[Line], marks: Sequence[Mark]) -> bool:
    """Whether an answer is too far from what the local model is sure of to be a review of these marks."""
    dropped = {member for line in lines if line.is_no_event for member in line.members}
    if len(marks) >= EVIDENCE and len(dropped) > MOST_DROPPED * len(marks):
        return True
    events = {member: n for n, line in enumerate(lines) if not line.is_no_event for member in line.members}
    rest = {mark: events.get(n, -1 - n) for n, mark in enumerate(marks) if n not in dropped}
    return _breaks_links(rest) or _joins_all(rest)


def _breaks_links(events: Mapping[Mark, int]) -> bool:
    """Whether the answer, which gives each mark an event, links nothing or keeps few of the local model's links."""
    clusters = Counter(mark.local for mark in events)
    linked = [mark for mark in events if clusters[mark.local] > 1]
    sizes = Counter(events.values())
    joined = [mark for mark in events if sizes[events[mark]] > 1]
    if not joined:
        return sum(mark.confidence for mark in linked) >= EVIDENCE
    # A link counts by how much likelier it is to be right than wrong.
    sureness = {mark: max(2 * mark.confidence - 1, 0) for mark in linked}
    both = Counter((mark.local, event) for mark, event in events.items())
    kept = sum(sureness[m] * (both[m.local, events[m]] - 1) / (clusters[m.local] - 1) for m in linked)
    # The few links within one article may all be wrong. But then the answer's own links are mostly local ones too.
    shared = sum((both[m.local, events[m]] - 1) / (sizes[events[m]] - 1) for m in joined)
    needed = EVIDENCE if shared < FEWEST_KEPT * len(joined) else STRONG_EVIDENCE
    return sum(sureness.values()) >= needed and kept < FEWEST_KEPT * sum(sureness.values())


def _joins_all(events: Mapping[Mark, int]) -> bool:
    """Whether it joins most of the pairs that the local model keeps apart. A pair counts by its confidences."""

    def pairs_with_one(label: Callable[[Mark], Hashable]) -> float:
        totals: dict[Hashable, float] = defaultdict(float)
        for mark in events:
            totals[label(mark)] += mark.confidence
        return (sum(total**2 for total in totals.values()) - sum(mark.confidence**2 for mark in events)) / 2

    apart = pairs_with_one(lambda mark: None) - pairs_with_one(lambda mark: mark.local)
    joined = pairs_with_one(events.__getitem__) - pairs_with_one(lambda mark: (mark.local, events[mark]))
    return apart >= EVIDENCE and joined > MOST_JOINED * apart
