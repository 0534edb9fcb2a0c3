import numpy as np
import pytest

from cdecr_hf import InputError
from cdecr_hf.documents import Document, Mention
from cdecr_hf.models import CdecrConfig
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.features import FEATURES, FIRST_FEATURES, pair_features
from cdecr_hf.models.lexical import BUCKETS

TEXTS = (
    "A man was shot in Dayton in 2019.",
    "A man was shot in Tulsa in 2021.",
    "A woman was shot. DAYTON mourned her in 2019.",
)


def features(a, b):
    documents = [Document("d", t, mentions=(Mention("m", t.index("shot"), t.index("shot") + 4),)) for t in TEXTS]
    evidence = Evidence.of(documents, np.ones(BUCKETS, np.float32))
    return dict(zip(FEATURES, pair_features(evidence, list(FEATURES), np.array([a]), np.array([b]))[0], strict=False))


def test_names_and_years_that_the_other_article_lacks_are_a_conflict():
    apart, same = features(0, 1), features(0, 2)
    assert apart["absent rare names least"] == pytest.approx(1 / 3) and same["absent rare names most"] == 0
    assert apart["absent sentence times least"] == 1 and same["absent sentence times most"] == 0
    assert (apart["both years"], apart["years"]) == (1, 0)
    assert (apart["gender"], same["gender"], same["both gender"]) == (1, 0, 1)


@pytest.mark.parametrize("pair", [(0, 1), (0, 2), (1, 2)])
def test_every_feature_is_symmetric_and_from_0_to_1(pair):
    assert features(*pair) == features(*pair[::-1])
    assert all(0 <= value <= 1.001 for value in features(*pair).values())


def test_a_checkpoint_of_format_1_keeps_its_features_and_its_pronoun_filter():
    config = CdecrConfig(format_version=1, rules=["boilerplate"])
    assert list(config.features) == list(FIRST_FEATURES) and config.rules == ["boilerplate", "pronouns"]


def test_an_unknown_feature_is_named():
    with pytest.raises(InputError, match="no feature 'weather'"):
        CdecrConfig(features=["weather"])


@pytest.mark.parametrize(("words", "reports"), [("Says", 1), ("according to", 1), ("peace accord", 0), ("ads", 0)])
def test_a_reporting_verb_is_known_by_its_form(words, reports):
    document = Document("d", words, mentions=(Mention("m", 0, len(words)),))
    assert Evidence.of([document], np.ones(BUCKETS, np.float32)).traits["reporting"].tolist() == [reports]
