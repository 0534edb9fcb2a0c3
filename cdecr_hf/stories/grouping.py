"""Articles into stories: average linkage over the pairs that share a telling word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.linking.clustering import cluster
from cdecr_hf.stories.copies import originals
from cdecr_hf.stories.similarity import Profile, Similarity
from cdecr_hf.stories.terms import Frequencies

# Two groups of articles are one story if the mean similarity across them, over at most so many pairs, reaches this.
THRESHOLD = 0.12
PAIRS_A_MERGE = 64


def with_stories(documents: Sequence[Document], copied: np.ndarray | None = None) -> Iterator[Document]:
    """Stream resolved documents back with `story` and `duplicate_of`. s1 is the story with the most reports."""
    copied = originals(documents) if copied is None else copied
    labels = group(documents, copied=copied)
    ids = {position: documents[position].id for position in set(copied[copied >= 0].tolist())}
    return (
        replace(document, story=f"s{label + 1}", duplicate_of=ids.get(original))
        for document, label, original in zip(documents, labels.tolist(), copied.tolist(), strict=True)
    )


def group(
    documents: Iterable[Document],
    existing: np.ndarray | None = None,
    frequencies: Frequencies | None = None,
    copied: np.ndarray | None = None,
    threshold: float = THRESHOLD,
) -> np.ndarray:
    """A story for each document, numbered from 0, those with the most reports first. The documents are read once.

    Args:
        existing: For each document, the number of a story that it is in already, or -1. Those stories stay whole,
            and may merge.
        frequencies: Word counts of the whole collection, where these documents are only a part of it.
        copied: What `originals` gives. A copy goes with its original, and has no say.
        threshold: A lower one gives broader stories.
    """
    profiles = [Profile.of(document) for document in documents]
    if not profiles:
        return np.empty(0, int)
    copied = np.full(len(profiles), -1) if copied is None else copied
    rows = np.array(sorted(np.flatnonzero(copied < 0), key=lambda position: profiles[position].content))
    reports = [profiles[position] for position in rows]
    similarity = Similarity(reports, frequencies or Frequencies.of(report.terms for report in reports))

    start = np.arange(len(rows)) if existing is None else _starting_labels(existing[rows])
    a, b = similarity.candidates()
    apart = start[a] != start[b]
    a, b = a[apart], b[apart]
    found = cluster(start, a, b, similarity(a, b), similarity, threshold=threshold, budget=PAIRS_A_MERGE).tolist()

    numbers = {label: number for number, (label, _) in enumerate(Counter(found).most_common())}
    labels = np.empty(len(copied), int)
    labels[rows] = [numbers[label] for label in found]
    labels[copied >= 0] = labels[copied[copied >= 0]]
    return labels


def _starting_labels(existing: np.ndarray) -> np.ndarray:
    """Labels from 0 up, in order of appearance: one for each existing story, and one for each new article."""
    numbers: dict[int, int] = {}
    stories = np.where(existing >= 0, existing, -1 - np.arange(len(existing)))
    return np.array([numbers.setdefault(story, len(numbers)) for story in stories.tolist()])
