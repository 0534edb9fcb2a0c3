import re
from pathlib import Path

import evaluate
import numpy as np
import pytest

from cdecr_hf.documents import InputError
from cdecr_hf.scoring import metric_path, score_labels

ROOT = Path(__file__).parents[2]
NAMES = ["muc", "b_cubed", "ceafe", "lea", "conll"]
KEY, RESPONSE = ["a", "a", "a", "b", "b", "c"], [0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("name", NAMES)
def test_the_example_on_the_card_holds(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    card = (ROOT / "metrics" / name / "README.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], {})


@pytest.mark.parametrize("name", NAMES)
def test_the_packaged_module_gives_the_library_s_figures(name):
    result = evaluate.load(metric_path(name)).compute(references=KEY, predictions=RESPONSE, singletons=False)
    expected = score_labels(KEY, RESPONSE, singletons=False).to_dict()
    assert result == expected.get(name, expected)


@pytest.mark.parametrize("labels", [[1.25, 1.5, 1.5], [2**60, 2**60 + 1, 2**60 + 1], np.array([3, 4, 4])])
def test_labels_stay_apart_across_batches(labels):
    metric = evaluate.load(metric_path("conll"))
    metric.add_batch(references=["a", "b"], predictions=labels[:2])
    metric.add(references="b", predictions=labels[2])
    assert metric.compute()["conll_f1"] == 1


def test_combined_metrics_are_named():
    combined = evaluate.combine([str(ROOT / "metrics" / name) for name in ("muc", "b_cubed")])
    assert (
        combined.compute(references=KEY, predictions=RESPONSE)["b_cubed_f1"] == score_labels(KEY, RESPONSE).b_cubed.f1
    )


def test_an_unknown_metric_is_refused_with_the_choices():
    with pytest.raises(InputError, match="b_cubed, ceafe, conll, lea, muc"):
        metric_path("blanc")
