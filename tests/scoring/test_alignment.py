from dataclasses import replace

import pytest

from cdecr_hf.documents import Document, InputError, Mention
from cdecr_hf.scoring import Score, detection_score, score_documents


def test_documents_match_by_id_and_mentions_by_span(marked):
    key = marked(a="quake/1 hit/2", b="tremor/1")
    response = [replace(d, mentions=d.mentions[::-1]) for d in marked(b="tremor/x", a="quake/x hit/y")]
    assert score_documents(key, iter(response)).conll_f1 == 1


def test_missed_and_spurious_mentions_cost_recall_and_precision(marked):
    key, response = marked(a="quake/1 tremor/1 jolt/1 said"), marked(a="quake/1 tremor/1 jolt said/2")
    scores = score_documents(key, response)
    assert scores.muc == Score(1 / 2, 1)
    assert (scores.b_cubed.recall, scores.b_cubed.precision) == pytest.approx((4 / 9, 2 / 3))
    assert detection_score(key, response) == Score(2 / 3, 2 / 3)


@pytest.mark.parametrize(
    ("annotated", "precision"),
    [(None, 1 / 3), ((), 1), (((0, 9),), 1 / 2), (((0, 8),), 1), (((1, 2), (0, 14)), 1 / 3), (((10, 14),), 1 / 2)],
)
def test_response_mentions_outside_the_annotated_ranges_are_not_counted(marked, annotated, precision):
    [key] = marked(a="quake/1 hit said")
    response = marked(a="quake/1 hit/2 said/3")
    assert detection_score([replace(key, annotated=annotated)], response) == Score(1, precision)


def test_a_cluster_is_a_singleton_once_its_uncounted_mentions_are_gone(marked):
    [key] = marked(a="quake/1 jolt/1 hit said")
    response = marked(a="quake/1 jolt/1 hit/2 said/2")
    assert score_documents([replace(key, annotated=((0, 14),))], response, singletons=False).conll_f1 == 1


def test_documents_on_one_side_only_are_reported(marked, caplog):
    assert detection_score(marked(a="quake/1", b="fire/2"), marked(a="quake/1", c="flood/3")) == Score(1 / 2, 1)
    assert "missed: 1, such as 'b'" in caplog.text
    assert "not counted: 1, such as 'c'" in caplog.text


def test_detection_needs_no_clusters(marked):
    assert detection_score(marked(a="quake/1"), [Document("a", "quake", mentions=(Mention("m", 0, 5),))]).f1 == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ([], "the response is empty"),
        ([Document("b", "quake", mentions=())], "share no documents.*'a'.*'b'"),
        ([Document("a", "quack", mentions=())], "different text.*character 3"),
        ([Document("a", "quake")], 'no "mentions"'),
        ([Document("a", "quake", mentions=(Mention("m", 0, 5),))], "'m' has no \"cluster\""),
        ([Document("a", "quake", mentions=())] * 2, "'a' twice"),
        ([Document("a", "quake", mentions=(Mention("m", 0, 5, "1"),) * 2)], "0 to 5 is given twice"),
    ],
)
def test_documents_that_do_not_belong_together_are_refused(marked, response, message):
    with pytest.raises(InputError, match=message):
        score_documents(marked(a="quake/1"), response)
