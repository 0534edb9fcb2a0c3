"""The mentions of a key and its responses side by side: documents are matched by id, and mentions by span."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from os.path import commonprefix

import numpy as np

from cdecr_hf.documents import Document, InputError, Span
from cdecr_hf.scoring.metrics import Score, Scores, ratio, score_overlap
from cdecr_hf.scoring.overlap import ABSENT, Ints, Overlap

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Alignment:
    """Every mention that counts: where it is, and its cluster's number on each side, or `ABSENT`."""

    places: list[tuple[Document, Span]]
    key: Ints
    responses: tuple[Ints, ...]

    @property
    def response(self) -> Ints:
        return self.responses[0]

    @property
    def shared(self) -> Ints:
        """The indices of the mentions that both the key and the response hold."""
        return np.flatnonzero((self.key != ABSENT) & (self.response != ABSENT))

    @property
    def same_mentions(self) -> bool:
        return len(self.shared) == len(self.places)

    def scores(self, *, singletons: bool = True) -> Scores:
        return score_overlap(Overlap.of(self.key, self.response, singletons=singletons))

    def detection(self) -> Score:
        return Score(*(ratio(len(self.shared), (side != ABSENT).sum()) for side in (self.key, self.response)))


def score_documents(key: Iterable[Document], response: Iterable[Document], *, singletons: bool = True) -> Scores:
    """Score the response's clusters against the key's. The two may hold different mentions."""
    return align(key, response).scores(singletons=singletons)


def detection_score(key: Iterable[Document], response: Iterable[Document]) -> Score:
    """Score the response's mentions by exact span. Clusters are not needed."""
    return align(key, response, clusters=False).detection()


def align(key: Iterable[Document], *responses: Iterable[Document], clusters: bool = True) -> Alignment:
    """Line mentions up, or say why the documents do not belong together."""
    keys = {document.id: document for document in _distinct(key, "key")}
    if not keys:
        raise InputError("the key holds no documents")
    places: list[tuple[Document, Span]] = []
    indices: dict[str, dict[Span, int]] = {name: {} for name in keys}

    def number(side: str, documents: Iterable[Document]) -> dict[int, int]:
        labels: dict[str | None, int] = {}
        numbers: dict[int, int] = {}
        for document in documents:
            gold, known = keys[document.id], indices[document.id]
            spans = _clusters_by_span(document, side, clusters)
            for span in spans if side == "key" else _judged(spans, gold):
                if span not in known:
                    known[span] = len(places)
                    places.append((gold, span))
                numbers[known[span]] = labels.setdefault(spans[span], len(labels))
        return numbers

    sides = [number("key", keys.values()), *(number("response", _matched(each, keys)) for each in responses)]
    table = np.full((len(sides), len(places)), ABSENT, dtype=np.int64)
    for row, numbers in zip(table, sides, strict=True):
        row[list(numbers)] = list(numbers.values())
    return Alignment(places, table[0], tuple(table[1:]))


def _distinct(documents: Iterable[Document], side: str) -> Iterator[Document]:
    seen = set()
    for document in documents:
        if document.id in seen:
            raise InputError(f"the {side} holds document {document.id!r} twice")
        seen.add(document.id)
        yield document


def _matched(response: Iterable[Document], keys: dict[str, Document]) -> Iterator[Document]:
    """The response's documents that the key has too."""
    missing, unknown = dict.fromkeys(keys), []
    for document in _distinct(response, "response"):
        if document.id in keys:
            _check_same_text(keys[document.id], document)
            del missing[document.id]
            yield document
        else:
            unknown.append(document.id)
    example = next(iter(missing), None)
    if len(missing) == len(keys):
        other = f"the response's like {unknown[0]!r}" if unknown else "the response is empty"
        raise InputError(f"the key and the response share no documents: the key's ids are like {example!r}, {other}")
    if missing:
        log.warning("Key documents that the response lacks count as missed: %d, such as %r", len(missing), example)
    if unknown:
        log.warning("Response documents that the key lacks are not counted: %d, such as %r", len(unknown), unknown[0])


def _check_same_text(key: Document, response: Document) -> None:
    if key.text == response.text:
        return
    # CoNLL keeps where white space is but not its kind, and the offsets need no more.
    ours, theirs = (re.sub(r"\s", " ", document.text).rstrip() for document in (key, response))
    if ours != theirs:
        at = len(commonprefix([ours, theirs]))  # noqa: RUF071
        raise InputError(
            f"document {key.id!r} has different text in the key and the response, so its spans cannot be compared: "
            f"from character {at} they read {ours[at : at + 30]!r} and {theirs[at : at + 30]!r}"
        )


def _clusters_by_span(document: Document, side: str, required: bool) -> dict[Span, str | None]:
    place = f"the {side}'s document {document.id!r}"
    remedy = "the key needs gold labels" if side == "key" else "score the output of `cdecr resolve`"
    if document.mentions is None:
        raise InputError(f'{place} has no "mentions"; {remedy}')
    clusters: dict[Span, str | None] = {}
    for mention in document.mentions:
        if required and mention.cluster is None:
            raise InputError(f'{place}: mention {mention.id!r} has no "cluster"; {remedy}')
        if (mention.start, mention.end) in clusters:
            raise InputError(f"{place}: the span from {mention.start} to {mention.end} is given twice")
        clusters[mention.start, mention.end] = mention.cluster
    return clusters


def _judged(spans: Iterable[Span], key: Document) -> Iterable[Span]:
    """The spans that the key can call right or wrong: its own, and those that start and end in annotated text."""
    if key.annotated is None:
        return spans
    ranges = sorted(key.annotated)
    starts = [start for start, _ in ranges]
    reach = list(accumulate((end for _, end in ranges), max, initial=0))
    marked = {(mention.start, mention.end) for mention in key.mentions or ()}

    def annotated(character: int) -> bool:
        return character < reach[bisect_right(starts, character)]

    return [span for span in spans if span in marked or (annotated(span[0]) and annotated(span[1] - 1))]
