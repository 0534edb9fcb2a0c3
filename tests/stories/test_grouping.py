from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdecr_hf.documents import Document, Mention, read_documents
from cdecr_hf.documents.spool import Spool
from cdecr_hf.scoring import score_labels
from cdecr_hf.stories import group, originals, with_stories
from cdecr_hf.stories.similarity import NEIGHBOURS_A_TERM, Profile, Similarity
from cdecr_hf.stories.terms import SEARCH_TERMS, Frequencies

DEMO = ["s3", "s3", "s1", "s1", "s1", "s1", "s3", "s1", "s1", "s2", "s2", "s2"]


def similarity_of(documents):
    profiles = [Profile.of(document) for document in documents]
    return Similarity(profiles, Frequencies.of(profile.terms for profile in profiles))


def score(first, second):
    return similarity_of([first, second])(np.array([0]), np.array([1]))[0]


def test_look_alike_stories_stay_apart_and_a_copy_goes_with_its_original(news):
    found = list(with_stories(Spool(news)))
    assert score_labels(DEMO, [document.story for document in found]).b_cubed.f1 == 1
    assert found[2].story == "s1"
    assert {d.id: d.duplicate_of for d in found if d.duplicate_of} == {news[5].id: news[4].id}


@settings(max_examples=10)
@given(st.permutations(range(len(DEMO))))
def test_neither_ids_nor_order_change_a_story(news, order):
    expected = [document.story for document in with_stories(news)]
    shuffled = [replace(news[n], id=str(position)) for position, n in enumerate(order)]
    assert [document.story for document in with_stories(shuffled)] == [expected[n] for n in order]


@given(st.lists(st.tuples(st.text(), st.none() | st.text(), st.sampled_from([None, "2024-02-29"])), max_size=5))
def test_any_text_gets_a_story_and_a_copy_names_an_original(articles):
    documents = [Document(str(n), text, date, title) for n, (text, title, date) in enumerate(articles)]
    found = {document.id: document for document in with_stories(documents)}
    assert len(found) == len(documents) and all(document.story for document in found.values())
    for copy in (document for document in found.values() if document.duplicate_of):
        assert (found[copy.duplicate_of].duplicate_of, found[copy.duplicate_of].story) == (None, copy.story)


def test_near_dates_and_shared_events_make_articles_more_alike(news):
    first, second = news[2:4]
    assert (
        score(first, second)
        > score(first, replace(second, date=None))
        > score(first, replace(second, date="2022-01-01"))
    )
    linked = [replace(document, mentions=(Mention("m", 0, 1, "quake"),)) for document in (first, second)]
    assert score(*linked) > score(first, second)


@pytest.mark.parametrize("name", ["towns-undated", "earnings"])
def test_the_same_words_about_other_names_are_other_stories(case, name):
    assert len(set(group(case(name)).tolist())) == len(case(name))


def test_existing_stories_stay_whole_and_take_new_articles(news):
    takeover, quake, later_quake = news[0], news[2], news[3]
    assert group([takeover, quake, later_quake]).tolist() == [1, 0, 0]
    assert group([takeover, quake, later_quake, news[9]], np.array([7, 7, -1, -1])).tolist() == [0, 0, 0, 1]


def test_a_story_that_fills_the_collection_stays_whole_and_costs_few_pairs_an_article(news):
    words, random = " ".join(news[n].text for n in (2, 3, 4)).split(), np.random.default_rng(0)
    titles = [news[n].title for n in (2, 3, 4)]
    reports = [Document(str(n), " ".join(random.choice(words, 150)), "2021-03-09", titles[n % 3]) for n in range(600)]
    assert set(group(reports).tolist()) == {0}
    assert len(similarity_of(reports).candidates()[0]) <= len(reports) * SEARCH_TERMS * NEIGHBOURS_A_TERM


@pytest.mark.parametrize("name", ["mixed", "politics"])
def test_real_articles_are_grouped_as_people_grouped_them_even_without_events(data, name):
    documents = list(read_documents(data / f"stories/{name}.jsonl.gz"))
    found = group(documents, copied=originals(documents))
    assert score_labels([document.extra["gold_story"] for document in documents], found).b_cubed.f1 > 0.91
