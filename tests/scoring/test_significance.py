from itertools import product

import pytest

from cdecr_hf.scoring import paired_test, score_documents

KEY = ["a/1 b/1 c/1", "a/2 b/2 c/3", "a/4 b/4 c", "a/5 b/6 c/6", "a/7 b/7 c/7"]
FIRST = ["a/1 b/1 c/1", "a/2 b/2 c/2", "a/4 b/4 c", "a/5 b/6 c/6", "a/7 b/7 c/7"]
SECOND = ["a/1 b/1 c/9", "a/2 b/2 c/3", "a/4 b c/4", "a/5 b/5 c/6", "a/7 b/7 c/7"]


@pytest.mark.parametrize("singletons", [True, False])
def test_the_p_value_is_that_of_rescoring_every_exchange(marked, singletons):
    key, first, second = (marked(**dict(zip("vwxyz", texts, strict=True))) for texts in (KEY, FIRST, SECOND))

    def gap(flips):
        pairs = [(b, a) if flip else (a, b) for a, b, flip in zip(first, second, flips, strict=False)]
        a, b = (score_documents(key, [*side, key[4]], singletons=singletons) for side in zip(*pairs, strict=True))
        return a.conll_f1 - b.conll_f1

    gaps = [gap(flips) for flips in product([False, True], repeat=4)]
    comparison = paired_test(key, first, second, singletons=singletons, trials=3000)
    assert comparison.groups == 4
    assert comparison.difference == pytest.approx(gaps[0])
    assert comparison.p_value == pytest.approx(sum(abs(g) >= abs(gaps[0]) - 1e-9 for g in gaps) / 16, abs=0.03)


def test_equal_responses_do_not_differ_and_a_steady_gain_does(marked):
    key = marked(**{f"d{n}": f"a/{n} b/{n}" for n in range(30)})
    split = marked(**{f"d{n}": f"a/{n} b/x{n}" for n in range(30)})
    assert paired_test(key, split, split, trials=99).p_value == 1
    assert paired_test(key, key, split, trials=99).p_value == 0.01
