"""A stronger checkpoint's scores as labels, for the parts of articles that have none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.linking import Pairs
from cdecr_hf.resolve.mentions import with_events
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.data import Corpus, rows_in_table
from cdecr_hf.training.recipe import CorpusRecipe

# Of an article the teacher reads the first sentences, which most others retell, and some after its last mention.
OPENING, FURTHER = 2, 6


def taught(corpora: Sequence[Corpus], checkpoint: str, recipe: CorpusRecipe) -> Corpus:
    """The articles whose labels end early, with the teacher's mentions, clusters and scores."""
    raw = []
    for document in (document for corpus in corpora for document in corpus.documents if document.mentions):
        sentences, end = document.sentences or (), max(mention.end for mention in document.mentions or ())
        if len(further := [span for span in sentences[OPENING:] if span[0] >= end]) >= FURTHER:
            raw.append(
                replace(document, mentions=None, annotated=None, sentences=(*sentences[:OPENING], *further[:FURTHER]))
            )
    if not raw:
        raise InputError("the recipe names a teacher, but no training document has unlabelled sentences for it")
    teacher = Resolver.from_pretrained(checkpoint)
    order, table = teacher.encode(raw)
    labels = teacher.cluster(table).labels.astype(str).tolist()
    for position, own in zip(order, table.rows(), strict=True):
        raw[position] = with_events(raw[position], table.spans[own].tolist(), labels[own], [1.0] * len(labels[own]))
    rows = rows_in_table(raw, order)

    def probabilities(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return teacher.scorer(Pairs(table, rows[a], rows[b]))

    return Corpus("teacher", raw, recipe=recipe, teacher=probabilities)
