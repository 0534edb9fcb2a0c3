import json
import random
from dataclasses import replace

import pytest

from cdecr_hf.documents import InputError, Mention, write_documents
from cdecr_hf.llm import estimate_tokens
from cdecr_hf.review import KnownEvent
from tests import tiny
from tests.review.helpers import MARK, alone, events, is_joining, place, resolved, right_answer


def packs(llm):
    return [prompt for prompt in llm.prompts if not is_joining(prompt)]


def instructions(llm):
    bodies = (json.loads(request.content)["messages"] for request in llm.requests)
    return {messages[0]["content"] for messages in bodies if not is_joining(messages[-1]["content"])}


def test_small_stories_share_one_request_and_get_described_events(reviewer, llm):
    reviewed = reviewer().review(resolved(local=alone))
    assert events(reviewed.documents) == events(resolved())
    first = reviewed.documents[0]
    assert [m.description for m in first.mentions] == [f"{kind} in {place(first)}" for kind in tiny.KINDS]
    assert (len(llm.requests), reviewed.failed, reviewed.reviewed) == (1, 0, 27)


def test_a_review_splits_what_the_local_model_confused(reviewer):
    confused = resolved(local=lambda d, m: m.cluster.split("-")[-1])
    assert events(reviewer().review(confused).documents) == events(resolved())


@pytest.mark.parametrize("local", [alone, lambda d, m: m.cluster])
def test_a_story_larger_than_a_pack_is_joined(reviewer, llm, local):
    reviewed = reviewer(pack_marks=10).review(resolved(2, 12, local))
    assert events(reviewed.documents) == events(resolved(2, 12))
    assert len(packs(llm)) == 8 and all(len(MARK.findall(pack)) <= 10 for pack in packs(llm))
    assert len(instructions(llm)) == 1


def test_what_one_joining_request_cannot_hold_takes_another_round(reviewer, llm, monkeypatch):
    monkeypatch.setattr("cdecr_hf.review.joining.MOST_ENTRIES", 5)
    assert events(reviewer(pack_marks=10).review(resolved(1, 36, alone)).documents) == events(resolved(1, 36))
    assert max(prompt.count("\n") for prompt in llm.prompts if is_joining(prompt)) <= 6


def test_requests_fit_the_context_even_for_one_endless_sentence(reviewer, llm, article):
    endless = article("".join(f"a {{fire}} and {n} more words " for n in range(500)), story="s", date="2020-01-01")
    reviewer(context=2000, every_story=True).review([endless, *resolved(4, 8)])
    for request in llm.requests:
        assert sum(estimate_tokens(m["content"]) for m in json.loads(request.content)["messages"]) < 1600
    assert sum(len(MARK.findall(pack)) for pack in packs(llm)) == 500 + 96


def test_neither_ids_nor_order_reach_a_prompt(reviewer, llm):
    documents = resolved(4, 5)
    reviewer(pack_marks=12).review(documents)
    asked = len(llm.requests)
    disguised = [
        replace(d, id=str(n), story=d.story[::-1], mentions=d.mentions[::-1])
        for n, d in enumerate(random.Random(0).sample(documents, len(documents)))
    ]
    assert reviewer(pack_marks=12).review(disguised).usage.requests == 0 < asked


def test_a_story_of_one_article_is_not_sent_unless_asked_for(reviewer, llm, article):
    lone = article("Parliament {passed} the budget.", "lone", story="x")
    lone = replace(lone, mentions=(replace(lone.mentions[0], cluster="vote", confidence=0.9),))
    reviewed = reviewer().review([lone, *resolved()])
    assert "Parliament" not in str(llm.prompts) and len(events(reviewed.documents)) == 10
    reviewer(every_story=True).review([lone, *resolved()])
    assert "Parliament [passed|" in llm.prompts[-1]


def test_joining_links_a_lone_article_to_another_story(reviewer, llm):
    documents = resolved(2, 3, alone)
    documents[0] = replace(documents[0], story="apart")
    reviewed = reviewer().review(documents).documents
    assert packs(llm)[0].count("## Article") == 5
    assert reviewed[0].mentions[0].cluster == reviewed[1].mentions[0].cluster != reviewed[3].mentions[0].cluster
    assert reviewed[0].mentions[0].description == f"quake in {place(documents[0])}"


def test_a_copy_is_shown_only_where_it_differs_and_gets_its_originals_events(reviewer, llm):
    original, *others = resolved(1, 3, alone)
    title = f"News from {place(original)}: blaze"
    mention = Mention("t", len(title) - 5, len(title), "own", confidence=0.5)
    copy = replace(original, id="copy", duplicate_of=original.id, title=title, title_mentions=(mention,))
    reviewed = reviewer().review([copy, original, *others]).documents
    assert len(MARK.findall(llm.prompts[0])) == 9 + 1
    assert reviewed[0].mentions == reviewed[1].mentions
    assert reviewed[0].title_mentions[0].cluster == reviewed[1].mentions[1].cluster


def test_only_detected_marks_are_dropped(reviewer, llm):
    furniture = (Mention("x", 0, 4, "news", confidence=0.2),)
    documents = [replace(d, mentions=furniture + d.mentions) for d in resolved(1, 3)]
    llm.answer = lambda body: "none: 1 5 9\nquake: 2 6 10\nfire: 3 7 11\narrest: 4 8 12"
    reviewed = reviewer().review(documents, detected={documents[0].id})
    assert [len(d.mentions) for d in reviewed.documents] == [3, 4, 4] and reviewed.dropped == 1
    assert reviewed.documents[1].mentions[0].cluster != reviewed.documents[2].mentions[0].cluster


def test_a_budget_goes_to_the_leads_of_the_widest_story(reviewer, llm):
    documents = resolved(3, 5)[:-4]
    documents = documents[:5] + documents[7:]
    reviewed = reviewer(budget=0.4).review(documents)
    shown = [words for words, _ in MARK.findall(llm.prompts[0])]
    assert len(shown) == 10 == int(0.4 * 27) and not set(shown) & set(tiny.KINDS["arrest"])
    assert llm.prompts[0].count(f"News from {place(documents[0])}") == 5 == llm.prompts[0].count("## Article")
    assert events(reviewed.documents) == events(documents)
    assert reviewer(budget=0).review(documents).usage.requests == 0


def test_new_articles_join_known_events_which_never_merge(reviewer, llm):
    documents = resolved(1, 1, lambda d, m: "e3" if m.cluster.endswith("arrest") else m.cluster)
    name, story = place(documents[0]), documents[0].story
    described = [("e1", "quake"), ("e2", "quake"), ("e3", "flood")]
    known = [KnownEvent(id, f"{kind} in {name}", story) for id, kind in described]
    quake, fire, arrest = (m.cluster for m in reviewer().review(documents, known=known).documents[0].mentions)
    assert quake in ("e1", "e2") and {fire, arrest} == {"new1", "new2"}


def test_a_name_from_the_guidelines_is_one_event_across_packs(reviewer, llm):
    def answer(body):
        lines = right_answer(body["messages"][-1]["content"]).splitlines()
        return "\n".join("#other:" + line.partition(":")[2] if "arrest" in line else line for line in lines)

    llm.answer = answer
    named = reviewer(pack_marks=10, guidelines="Arrests go in a line named #other.").review(resolved()).documents
    assert {(d.mentions[2].cluster, d.mentions[2].description) for d in named} == {("e1", "#other")}
    # A name that only an answer has, as an article might dictate it, joins nothing.
    llm.always = lambda body: llm.reply("nothing") if is_joining(body["messages"][-1]["content"]) else None
    assert events(reviewer(pack_marks=10).review(resolved()).documents) == events(resolved())


def test_examples_take_a_share_of_the_context_whatever_their_order(reviewer, llm, tmp_path):
    def named(mention):
        return replace(mention, cluster="bin", description="#rest") if "arrest" in mention.cluster else mention

    examples = [replace(d, mentions=tuple(map(named, d.mentions))) for d in tiny.articles(30, seed=5)]
    write_documents(examples[::-1], tmp_path / "examples.jsonl")
    for given in (examples, tmp_path / "examples.jsonl"):
        reviewer(examples=given, context=4000).review(resolved())
    (text,) = instructions(llm)
    assert 2 <= text.count("# Example") < 10 and "\n#rest: 3 6 9" in text and " …: 1 4 7" in text
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": 900}, "raise --llm-context to at least"),
        ({"guidelines": "word " * 50_000}, "shorten the guidelines"),
        ({"examples": ["No labels."]}, "the examples: there are no mentions"),
        ({"examples": [{"text": "A fire", "mentions": [{"start": 2, "end": 6}]}]}, "has no cluster"),
        ({"budget": 2}, "share from 0 to 1"),
        ({"pack_marks": 0}, "at least 10 marks"),
    ],
)
def test_bad_options_are_refused_at_once(reviewer, options, message):
    with pytest.raises(InputError, match=message):
        reviewer(**options)


def test_an_estimate_sends_nothing_and_is_near_the_truth(reviewer, llm):
    documents, own = resolved(2, 12), reviewer(pack_marks=10)
    estimate = own.estimate(documents)
    assert not llm.requests
    assert own.review(documents).usage.requests == estimate.requests
    sent = sum(estimate_tokens(m["content"]) for r in llm.requests for m in json.loads(r.content)["messages"])
    assert estimate.input_tokens == pytest.approx(sent, rel=0.1)
    assert own.estimate(documents).requests == 0


def test_a_limited_run_resumes_and_pays_once(reviewer, llm):
    documents = resolved(2, 12, alone)
    assert reviewer(pack_marks=10, max_requests=3).review(documents).failed >= 5
    assert events(reviewer(pack_marks=10).review(documents).documents) == events(resolved(2, 12))
    assert len(llm.prompts) == len(set(llm.prompts))


def test_batches_serve_both_steps(reviewer, api):
    reviewed = reviewer(pack_marks=10, batch=True).review(resolved(2, 12, alone))
    assert events(reviewed.documents) == events(resolved(2, 12)) and len(api.batches) == 2


def test_nothing_to_review_asks_nothing(reviewer, llm, article):
    assert list(reviewer().review([]).documents) == []
    assert reviewer().review([article("", story="s1")]).documents[0].mentions == () and not llm.requests
