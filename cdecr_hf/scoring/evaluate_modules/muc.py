from typing import Any

from cdecr_hf.scoring import Scores
from cdecr_hf.scoring.evaluate_modules import CoreferenceMetric


class Muc(CoreferenceMetric):
    """MUC: the share of the fewest links that would span one side's clusters that the other side keeps."""

    def _select(self, scores: Scores) -> dict[str, Any]:
        return scores.muc.to_dict()
