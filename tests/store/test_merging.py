import numpy as np
import pytest

from cdecr_hf.linking.clustering import cluster


@pytest.mark.parametrize(("between", "labels"), [(0.5, [0, 1, 0]), (0.9, [0, 0, 0])])
def test_a_mention_that_fits_two_settled_events_joins_the_better_unless_they_are_surely_one(between, labels):
    scores = np.array([[1, between, 0.95], [between, 1, 0.9], [0.95, 0.9, 1]], np.float32)
    a, b = np.array([0, 1]), np.array([2, 2])
    bars = {"threshold": 0.4, "settled": np.array([True, True, False]), "settled_threshold": 0.8}
    assert cluster(np.arange(3), a, b, scores[a, b], lambda x, y: scores[x, y], budget=8, **bars).tolist() == labels
