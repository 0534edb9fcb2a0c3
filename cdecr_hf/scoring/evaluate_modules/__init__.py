"""The metrics as `evaluate` modules: one script each, over this base. Only `evaluate.load` imports them."""

from abc import ABC, abstractmethod
from typing import Any

import datasets
import evaluate

from cdecr_hf.scoring import Scores, score_labels

_INPUTS = """
Args:
    references: the gold cluster label of each mention, as strings or numbers.
    predictions: the predicted cluster label of each mention, in the same order.
    singletons: if False, each side first drops its clusters of one mention.
Returns:
    Figures from 0 to 1.
"""


class CoreferenceMetric(evaluate.Metric, ABC):
    """Abstract, because `evaluate.load` takes the first concrete class that it finds in a script."""

    @abstractmethod
    def _select(self, scores: Scores) -> dict[str, Any]:
        """The figures that this metric returns."""

    def _info(self) -> evaluate.MetricInfo:
        # Labels are kept as text, since a cast to a number could join two clusters. With "string" in place of
        # "large_string", `evaluate` would refuse numbers instead of casting them.
        label = datasets.Value("large_string")
        features = datasets.Features({"predictions": label, "references": label})
        return evaluate.MetricInfo(self.__doc__, citation="", features=features, inputs_description=_INPUTS)

    def _compute(self, *, predictions: Any, references: Any, singletons: bool = True) -> dict[str, Any]:
        return self._select(score_labels(list(references), list(predictions), singletons=singletons))
