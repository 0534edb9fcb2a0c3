"""Which marks are shown: copies once, no story of one article, and no more than a budget allows."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from cdecr_hf.documents import Document
from cdecr_hf.review.excerpts import Excerpt, Mark, excerpt_of, twins
from cdecr_hf.review.groups import KnownEvent
from cdecr_hf.stories import is_blocked

# An article that is alone in its story is sent all the same if the local model links this share of its mentions to
# other articles: the report of one match, say, among many on its tournament.
LINKED_SHARE = 0.25


class Selection:
    """Resolved documents as excerpts.

    Attributes:
        marks: For each document, the marks of its mentions.
        twins: For a copy's mark, the one that is shown in its place.
        shown: The excerpts for the packs, by their documents' positions.
        lone: The articles that are alone in their stories, of which only joining may show a sentence.
    """

    def __init__(
        self, documents: Sequence[Document], known: Sequence[KnownEvent], every_story: bool, budget: float
    ) -> None:
        self.marks: list[list[Mark]] = []
        self.twins: dict[Mark, Mark] = {}
        reports: dict[str, tuple[int, Excerpt]] = {}
        copies: dict[str, list[tuple[int, Excerpt]]] = defaultdict(list)
        for position, document in enumerate(documents):
            excerpt, marks = excerpt_of(document)
            self.marks.append(marks)
            if document.duplicate_of:
                copies[document.duplicate_of].append((position, excerpt))
            elif not is_blocked(document):
                reports[document.id] = position, excerpt

        widths = Counter(excerpt.story for _, excerpt in reports.values())
        known_stories = {event.story for event in known}
        tellers = Counter(local for _, report in reports.values() for local in {mark.local for mark in report.marks})
        tellers.update(event.id for event in known)
        shown: dict[int, Excerpt] = {}
        lone = []
        for id, (position, report) in reports.items():
            own = sorted(copies.get(id, ()), key=lambda copy: copy[1].content)
            if own:
                self.twins |= twins(report, [copy for _, copy in own])
            is_linked = sum(tellers[mark.local] > 1 for mark in report.marks) >= LINKED_SHARE * len(report.marks)
            if every_story or is_linked or widths[report.story] > 1 or report.story in known_stories:
                shown[position] = report
                shown |= {n: copy.keeping({mark for mark in copy.marks if mark not in self.twins}) for n, copy in own}
            else:
                lone.append(report)
        if budget < 1:
            chosen = _best_marks(list(shown.values()), widths, int(budget * sum(map(len, self.marks))))
            shown, lone = {position: excerpt.keeping(chosen) for position, excerpt in shown.items()}, []
        self.shown = {position: excerpt for position, excerpt in shown.items() if excerpt.marks}
        self.lone = sorted(lone, key=lambda excerpt: excerpt.content)


def _best_marks(excerpts: list[Excerpt], widths: Counter[str], count: int) -> set[Mark]:
    """Headlines and leads before all else; of each, first those of the stories that have the most reports."""
    excerpts = sorted(excerpts, key=lambda excerpt: excerpt.content)
    stories = {story: rank for rank, story in enumerate(dict.fromkeys(excerpt.story for excerpt in excerpts))}
    ranked = [
        ((not passage.is_lead, -widths[excerpt.story], stories[excerpt.story], depth), mark)
        for excerpt in excerpts
        for depth, passage in enumerate(excerpt.passages)
        for mark in passage.marks
    ]
    ranked.sort(key=lambda pair: pair[0])
    return {mark for _, mark in ranked[:count]}
