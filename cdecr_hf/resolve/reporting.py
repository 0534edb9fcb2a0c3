"""Reporting verbs. The corpora mark a few an article, but raw text has one in every other sentence."""

import numpy as np

from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import WORDS, bags, cosines

VERBS = ("said", "say", "told", "tell", "added", "according")
# Two of them can be one statement only if their sentences' words have at least this cosine.
SAME_STATEMENT = 0.3


def is_reporting(evidence: Evidence) -> np.ndarray:
    """Whether each mention has one of the VERBS, in any form."""
    stems = np.zeros(evidence.triggers.shape[1], np.float32)
    stems[bags([VERBS], None).indices] = 1
    return evidence.triggers @ stems > 0


def other_statements(evidence: Evidence, reporting: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The positions of the pairs of reporting verbs that report different things."""
    both = np.flatnonzero(reporting[a] & reporting[b])
    if not len(both):
        return both
    similar = cosines(evidence.sentences, evidence.sentence[a[both]], evidence.sentence[b[both]])
    return both[similar[:, WORDS] < SAME_STATEMENT]
