"""Joining groups across packs, stories and a store: the LLM is asked about candidates, by their descriptions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache

from cdecr_hf.llm import Prompt, Reply
from cdecr_hf.review.answers import EVIDENCE, FEWEST_KEPT, Line, read_answer, safe_description
from cdecr_hf.review.candidates import Pair, alike
from cdecr_hf.review.groups import Events, Group, local_links
from cdecr_hf.review.instructions import Instructions
from cdecr_hf.review.packs import TOKENS_A_MARK, Bundle, Size, tightly, tokens_at_most

# Candidates that one request cannot hold together are asked about in a further round, if they are strong.
ROUNDS = 3
STRONG = 0.4
LOCAL_LINK = 1.0
MOST_ENTRIES = 300
ANSWER_TOKENS_AN_ENTRY = 6
# A group without a description is shown by so many characters of its headline, and on each side of its first mark.
CONTEXT = 150
# An answer is not believed if more than this share of the entries that it joins cannot be joined. It is
# above a half, because the LLM is not told what a pack kept apart, and sound answers pair many such entries.
MOST_REFUSED = 0.6
# The local model is sure of a mention's event from this confidence on.
SURE = 0.7

# Groups, by position, that candidate pairs connect. An answer joins groups only within a block.
Block = list[int]


class Joining:
    """What the LLM is not asked, or fails to answer, is joined as the local model has it."""

    def __init__(self, groups: Sequence[Group], instructions: Instructions) -> None:
        self._groups, self._events, self._instructions = groups, Events(groups), instructions
        self._room = Size(instructions.joining_room, MOST_ENTRIES)
        self._unjudged = local_links(groups)
        reviewed = ((a, b) for a, b in self._unjudged if None not in (groups[a].origin, groups[b].origin))
        self._unasked = alike(groups) | dict.fromkeys(reviewed, LOCAL_LINK)

    def run(self, ask: Callable[[list[Prompt]], list[Reply]]) -> Events:
        for _ in range(ROUNDS):
            if not (questions := self.questions()):
                break
            replies = ask([question.prompt for question in questions])
            answered = {
                question: reply.text for question, reply in zip(questions, replies, strict=True) if not reply.fault
            }
            was_asked, was_judged = self._in_one_block(questions), self._in_one_block(list(answered))
            self._unasked = {pair: w for pair, w in self._unasked.items() if w >= STRONG and not was_asked(pair)}
            self._unjudged = [pair for pair in self._unjudged if not was_judged(pair)]
            for question, text in answered.items():
                for description, event in question.events_in(text):
                    self._join(event, description)
        for a, b in self._unjudged:
            self._events.join(a, b)
        return self._events

    def questions(self) -> list["Question"]:
        """The next round's requests."""
        events, groups = self._events, self._groups
        pairs = sorted((pair for pair in self._unasked if events.can_join(*pair)), key=lambda p: -self._unasked[p])
        leaders = [(events.leader(a), events.leader(b)) for a, b in pairs]
        entry = cache(lambda group: _entry(groups[group]))
        sure = defaultdict(list)
        for pair, (a, b) in zip(pairs, leaders, strict=True):
            if self._unasked[pair] == LOCAL_LINK and _is_sure(groups[pair[0]], groups[pair[1]]):
                sure[a].append(b)
        blocks = _blocks(leaders, lambda group: Size(tokens_at_most(entry(group)) + TOKENS_A_MARK, 1), self._room)
        return [
            Question(request.items, entry, events, sure, self._instructions)
            for request in tightly((Bundle([block.items], block.size) for block in blocks), self._room)
        ]

    def _in_one_block(self, questions: Sequence["Question"]) -> Callable[[Pair], bool]:
        blocks = {group: block for question in questions for group, block in question.block_of.items()}
        return lambda pair: blocks.get(self._events.leader(pair[0]), -1) == blocks.get(self._events.leader(pair[1]))

    def _join(self, event: list[int], description: str) -> None:
        for group in event[1:]:
            self._events.join(event[0], group)
        leader = self._groups[self._events.leader(event[0])]
        leader.description = leader.description or description.lstrip("#")


class Question:
    """One request, about several blocks. `sure` has, for a group, those that the local model surely links it to."""

    def __init__(
        self,
        blocks: list[Block],
        entry: Callable[[int], str],
        events: Events,
        sure: Mapping[int, list[int]],
        instructions: Instructions,
    ) -> None:
        self.block_of = {group: block[0] for block in blocks for group in block}
        self._entries, self._is_echo = list(self.block_of), instructions.is_echo
        self._origins = {group: frozenset(events.origins(group)) for group in self._entries}
        self._sure = [
            (a, b) for a in self._entries for b in sure.get(a, ()) if self.block_of.get(b) == self.block_of[a]
        ]
        numbers = {group: number for number, group in enumerate(self._entries, 1)}
        text = "\n\n".join("\n".join(f"{numbers[group]}. {entry(group)}" for group in block) for block in blocks)
        self.prompt = Prompt(instructions.for_joining(text), self._is_usable, ANSWER_TOKENS_AN_ENTRY * len(numbers))

    def events_in(self, text: str) -> Iterator[tuple[str, list[int]]]:
        """The description and the groups of each event that a usable answer joins."""
        for line in self._lines(text):
            yield from ((line.description, event) for event in self._joinable(line) if len(event) > 1)

    def _lines(self, text: str) -> list[Line]:
        return [line for line in read_answer(text, len(self._entries)) or () if not line.is_no_event]

    def _joinable(self, line: Line) -> list[list[int]]:
        """A line's groups by block, without those that have been told apart from an earlier one."""
        events: dict[int, list[int]] = defaultdict(list)
        origins: dict[int, set[Hashable]] = defaultdict(set)
        for group in (self._entries[member] for member in sorted(line.members)):
            if (taken := origins[self.block_of[group]]).isdisjoint(self._origins[group]):
                taken |= self._origins[group]
                events[self.block_of[group]].append(group)
        return list(events.values())

    def _is_usable(self, text: str) -> bool:
        if read_answer(text, len(self._entries)) is None or self._is_echo(text):
            return False
        lines = self._lines(text)
        listed = sum(len(line.members) for line in lines)
        refused = listed - sum(max(map(len, self._joinable(line))) for line in lines)
        if listed >= EVIDENCE and refused > MOST_REFUSED * listed:
            return False
        line_of = {self._entries[member]: n for n, line in enumerate(lines) for member in line.members}
        kept = sum(line_of.get(a, -1) == line_of.get(b) for a, b in self._sure)
        return len(self._sure) < EVIDENCE or kept >= FEWEST_KEPT * len(self._sure)


def _is_sure(a: Group, b: Group) -> bool:
    """Whether a local link counts against an answer. Those across stories, or of one mark, are too often wrong."""
    marks = a.marks + b.marks
    return a.story == b.story and 1 not in (len(a.marks), len(b.marks)) and all(m.confidence >= SURE for m in marks)


def _blocks(pairs: Sequence[Pair], size_of: Callable[[int], Size], room: Size) -> list[Bundle[int]]:
    """Connect the pairs in their order, except where a block would outgrow a request."""
    blocks = {group: Bundle([group], size_of(group)) for group in {group for pair in pairs for group in pair}}
    for a, b in pairs:
        smaller, larger = sorted((blocks[a], blocks[b]), key=lambda block: block.size.marks)
        if smaller is not larger and (smaller.size + larger.size).fits(room):
            larger.add(smaller)
            blocks.update(dict.fromkeys(smaller.items, larger))
    return [block for group, block in sorted(blocks.items()) if group == block.items[0] and len(block.items) > 1]


def _entry(group: Group) -> str:
    """How a group is shown: by its description, or else by its first mark's sentence."""
    reported = f" (article of {group.date})" if group.date else ""
    if group.description:
        return safe_description(group.description.lstrip("#"), 2 * CONTEXT) + reported
    mark = group.marks[0]
    before, after = mark.text[: mark.start][-CONTEXT:], mark.text[mark.end :][:CONTEXT]
    headline = f"{group.headline[:CONTEXT]} … " if group.headline not in (mark.text, "") else ""
    return " ".join(f"{headline}{before}[{mark.words[:CONTEXT]}]{after}{reported}".split())
