"""Reading an answer, which has one line an event, and telling whether it can be believed."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import comb
from typing import NamedTuple

from cdecr_hf.review.excerpts import Mark, harmless

NO_EVENT = "none"
NO_LINES = "nothing"
LONGEST_DESCRIPTION = 160
# An answer is garbled if more of its numbers than this are repeated or belong to no mark.
MOST_SLIPS = 0.1
# An answer contradicts the local model if it keeps less than this share of its sure links, joins more than this
# share of the pairs that it surely keeps apart, or calls more than this share of the marks no event.
FEWEST_KEPT = 0.25
MOST_JOINED = 0.6
MOST_DROPPED = 0.6
# Fewer marks or pairs than this prove nothing.
EVIDENCE = 5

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
    return one_line(description.strip("`* \t"), LONGEST_DESCRIPTION)


def one_line(description: str, longest: int) -> str:
    """A description that is fit for a prompt and a terminal. Only a name keeps its `#`."""
    plain = "".join(c if c.isprintable() else " " for c in harmless(description[:longest]))
    return " ".join(("#" + plain[1:] if description.startswith("#") else plain).split())


def contradicts(lines: Sequence[Line], marks: Sequence[Mark]) -> bool:
    """Whether an answer is too far from what the local model is sure of to be a review of these marks."""
    dropped = {member for line in lines if line.is_no_event for member in line.members}
    if len(marks) >= EVIDENCE and len(dropped) > MOST_DROPPED * len(marks):
        return True
    events = {member: n for n, line in enumerate(lines) if not line.is_no_event for member in line.members}
    sure = [(mark.local, events.get(n, -1 - n)) for n, mark in enumerate(marks) if mark.is_sure and n not in dropped]
    clusters, both = Counter(local for local, _ in sure), Counter(sure)

    kept = [(both[local, event] - 1) / (clusters[local] - 1) for local, event in sure if clusters[local] > 1]
    if len(kept) >= EVIDENCE and sum(kept) < FEWEST_KEPT * len(kept):
        return True
    apart = comb(len(sure), 2) - _pairs(local for local, _ in sure)
    joined = _pairs(event for _, event in sure) - _pairs(sure)
    return apart >= EVIDENCE and joined > MOST_JOINED * apart


def _pairs(labels: Iterable[Hashable]) -> int:
    """How many pairs have the same label."""
    return sum(comb(count, 2) for count in Counter(labels).values())
