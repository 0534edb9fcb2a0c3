"""A review's packs, and the groups that their answers give."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.llm import Prompt
from cdecr_hf.review.answers import Line, contradicts, read_answer
from cdecr_hf.review.excerpts import Excerpt, render
from cdecr_hf.review.groups import STORE, Group, KnownEvent, by_local_cluster
from cdecr_hf.review.instructions import Instructions
from cdecr_hf.review.packs import packed
from cdecr_hf.review.selection import Selection
from cdecr_hf.stories import group

# Stories that would be one at this threshold are put in one pack if they fit.
ALIKE_STORIES = 0.05
ANSWER_TOKENS_A_MARK = 6
USUAL_DESCRIPTION = 70
# Of a lone article, so many events from the start are looked for in other stories by their words.
NOTABLE_EVENTS = 2


class Pack:
    """One request, and the marks that it numbers."""

    def __init__(self, excerpts: Sequence[Excerpt], instructions: Instructions) -> None:
        text, self.marks = render(excerpts)
        self.articles = [excerpt for excerpt in excerpts for _ in excerpt.marks]
        self._is_echo = instructions.is_echo
        answer_tokens = ANSWER_TOKENS_A_MARK * len(self.marks)
        self.prompt = Prompt(instructions.for_pack(text), lambda text: self.read(text) is not None, answer_tokens)

    def read(self, text: str) -> list[Line] | None:
        """The lines of an answer that can be believed."""
        lines = read_answer(text, len(self.marks))
        return None if lines is None or self._is_echo(text) or contradicts(lines, self.marks) else lines

    def local_answer(self) -> list[Line]:
        """The answer that agrees with the local model, with some of a passage for each description."""
        numbers = {mark: number for number, mark in enumerate(self.marks)}
        events = (marks for marks in by_local_cluster(self.marks) if len(marks) > 1)
        return [Line(marks[0].text[:USUAL_DESCRIPTION], [numbers[mark] for mark in marks]) for marks in events]


def packs_of(documents: Sequence[Document], selection: Selection, instructions: Instructions) -> list[Pack]:
    excerpts = selection.shown.values()
    stories = np.unique([excerpt.story for excerpt in excerpts], return_inverse=True)[1]
    labels = group(map(documents.__getitem__, selection.shown), existing=stories, threshold=ALIKE_STORIES)
    subjects = {excerpt.story: label for excerpt, label in zip(excerpts, labels.tolist(), strict=True)}
    return [Pack(pack, instructions) for pack in packed(excerpts, subjects, instructions.room)]


def groups_of(
    answers: Mapping[Pack, Sequence[Line]], selection: Selection, known: Sequence[KnownEvent], names: Collection[str]
) -> list[Group]:
    """A group for every mark, except the copies of those that have an answer."""
    groups = [
        Group([], STORE, event.description, event.story, (event.date or "")[:10], is_notable=True, known_id=event.id)
        for event in known
    ]
    named = {own.description.lower(): own for own in groups if own.description.lower() in names}
    for pack, lines in answers.items():
        listed = {member for line in lines for member in line.members}
        for line in [*lines, *(Line("", [member]) for member in range(len(pack.marks)) if member not in listed)]:
            members = sorted(line.members)
            marks, first, name = [pack.marks[n] for n in members], pack.articles[members[0]], line.description.lower()
            if line.is_no_event:
                groups += [Group([mark], pack, is_closed=True, is_no_event=True) for mark in marks]
            elif name in names:
                if name not in named:
                    groups.append(named.setdefault(name, Group([], name, name)))
                named[name].marks += marks
            else:
                description = line.description.lstrip("#")
                groups.append(Group(marks, pack, description, first.story, first.date, is_notable=bool(name)))
    for own in named.values():
        own.is_closed, own.is_notable = True, False
    # Joining leaves named groups alone, so unreviewed marks follow the local model into a stored one here.
    stored_named = {own.known_id for own in named.values()}
    for article in selection.lone:
        for rank, marks in enumerate(by_local_cluster(article.marks)):
            if marks[0].local in stored_named:
                continue
            headline = article.passages[0].text
            groups.append(
                Group(marks, article.story, "", article.story, article.date, headline, is_notable=rank < NOTABLE_EVENTS)
            )
    grouped = {mark for own in groups for mark in own.marks}
    rest = (
        mark for marks in selection.marks for mark in marks if grouped.isdisjoint((mark, selection.twins.get(mark)))
    )
    for marks in by_local_cluster(rest):
        local = marks[0].local
        groups.append(Group(marks, is_closed=True, known_id=local) if local in stored_named else Group(marks))
    return groups
