from typing import Any

from cdecr_hf.scoring import Scores
from cdecr_hf.scoring.evaluate_modules import CoreferenceMetric


class Conll(CoreferenceMetric):
    """CoNLL F1: the mean of the F1 of MUC, B³ and CEAFe."""

    def _select(self, scores: Scores) -> dict[str, Any]:
        return scores.to_dict()
