from typing import Any

from cdecr_hf.scoring import Scores
from cdecr_hf.scoring.evaluate_modules import CoreferenceMetric


class BCubed(CoreferenceMetric):
    """B³: the mean, over mentions, of the share of a mention's cluster that the other side keeps with it."""

    def _select(self, scores: Scores) -> dict[str, Any]:
        return scores.b_cubed.to_dict()
