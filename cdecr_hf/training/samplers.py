"""The order of training mentions."""

from collections import defaultdict

import numpy as np

from cdecr_hf.training.data import IGNORED, TrainingMentions

DOCUMENTS_A_RUN = 4


def related_runs(mentions: TrainingMentions, rows: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """`rows` in batches of `size` that hold many links and many near misses.

    Mentions go by document; documents go in short runs that share an event; the runs of a topic go together.
    """
    rows_of, documents_of = defaultdict(list), defaultdict(list)
    for row, document, label in zip(rows, mentions.document[rows].tolist(), mentions.label[rows].tolist(), strict=True):
        rows_of[document].append(row)
        documents_of[label].append(document)
    topics: dict[tuple, list[int]] = defaultdict(list)
    labels = random.permutation(list(documents_of)).tolist()
    for label in sorted(labels, key=lambda label: len(set(documents_of[label])) == 1):
        waiting = [document for document in dict.fromkeys(documents_of[label]) if document in rows_of]
        for document in random.permutation(waiting).tolist()[:DOCUMENTS_A_RUN]:
            topics[mentions.corpus[rows_of[document][0]], mentions.documents[document].topic] += rows_of.pop(document)
    ordered = [row for group in (*topics.values(), *rows_of.values()) for row in group]
    return random.permutation(np.resize(ordered, (-(-len(ordered) // size), size)))


def batches_by_corpus(mentions: TrainingMentions, size: int, progress: float) -> np.ndarray:
    """How many batches of an epoch each corpus gets, `progress` of the way from the first epoch to the last.

    Their shares follow the recipe's `passes`; their sum is the same in every epoch.
    """
    counted = mentions.plain_row[mentions.label[mentions.plain_row] != IGNORED]
    whole = np.ceil(np.bincount(mentions.corpus[counted]) / size)
    first, last = np.array([corpus.recipe.passes for corpus in mentions.corpora]).T
    usual = whole * (first + last) / 2
    wanted = whole * (first + (last - first) * progress)
    wanted = wanted if wanted.any() else usual
    return np.diff(np.round(np.cumsum(wanted) / wanted.sum() * np.ceil(usual.sum())), prepend=0).astype(int)
