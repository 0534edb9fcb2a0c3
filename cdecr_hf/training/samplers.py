"""The order of training mentions."""

from collections import defaultdict

import numpy as np

from cdecr_hf.training.data import TrainingMentions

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
