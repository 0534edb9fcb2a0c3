from typing import Any

from cdecr_hf.scoring import Scores
from cdecr_hf.scoring.evaluate_modules import CoreferenceMetric


class Lea(CoreferenceMetric):
    """LEA: the mean, over mentions, of the share of its cluster's links that the other side keeps."""

    def _select(self, scores: Scores) -> dict[str, Any]:
        return scores.lea.to_dict()
