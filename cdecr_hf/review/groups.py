"""Groups of marks, which joining makes into events."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from cdecr_hf.review.excerpts import Mark

STORE = "store"


@dataclass(frozen=True, slots=True)
class KnownEvent:
    """An event of earlier articles that new mentions may join. It is never split, nor merged with another."""

    id: str
    description: str
    story: str | None = None
    date: str | None = None


@dataclass(eq=False)
class Group:
    """Marks that tell of one event.

    Attributes:
        origin: The pack, lone article or store that it comes from. Two groups of one origin have been told apart
            already. Without an origin, a group was not reviewed, and follows the local model.
        headline: That of a lone article, whose group is shown by its sentence.
        is_notable: Whether to look for groups with like words, besides those that the local model links it to.
        is_closed: Whether it is joined with nothing: it is a named group, or no event.
    """

    marks: list[Mark]
    origin: Hashable = None
    description: str = ""
    story: str | None = None
    date: str = ""
    headline: str = ""
    is_notable: bool = False
    is_closed: bool = False
    is_no_event: bool = False
    known_id: str | None = None

    @cached_property
    def local(self) -> str:
        """The local cluster that most of its marks are in."""
        return self.known_id or Counter(mark.local for mark in self.marks).most_common(1)[0][0]

    @property
    def weight(self) -> tuple[bool, int]:
        return self.known_id is not None, len(self.marks)


def by_local_cluster(marks: Iterable[Mark]) -> list[list[Mark]]:
    clusters = defaultdict(list)
    for mark in marks:
        clusters[mark.local].append(mark)
    return list(clusters.values())


def local_links(groups: Sequence[Group]) -> list[tuple[int, int]]:
    """What the local model links across origins, as pairs of positions.

    Where a pack's answer has split a local cluster, the largest part stands for it. The parts that stand for one
    cluster are chained, the largest first, and what was not reviewed is linked to that one.
    """
    largest: dict[str, dict[Hashable, int]] = defaultdict(dict)
    for position in sorted(range(len(groups)), key=lambda n: groups[n].weight, reverse=True):
        if not groups[position].is_closed:
            largest[groups[position].local].setdefault(groups[position].origin, position)
    links: list[tuple[int, int]] = []
    for parts in largest.values():
        unreviewed, reviewed = parts.pop(None, None), list(parts.values())
        links += pairwise(reviewed)
        if reviewed and unreviewed is not None:
            links.append((reviewed[0], unreviewed))
    return links


class Events:
    """Groups, by position, as they are joined. No event takes two groups of one origin."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups, self._parents = groups, list(range(len(groups)))
        self._origins: dict[int, set[Hashable]] = {}

    def leader(self, group: int) -> int:
        """The group that stands for this one's event: a known one, else a described one, else the largest."""
        while self._parents[group] != group:
            self._parents[group] = self._parents[self._parents[group]]
            group = self._parents[group]
        return group

    def origins(self, group: int) -> set[Hashable]:
        leader = self.leader(group)
        return self._origins.get(leader) or {self._groups[leader].origin} - {None}

    def can_join(self, a: int, b: int) -> bool:
        return self.leader(a) != self.leader(b) and self.origins(a).isdisjoint(self.origins(b))

    def join(self, a: int, b: int) -> None:
        if self.can_join(a, b):
            fewer, more = sorted((self.origins(a), self.origins(b)), key=len)
            more |= fewer
            follower, leader = sorted((self.leader(a), self.leader(b)), key=self._rank)
            self._parents[follower], self._origins[leader] = leader, more
            self._origins.pop(follower, None)

    def _rank(self, position: int) -> tuple[bool, bool, int]:
        group = self._groups[position]
        return group.known_id is not None, bool(group.description), len(group.marks)
