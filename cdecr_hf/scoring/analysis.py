"""Wrong and missed links, by the paper's three kinds (Table 3 and appendix A.4 of Min et al. 2024)."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdecr_hf.documents import Document, Span
from cdecr_hf.scoring.alignment import Alignment, align
from cdecr_hf.scoring.metrics import links
from cdecr_hf.scoring.overlap import ABSENT, Ints, Overlap, cluster_numbers, joined

_CONTEXT = 60


@dataclass(frozen=True, slots=True)
class Passage:
    """A mention with the text on each side of it."""

    document: str
    start: int
    end: int
    before: str
    text: str
    after: str


@dataclass(frozen=True, slots=True)
class Example:
    """One faulty link, which stands for the `links` of its kind in the same cluster."""

    links: int
    first: Passage
    second: Passage


@dataclass(frozen=True, slots=True)
class Errors:
    """The number of faulty links of one kind, and examples from the clusters that have most."""

    count: int
    examples: list[Example]


@dataclass(frozen=True, slots=True)
class Analysis:
    """Links are counted among the mentions that both sides hold; the other mentions are missed or spurious."""

    fpa: Errors
    fpt: Errors
    fn: Errors
    types: int
    missed_mentions: int
    spurious_mentions: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def analyze(key: Iterable[Document], response: Iterable[Document], *, examples: int = 5) -> Analysis:
    """Count wrong links within an event type (FPA) and across types (FPT), and missed links (FN)."""
    alignment = align(key, response)
    all_types = _event_types(alignment)
    shared = alignment.shared
    gold, predicted, types = alignment.key[shared], alignment.response[shared], all_types[shared]

    def errors(groups: Ints, parts: Ints) -> Errors:
        """The pairs of mentions that share a group but not a part."""
        table = Overlap.of(groups, parts)
        faulty = links(table.key_sizes)
        np.subtract.at(faulty, table.rows, links(table.counts))
        worst = np.argsort(-faulty, kind="stable")[: min(examples, np.count_nonzero(faulty))]
        shown = []
        for group in worst:
            first, second = (_passage(*alignment.places[shared[i]]) for i in _apart(groups == group, parts))
            shown.append(Example(int(faulty[group]), first, second))
        return Errors(int(faulty.sum()), shown)

    return Analysis(
        fpa=errors(cluster_numbers(predicted * len(all_types) + types), gold),
        fpt=errors(predicted, types),
        fn=errors(gold, predicted),
        types=len(np.unique(all_types)),
        missed_mentions=len(all_types) - len(shared),
        spurious_mentions=len(alignment.places) - len(all_types),
    )


def _event_types(alignment: Alignment) -> Ints:
    """A type for each key mention: gold clusters share one when any of their mentions have the same words."""
    gold = alignment.key[alignment.key != ABSENT]  # The key's mentions come first.
    texts = (document.text[start:end] for document, (start, end) in alignment.places[: len(gold)])
    return joined(gold, cluster_numbers([" ".join(text.casefold().split()) for text in texts]))


def _apart(members: NDArray[np.bool_], parts: Ints) -> Ints:
    """A member from each of the two parts that hold most members."""
    indices = np.flatnonzero(members)
    _, firsts, sizes = np.unique(parts[indices], return_index=True, return_counts=True)
    return indices[firsts[np.argsort(-sizes, kind="stable")[:2]]]


def _passage(document: Document, span: Span) -> Passage:
    (start, end), text = span, document.text
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    return Passage(document.id, start, end, before, text[start:end], after)
