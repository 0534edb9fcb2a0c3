"""Excerpts into packs, each of which is one request. A story stays whole if it fits, and beside those like it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cdecr_hf.llm import estimate_tokens
from cdecr_hf.review.excerpts import Excerpt, Passage

# A mark's brackets and number, and its share of the answer.
TOKENS_A_MARK = 12
# In an example, which has its marks already: what the estimate misses of one, and of its number in the answer.
TOKENS_A_NUMBER = 4
TOKENS_A_HEADING = 16
# Names, numbers and spaced punctuation take more tokens than the estimate for plain English.
TOKEN_MARGIN = 1.2
# A bundle looks for room in this many of the latest packs.
OPEN_PACKS = 32

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Size:
    tokens: int = 0
    marks: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(self.tokens + other.tokens, self.marks + other.marks)

    def fits(self, room: "Size") -> bool:
        return self.tokens <= room.tokens and self.marks <= room.marks


@dataclass(slots=True)
class Bundle(Generic[T]):
    """Things that go into one request together."""

    items: list[T]
    size: Size

    def add(self, other: "Bundle[T]") -> None:
        self.items += other.items
        self.size += other.size


def tokens_at_most(text: str) -> int:
    """With a margin, and with a token for each byte that a character takes beyond its first."""
    further_bytes = len(text.encode()) - len(text)
    return int(estimate_tokens(text) * TOKEN_MARGIN) + further_bytes + TOKENS_A_NUMBER * text.count("|") + 1


def packed(excerpts: Iterable[Excerpt], subjects: Mapping[str, Hashable], room: Size) -> list[list[Excerpt]]:
    """`subjects` has the same value for stories that are alike."""
    tree: dict[Hashable, dict[str, list[Excerpt]]] = defaultdict(lambda: defaultdict(list))
    for excerpt in sorted(excerpts, key=lambda excerpt: (excerpt.date, excerpt.content)):
        tree[subjects[excerpt.story]][excerpt.story].append(excerpt)

    def of_story(story: list[Excerpt]) -> list[Bundle[Excerpt]]:
        return in_turn((piece for excerpt in story for piece in _pieces(excerpt, room)), room)

    bundles = [
        bundle
        for stories in tree.values()
        for bundle in in_turn((bundle for story in stories.values() for bundle in of_story(story)), room)
    ]
    return [pack.items for pack in tightly(bundles, room)]


def in_turn(bundles: Iterable[Bundle[T]], room: Size) -> list[Bundle[T]]:
    """Neighbours joined, as long as they fit."""
    return _filled(bundles, room, open_packs=1)


def tightly(bundles: Iterable[Bundle[T]], room: Size) -> list[Bundle[T]]:
    """Bundles joined into few, the largest first."""
    return _filled(sorted(bundles, key=lambda bundle: -bundle.size.tokens), room, OPEN_PACKS)


def _filled(bundles: Iterable[Bundle[T]], room: Size, open_packs: int) -> list[Bundle[T]]:
    packs: list[Bundle[T]] = []
    for bundle in bundles:
        if pack := next((pack for pack in packs[-open_packs:] if (pack.size + bundle.size).fits(room)), None):
            pack.add(bundle)
        else:
            packs.append(bundle)
    return packs


def _pieces(excerpt: Excerpt, room: Size) -> Iterator[Bundle[Excerpt]]:
    """The excerpt, cut between passages if it is larger than a pack."""
    heading = Size(TOKENS_A_HEADING)
    passages = (Bundle([passage], _size(passage)) for passage in excerpt.passages)
    for run in in_turn(passages, replace(room, tokens=room.tokens - heading.tokens)):
        if run.size.marks:
            yield Bundle([replace(excerpt, passages=tuple(run.items))], run.size + heading)


def _size(passage: Passage) -> Size:
    return Size(tokens_at_most(passage.text) + TOKENS_A_MARK * len(passage.marks), len(passage.marks))
