"""Footers, headers and teasers: sentences that recur word for word in articles that have nothing else in common."""

from functools import cache

import numpy as np

from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import WORDS, cosines

LEAST_DOCUMENTS = 3
# Two articles are unrelated if their words, or their leads, have a lower cosine. A long footer raises the first.
UNRELATED = 0.1
UNRELATED_SHARE = 0.3
BLOCK = 16_384


def in_boilerplate(evidence: Evidence) -> np.ndarray:
    """Whether each mention's sentence is boilerplate. One that copies of a wire story share is not."""
    sentences = evidence.sentences
    wording = np.unique(sentences @ _random_direction(sentences.shape[1]), return_inverse=True)[1][evidence.sentence]
    uses = np.unique(wording.astype(np.int64) << 32 | evidence.document)
    sentence, document = uses >> 32, uses & 0xFFFFFFFF
    documents = np.bincount(sentence)
    repeated, first = np.flatnonzero(documents[sentence] >= LEAST_DOCUMENTS), np.cumsum(documents) - documents
    unrelated = np.zeros(len(documents))
    for start in range(0, len(repeated), BLOCK):
        use = repeated[start : start + BLOCK]
        own = sentence[use]
        # Each article that has the sentence is compared with the next few that have it, in a ring.
        for step in range(1, LEAST_DOCUMENTS):
            other = first[own] + (use - first[own] + step) % documents[own]
            similar = cosines(evidence.documents, document[use], document[other])
            np.add.at(unrelated, own, similar[:, [WORDS, -1]].min(1) < UNRELATED)
    return (unrelated > UNRELATED_SHARE * documents * (LEAST_DOCUMENTS - 1))[wording]


@cache
def _random_direction(size: int) -> np.ndarray:
    return np.random.default_rng(0).random(size)
