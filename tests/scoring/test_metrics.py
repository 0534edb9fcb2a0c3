import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from cdecr_hf.documents import InputError
from cdecr_hf.scoring import read_key_and_response, score_documents, score_labels
from cdecr_hf.scoring.matching import heaviest_matching


def clusters(labels, singletons):
    found = [{i for i, other in enumerate(labels) if other == label} for label in set(labels)]
    return [cluster for cluster in found if singletons or len(cluster) > 1]


def recalls_by_definition(key, response):
    def divide(part, whole):
        return part / whole if whole else 0

    def pieces(k):
        return sum(bool(k & r) for r in response) + len(k.difference(*response))

    def resolved(k):
        pairs = [set(pair) for pair in combinations(k, 2)]
        return sum(pair <= r for pair in pairs for r in response) / len(pairs) if pairs else k in response

    dice = np.array([2 * len(k & r) / (len(k) + len(r)) for k in key for r in response])
    dice = dice.reshape(len(key), len(response))
    mentions = sum(map(len, key))
    return [
        divide(sum(len(k) - pieces(k) for k in key), mentions - len(key)),
        divide(sum(len(k & r) ** 2 / len(k) for k in key for r in response), mentions),
        divide(dice[linear_sum_assignment(dice, maximize=True)].sum(), len(key)),
        divide(sum(len(k) * resolved(k) for k in key), mentions),
    ]


@given(st.lists(st.tuples(st.integers(-3, 6), st.integers(-3, 6)), max_size=40), st.booleans())
def test_metrics_follow_their_definitions(pairs, singletons):
    key, response = [a for a, _ in pairs], [b for _, b in pairs]
    scores = score_labels(np.array(key), [str(label) for label in response], singletons=singletons)
    metrics = scores.muc, scores.b_cubed, scores.ceafe, scores.lea
    sides = clusters(key, singletons), clusters(response, singletons)
    assert [metric.recall for metric in metrics] == pytest.approx(recalls_by_definition(*sides))
    assert [metric.precision for metric in metrics] == pytest.approx(recalls_by_definition(*reversed(sides)))
    assert scores.muc == score_labels(key, response).muc


@given(st.integers(0, 10_000), st.sampled_from([2, 7, 1000]), st.sampled_from([0.05, 0.2, 1]))
def test_matching_is_as_heavy_as_the_dense_solver_s(seed, levels, density):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 40, 2)
    table = random.integers(1, levels + 1, shape) / levels * (random.random(shape) < density)
    rows, columns = np.nonzero(table)
    taken = heaviest_matching(rows, columns, table[rows, columns])
    assert len(set(rows[taken])) == len(set(columns[taken])) == taken.sum()
    assert table[rows, columns][taken].sum() == pytest.approx(table[linear_sum_assignment(table, maximize=True)].sum())


def test_a_component_too_large_for_a_dense_table_is_solved_exactly():
    mentions = np.arange(200_000)
    ceafe = score_labels(mentions // 2, (mentions + 1) // 2).ceafe
    assert ceafe.recall == pytest.approx((99_998 / 2 + 2 * 2 / 3) / 100_000, abs=1e-12)


@pytest.mark.parametrize(
    ("key", "response", "message"),
    [
        ([1, 2], [1], "key has 2 labels and the response 1"),
        (["a", None], [1, 2], "index 1 is None"),
        ([1, 2], np.array([np.nan, 1]), "index 0 is nan"),
        (np.zeros((2, 2)), [1, 2], "shape"),
    ],
)
def test_unusable_labels_are_refused(key, response, message):
    with pytest.raises(InputError, match=message):
        score_labels(key, response)


def test_all_reference_figures_match(data):
    folder = data / "scoring"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) == 39
    for response, figures in expected.items():
        scores = score_documents(*read_key_and_response(folder / figures.pop("key"), folder / response)).to_dict()
        for metric, values in figures.items():
            assert scores[metric] == pytest.approx(values, abs=1e-4), (response, metric)


def test_scoring_and_its_commands_import_no_torch(tmp_path):
    path = tmp_path / "key.conll"
    path.write_text("#begin document (a)\nquake (1)\n#end document\n")
    script = """
import sys
from cdecr_hf.cli import main
assert [main([command, sys.argv[1], sys.argv[1]]) for command in ("score", "analyze")] == [0, 0]
assert not {"torch", "transformers", "evaluate"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, path], check=True)
