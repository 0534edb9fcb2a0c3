from typing import Any

from cdecr_hf.scoring import Scores
from cdecr_hf.scoring.evaluate_modules import CoreferenceMetric


class Ceafe(CoreferenceMetric):
    """CEAFe: the mean Dice similarity of a cluster to its partner, under the best one-to-one pairing."""

    def _select(self, scores: Scores) -> dict[str, Any]:
        return scores.ceafe.to_dict()
