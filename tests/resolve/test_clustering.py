import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.linking import retrieval
from cdecr_hf.linking.clustering import cluster


def run(matrix, existing=None, pairs=None, asked=None, **rule):
    a, b = np.triu_indices(len(matrix), 1) if pairs is None else pairs

    def score(x, y):
        if asked is not None:
            asked.append(len(x))
        return matrix[x, y]

    existing = np.arange(len(matrix)) if existing is None else np.array(existing)
    return cluster(existing, a, b, matrix[a, b], score, **{"threshold": 0.5, "budget": 16} | rule)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}


@st.composite
def matrices(draw):
    n, random = draw(st.integers(0, 24)), np.random.default_rng(draw(st.integers(0, 999)))
    upper = np.triu(random.random((n, n), np.float32), 1)
    return upper + upper.T


@given(matrices())
def test_pair_linkage_is_the_papers_rule_taken_one_pair_at_a_time(matrix):
    labels = np.arange(len(matrix))
    for a, b in sorted(itertools.combinations(range(len(matrix)), 2), key=lambda pair: -matrix[pair]):
        left, right = labels == labels[a], labels == labels[b]
        if matrix[a, b] >= 0.5 and matrix[np.ix_(left, right)].mean() >= 0.5:
            labels[right] = labels[a]
    assert groups(run(matrix, linkage="pair", budget=10_000)) == groups(labels)


@given(matrices())
def test_every_mention_comes_out_once_in_a_cluster_that_holds_together(matrix):
    labels = run(matrix, budget=10_000)
    assert len(labels) == len(matrix)
    for group in map(list, groups(labels)):
        assert matrix[np.ix_(group, group)].sum() >= 0.4999 * len(group) * (len(group) - 1)


@given(matrices(), st.integers(1, 6))
def test_existing_clusters_stay_whole(matrix, count):
    existing = np.arange(len(matrix)) % count
    labels = run(matrix, existing)
    assert all(len(set(labels[existing == label])) == 1 for label in set(existing))


@pytest.mark.parametrize("linkage", ["average", "pair"])
def test_one_wrong_link_does_not_fuse_two_large_events(linkage):
    event = np.arange(120) // 60
    matrix = np.where(event[:, None] == event, 0.9, 0.05).astype(np.float32)
    matrix[3, 70] = matrix[70, 3] = 0.85
    assert groups(run(matrix, linkage=linkage)) == groups(event)


def test_equal_copies_merge_in_few_rounds_with_bounded_checks():
    asked = []
    labels = run(np.full((500, 500), 0.9, np.float32), asked=asked, budget=4)
    assert len(set(labels)) == 1 and len(asked) < 50 and sum(asked) <= 4 * 499


@pytest.mark.parametrize("size", [1, 3, 300])
def test_exact_neighbours_are_the_nearest_others(size):
    keys = np.random.default_rng(0).normal(size=(2 * size, 16)).astype(np.float32)
    rows = np.arange(0, 2 * size, 2)
    for row, found in zip(rows, retrieval.nearest(keys.__getitem__, rows, 5), strict=True):
        wanted = [other for other in rows[np.argsort(-keys[rows] @ keys[row])] if other != row][:5]
        assert found.tolist() == wanted + [-1] * (5 - len(wanted))


def test_approximate_neighbours_find_the_same_event(monkeypatch):
    monkeypatch.setattr(retrieval, "EXACT_UP_TO", 1000)
    random, event = np.random.default_rng(0), np.arange(6000) // 6
    keys = (random.normal(size=(1000, 64))[event] + 0.3 * random.normal(size=(6000, 64))).astype(np.float32)
    keys /= np.linalg.norm(keys, axis=1, keepdims=True)
    found = retrieval.nearest(keys.__getitem__, np.arange(6000), 5)
    assert (event[found] == event[:, None]).mean() > 0.97
