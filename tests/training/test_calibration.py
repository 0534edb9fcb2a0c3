"""What the validation data choose for a finished model, here the shipped one."""

from pathlib import Path

import pytest

from cdecr_hf import Document, Mention, Resolver
from cdecr_hf.models.configuration import RULES
from cdecr_hf.training.data import Corpus
from cdecr_hf.training.validation import calibrate

ARTICLES = Path(__file__).parents[2] / "examples" / "articles"
STORIES = [(ARTICLES / f"{name}.txt").read_text() for name in ("quake-harbour-post", "takeover-market-ledger")]
FORMULA = "\nThe condition of those injured is unknown."


def article(name, text, word, cluster):
    start = text.rindex(word)
    return Document(name, text, mentions=(Mention("m", start, start + len(word), cluster=cluster),))


def corpus(labels):
    """Two unlike articles whose shared sentence has these labels, beside an event that is easy to find."""
    pair = [article(f"d{n}", text + FORMULA, "injured", labels[n]) for n, text in enumerate(STORIES)]
    easy = [article(f"c{n}", "A fire destroyed the Brelling mill on Friday.", "fire", "fire") for n in range(2)]
    return Corpus.of("own", pair + easy)


@pytest.fixture
def resolver():
    return Resolver.from_pretrained()


def test_a_rule_that_parts_what_the_labels_join_is_dropped_and_stays_so(resolver, tmp_path):
    joined = corpus("aa")
    assert calibrate(resolver, [joined], [0.2, 0.4])["own"].conll_f1 == pytest.approx(1)
    assert resolver.config.rules == ["boilerplate", "statements", "pronouns"]
    resolver.save_pretrained(tmp_path)
    assert "`formulas`" in (tmp_path / "README.md").read_text()
    for name, events in ((tmp_path, 2), ("fast", 3)):
        assert len(Resolver.from_pretrained(name).resolve(joined.documents, progress=False).events) == events


def test_rules_that_cost_nothing_stay(resolver):
    assert calibrate(resolver, [corpus("ab")], [0.2, 0.4])["own"].conll_f1 == pytest.approx(1)
    assert resolver.config.rules == list(RULES)


def test_a_rule_that_costs_under_a_point_stays(resolver):
    others = [corpus("ab")] * 29
    scores = calibrate(resolver, [*others, corpus("aa")], [0.4])
    assert scores["own"].conll_f1 < 0.9 and resolver.config.rules == list(RULES)
