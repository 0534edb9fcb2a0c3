"""Adding with a reviewer, whose LLM is a mock that knows the kinds of event in the made-up articles."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import pytest

from cdecr_hf.resolve.store import planning
from cdecr_hf.review import Reviewer
from tests import tiny
from tests.fake_llm import URL, isolated, llm, loopback  # noqa: F401
from tests.store.helpers import NEWS, events_of, ids_of, on_disk, partition

KIND = {word: kind for kind, words in tiny.KINDS.items() for word in words}
DESCRIPTIONS = {"quake": "A quake shook the town", "fire": "A fire gutted the mill", "arrest": "Police arrested him"}
DATED = [replace(document, date=f"2020-01-0{day}") for day, document in enumerate(NEWS[:3], 1)]


def answer(prompt, descriptions):
    """Marks in a pack, or entries in a request to join, are one event if their words are of one kind."""
    found = re.findall(r"\[([^\]|]*)\|(\d+)\]", prompt) or [
        (entry, number) for number, entry in re.findall(r"^(\d+)\. (.*)$", prompt, re.MULTILINE)
    ]
    lines = defaultdict(list)
    for words, number in found:
        kind = next((KIND[word] for word in words.split() if word in KIND), None)
        lines[descriptions.get(kind, "none")].append(number)
    return "\n".join(f"{description}: {' '.join(numbers)}" for description, numbers in lines.items())


@pytest.fixture
def descriptions(llm):  # noqa: F811
    known = dict(DESCRIPTIONS)
    llm.always = lambda body: llm.reply(answer(body["messages"][-1]["content"], known))
    return known


@pytest.fixture
def reviewer(llm, descriptions):  # noqa: F811
    return Reviewer("m", URL, http_client=llm.http_client, every_story=True)


def test_descriptions_are_stored_and_label_their_events(add, store, reviewer, llm):  # noqa: F811
    first = add(NEWS[:2], reviewer=reviewer)
    assert (first.new, first.failed) == (["e1", "e2", "e3"], 0)
    assert [store.event(event).label for event in events_of(first.documents[0])] == list(DESCRIPTIONS.values())
    asked = len(llm.requests)
    assert add(NEWS[:2], reviewer=reviewer).documents == first.documents
    assert len(llm.requests) == asked
    assert sorted(store.documents(), key=lambda document: document.id) == first.documents


def test_descriptions_join_what_the_local_model_did_not_link(add, store, reviewer, llm):  # noqa: F811
    first = add([DATED[0], replace(DATED[1], date=DATED[0].date)], reviewer=reviewer)
    llm.requests.clear()
    later = add(DATED[2:], reviewer=reviewer, window_days=0)
    assert (later.new, later.grown) == ([], first.new)
    assert partition(store.documents()) == partition(DATED)
    assert not any(NEWS[0].text.split(".")[0] in prompt for prompt in llm.prompts)


def test_a_detected_mark_that_is_no_event_is_dropped_with_its_vector(add, store, reviewer, descriptions):
    del descriptions["quake"]
    first = add([document.text for document in NEWS[:2]], reviewer=reviewer)
    assert [[m.description for m in d.mentions] for d in store.documents()] == [list(descriptions.values())] * 2
    assert events_of(add(NEWS[2:3]).documents[0]) == ["e3", *events_of(first.documents[0])]


def test_a_named_group_is_joined_across_stories(add, llm, descriptions):  # noqa: F811
    reviewer = Reviewer("m", URL, http_client=llm.http_client, every_story=True, guidelines="Arrests are #other.")
    descriptions["arrest"] = "#other"
    first = add(NEWS[:2], reviewer=reviewer)
    library = replace(NEWS[3], text=NEWS[3].text + " The council closed its library." * 30, annotated=None)
    later = add([library], reviewer=reviewer)
    assert later.documents[0].story != first.documents[0].story
    assert events_of(first.documents[0])[2] == events_of(later.documents[0])[2]


def test_relinking_leaves_reviewed_events_as_they_are(add, store, resolver, reviewer, descriptions):
    descriptions["fire"] = descriptions["quake"]
    assert len(add(NEWS[:1], reviewer=reviewer).new) == 2
    before = ids_of(store.documents())
    assert store.relink(resolver, progress=False) == []
    assert ids_of(store.documents()) == before


def test_the_local_model_does_not_merge_what_a_review_told_apart(add, store, resolver, reviewer, descriptions):
    add(NEWS[:1], reviewer=reviewer)
    descriptions["quake"] = "A second shock"
    assert add(NEWS[2:3], reviewer=reviewer).new == ["e4"]
    assert add(NEWS[1:2]).merged == {}
    assert store.relink(resolver, progress=False) == []


def test_a_limit_of_requests_holds_for_all_batches_together(add, llm, descriptions, monkeypatch):  # noqa: F811
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 2)
    addition = add(NEWS[:6], reviewer=Reviewer("m", URL, http_client=llm.http_client, every_story=True, max_requests=2))
    assert len(llm.requests) == 2 and addition.failed and addition.added == 6


def test_a_failed_review_stores_the_local_result_and_exits_with_1(resolve, store, loopback):  # noqa: F811
    loopback.always = lambda body: loopback.reply("I would rather not.")
    assert resolve(NEWS[:2]) == 0
    assert resolve(NEWS[2:6], "--llm", "m", "--base-url", loopback.url) == 1
    assert partition(store.documents()) == partition(NEWS[:6])


@pytest.fixture
def naming(llm, descriptions):  # noqa: F811
    """Makes reviewers whose LLM puts every arrest in a named group."""
    descriptions["arrest"] = "#other"
    return partial(Reviewer, "m", URL, http_client=llm.http_client, every_story=True, guidelines="Arrests are #other.")


@pytest.mark.parametrize("limit", [{"max_requests": 0}, {"budget": 0}])
def test_unreviewed_marks_follow_the_local_model_into_a_named_group(add, naming, limit):
    first = add(NEWS[:2], reviewer=naming())
    later = add(NEWS[2:3], reviewer=naming(**limit))
    assert later.new == [] and set(events_of(later.documents[0])) == set(first.new)


def test_a_named_group_keeps_its_name_when_its_latest_mention_is_unreviewed(add, naming):
    first = add(NEWS[:2], reviewer=naming())
    add(NEWS[2:3])
    library = replace(NEWS[3], text=NEWS[3].text + " The council closed its library." * 30, annotated=None)
    assert events_of(add([library], reviewer=naming()).documents[0])[2] == events_of(first.documents[0])[2]


def test_a_dry_run_counts_what_stored_events_add_and_changes_nothing(resolve, store, loopback, capsys):  # noqa: F811
    loopback.always = lambda body: loopback.reply(answer(body["messages"][-1]["content"], DESCRIPTIONS))
    flags = "--llm", "m", "--base-url", loopback.url
    assert resolve(NEWS[:2], *flags, "--dry-run") == 0 and not store.folder.exists()
    assert resolve(NEWS[:2]) == 0
    before = on_disk(store)
    capsys.readouterr()
    assert resolve(NEWS[:3], *flags, "--dry-run") == 0
    assert on_disk(store) == before and not loopback.requests
    assert resolve(NEWS[:3], *flags) == 0
    assert len(loopback.requests) == 2 and "Would send 2 requests" in capsys.readouterr().out
