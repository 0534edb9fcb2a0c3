import json

import pytest

from cdecr_hf.llm import Estimate, Prompt, Reply, Session


def prompt(text, usable=str.isupper):
    return Prompt([{"role": "system", "content": "Shout."}, {"role": "user", "content": text}], usable, 7)


def ask(llm, *prompts, **options):
    with Session(llm.settings(**options)) as session:
        return session.ask(prompts)


@pytest.fixture(autouse=True)
def shouting(llm):
    llm.always = lambda body: llm.reply(body["messages"][-1]["content"].splitlines()[0].upper())


@pytest.mark.parametrize("batch", [False, True])
def test_replies_come_in_order_and_each_is_paid_for_once(llm, request, batch):
    sent = request.getfixturevalue("api").bodies if batch else llm.requests
    prompts = [prompt(text) for text in "abca"]
    assert ask(llm, *prompts, batch=batch, concurrency=4) == ask(llm, *prompts) == [Reply(text) for text in "ABCA"]
    assert len(sent) == 3


def test_an_unusable_reply_is_asked_again_in_other_words(llm):
    llm.script = [lambda body: llm.reply("quiet"), lambda body: llm.reply("CUT", "length")]
    assert ask(llm, prompt("a")) == ask(llm, prompt("a")) == [Reply("A")]
    assert len(set(llm.prompts)) == len(llm.prompts) == 3
    assert {json.loads(request.content)["messages"][0]["content"] for request in llm.requests} == {"Shout."}


def test_attempts_are_counted_over_all_runs_and_kept_replies_are_judged_again(llm):
    assert ask(llm, prompt("1"), prompt("b")) == [Reply("1", "no usable answer"), Reply("B")]
    assert ask(llm, prompt("1"), attempts=4)[0].fault and len(llm.requests) == 5
    assert ask(llm, prompt("1", str.isdigit)) == [Reply("1")] and len(llm.requests) == 5


def test_one_limit_and_one_count_cover_a_session(llm):
    with Session(llm.settings(max_requests=2)) as session:
        replies = session.ask([prompt("a")]) + session.ask([prompt("b"), prompt("c")])
    assert [reply.fault for reply in replies] == [None, None, "not asked within the limit of requests"]
    assert (session.usage.requests, session.usage.output_tokens) == (2, 20)


def test_an_estimate_leaves_out_what_is_cached_and_sends_nothing(llm):
    ask(llm, prompt("a"))
    with Session(llm.settings()) as session:
        estimate = session.estimate([prompt("a"), prompt("b" * 40), prompt("b" * 40)])
        assert (session.cached(prompt("a")), session.cached(prompt("b"))) == (Reply("A"), None)
    assert estimate + estimate == Estimate(2, 22, 14) and len(llm.requests) == 1
