from itertools import combinations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cdecr_hf.documents import read_documents
from cdecr_hf.scoring import analyze


def test_errors_are_told_apart_by_event_type(marked):
    key = marked(a="Quake/1 tremor/1 sale/3 fled/4 said", b="quake/2 deal/3")
    response = marked(a="Quake/x tremor/x sale/x fled said/x", b="quake/x deal/y")
    analysis = analyze(key, response)
    assert (analysis.fpa.count, analysis.fpt.count, analysis.fn.count) == (2, 3, 1)
    assert (analysis.types, analysis.missed_mentions, analysis.spurious_mentions) == (3, 1, 1)
    shown = [(e.first.text, e.second.text) for kind in (analysis.fpa, analysis.fpt, analysis.fn) for e in kind.examples]
    assert shown == [("Quake", "quake"), ("Quake", "sale"), ("sale", "deal")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("abcdefghij"), st.integers(0, 6), st.integers(0, 3)), max_size=14))
def test_counts_equal_those_of_looking_at_every_pair(marked, mentions):
    types = {gold: gold for _, gold, _ in mentions}
    for a, b in combinations(mentions, 2):
        if a[0] == b[0]:
            types = {gold: types[a[1]] if kind == types[b[1]] else kind for gold, kind in types.items()}
    wrong = [types[a[1]] == types[b[1]] for a, b in combinations(mentions, 2) if a[1] != b[1] and a[2] == b[2]]
    missed = sum(a[1] == b[1] and a[2] != b[2] for a, b in combinations(mentions, 2))
    analysis = analyze(*(marked(a=" ".join(f"{m[0]}/{m[side]}" for m in mentions)) for side in (1, 2)))
    assert (analysis.fpa.count, analysis.fpt.count, analysis.fn.count) == (sum(wrong), wrong.count(False), missed)


@pytest.mark.parametrize(("corpus", "types"), [("ecb_plus", 501), ("gvc", 6), ("fcc", 25)])
def test_the_test_splits_have_the_documented_number_of_types(data, corpus, types):
    key = list(read_documents(data / "corpora" / f"{corpus}.test.jsonl.gz"))
    assert analyze(key, key).types == types
