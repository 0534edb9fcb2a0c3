"""Asides: an event of one story, recalled in an article about another.

The linker finds them by their sentences. But unrelated articles also share formulas, such as "anyone with information
is asked to call", and no labelled corpus marks those.
"""

import numpy as np

from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import NAMES, WORDS, cosines

# Articles whose words have a lower cosine tell different stories.
OTHER_STORY = 0.15


def formulas(evidence: Evidence, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Which pairs are from different stories, and share no rare name in their sentences and none in their summaries."""
    apart = cosines(evidence.documents, evidence.document[a], evidence.document[b])[:, WORDS] < OTHER_STORY
    if not apart.any():
        return apart
    a, b = a[apart], b[apart]
    x, y = evidence.sentence[a], evidence.sentence[b]
    names = sum(evidence.names[own].multiply(evidence.sentences[other]).sum(1) for own, other in ((x, y), (y, x)))
    apart[np.flatnonzero(apart)] = (names == 0) & (cosines(evidence.summaries, a, b)[:, NAMES] == 0)
    return apart
