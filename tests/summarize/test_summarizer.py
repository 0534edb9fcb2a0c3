import asyncio
import json
import sqlite3
from dataclasses import replace

import pytest

from cdecr_hf.documents import InputError, Summary
from cdecr_hf.llm.cache import Cache


def summaries(result):
    return [m.summary and m.summary.text for d in result.documents for m in d.mentions]


def sizes(llm):
    return [prompt.count("\nQuestion ") for prompt in llm.prompts]


def test_two_steps_put_each_answer_on_its_own_mention(llm, news):
    result = llm.summarizer().summarize(news)
    assert summaries(result)[1:4] == [
        "hit refers to final Arden on Monday.",
        "hit refers to final the mill, then hit the school.",
        "hit refers to final the school.",
    ]
    assert "Draft: #hit# refers to first Arden on Monday." in llm.prompts[1]
    assert json.loads(llm.requests[0].content)["temperature"] == 0
    assert result.documents[0].mentions[0].extra == {"summary_model": "m", "summary_workflow": "two-step"}
    assert (result.summarized, result.failed, result.requests, result.tokens) == (6, 0, 4, 440)
    assert "6 summarised" in str(result) and "400 input tokens (20 from" in str(result)


@pytest.mark.parametrize("workflow", ["step1", "single-step", "paraphrase"])
def test_an_ablation_takes_one_request_a_document(llm, news, workflow):
    result = llm.summarizer(workflow=workflow).summarize(news)
    assert (result.summarized, result.requests) == (6, 2)
    assert result.documents[1].mentions[0].extra["summary_workflow"] == workflow


def test_nothing_is_paid_for_twice_however_the_work_is_cut(llm, news):
    part = llm.summarizer().summarize(news, only={("a", "a2")})
    assert [bool(text) for text in summaries(part)] == [False, False, True, False, False, False]
    assert (part.summarized, part.failed) == (1, 0)
    llm.summarizer(workflow="step1").summarize(news)
    whole = llm.summarizer().summarize([*news, *(replace(news[0], id=f"copy{n}") for n in range(50))])
    assert whole.summarized == 206
    assert sum(sizes(llm)) == 2 * 6
    assert llm.summarizer().summarize(news[::-1]).requests == 0


@pytest.mark.parametrize("change", [{"model": "n"}, {"base_url": "http://127.0.0.1:8/v1"}, {"max_tokens": 2000}])
def test_answers_are_not_shared_between_servers_models_or_parameters(llm, news, change):
    llm.summarizer().summarize(news)
    assert llm.summarizer(**change).summarize(news).requests == 4


def test_summarised_mentions_are_skipped_unless_overwritten(llm, news):
    done = llm.summarizer().summarize(news).documents
    again = llm.summarizer(model="n").summarize(done)
    assert (again.documents, again.skipped, again.requests) == (done, 6, 0)
    redone = llm.summarizer(model="n", overwrite=True).summarize(done)
    assert {m.extra["summary_model"] for d in redone.documents for m in d.mentions} == {"n"}


def test_a_failed_overwrite_keeps_the_old_summary(llm, article):
    document = article("{Fire}.")
    document = replace(document, mentions=(replace(document.mentions[0], summary=Summary("Fire is old", 0, 4)),))
    llm.always = lambda body: llm.reply("No.")
    result = llm.summarizer(overwrite=True).summarize([document])
    assert (result.documents, result.failed) == ([document], 1)


def test_a_request_is_split_when_its_reply_would_not_fit(llm, article):
    llm.summarizer(workflow="step1", max_tokens=640).summarize([article(" ".join(f"{{w{n}}}" for n in range(10)))])
    assert sizes(llm) == [4, 4, 2]


def test_only_what_a_cut_reply_lacks_is_asked_again(llm, article):
    llm.script = [lambda body: llm.reply(llm.answer(body).partition("refers to first and four")[0], "length")]
    result = llm.summarizer(workflow="step1").summarize([article("{one} and {two} and {three} and {four}.")])
    assert sizes(llm) == [4, 1, 1]
    assert summaries(result)[2] == "three refers to first and four."


@pytest.mark.parametrize(
    ("fault", "response"),
    [
        ("refused", lambda llm: llm.reply(None, "content_filter")),
        ("refused", lambda llm: llm.error(400, code="content_filter")),
        ("no answer that marks the mention", lambda llm: llm.reply("I cannot help with that.")),
    ],
)
def test_a_bad_reply_is_asked_in_smaller_requests_then_fails_alone(llm, news, fault, response):
    llm.always = lambda body: response(llm) if "#flood# hit" in body["messages"][0]["content"] else None
    summarizer = llm.summarizer(workflow="step1")
    result = summarizer.summarize(news[:1])
    assert sizes(llm) == [4, 2, 2, 1, 1]
    assert (result.failures, result.summarized) == ({("a", "a0"): fault}, 3)
    assert summarizer.summarize(news[:1]).requests == 0
    assert llm.summarizer(workflow="step1", attempts=4).summarize(news[:1]).requests == 1


def test_a_capped_run_stops_at_the_cap_and_the_next_goes_on(llm, news):
    capped = llm.summarizer(max_requests=3, concurrency=4).summarize(news)
    assert len(llm.requests) == 3
    assert "limit of requests" in str(capped)
    rest = llm.summarizer().summarize(news)
    assert (rest.requests, rest.failed) == (1, 0)


def test_an_estimate_sends_nothing_and_foretells_the_run(llm, news):
    shown = []
    estimate = llm.summarizer().estimate(news, show=shown.append)
    assert not llm.requests
    llm.summarizer().summarize(news)
    assert (estimate.requests, shown) == (4, llm.prompts[::2])
    assert estimate.input_tokens == pytest.approx(len("".join(llm.prompts)) / 4, rel=0.25)
    assert llm.summarizer().estimate(news).requests == 0


def test_it_works_inside_a_running_event_loop(llm):
    async def notebook_cell():
        return llm.summarizer().summarize([{"text": "Rain fell hard.", "mentions": [{"start": 5, "end": 9}]}])

    assert summaries(asyncio.run(notebook_cell())) == ["fell refers to final hard."]


def test_documents_without_mentions_are_refused_before_any_request(llm, news):
    with pytest.raises(InputError, match=r"Resolver\.detect"):
        llm.summarizer().summarize([*news, "Rain fell."])
    assert not llm.requests


@pytest.mark.parametrize(
    "option",
    [{"workflow": "x"}, {"concurrency": 0}, {"max_requests": -1}, {"timeout": float("nan")}, {"attempts": 0}],
)
def test_a_senseless_option_is_named(llm, option):
    with pytest.raises(InputError, match=next(iter(option))):
        llm.summarizer(**option)


def test_a_cache_of_another_format_or_a_damaged_one_is_refused(tmp_path):
    path = tmp_path / "answers.sqlite"
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match="format 99"):
        Cache(tmp_path)
    path.write_text("not a database " * 20)
    with pytest.raises(InputError, match=r"answers\.sqlite"):
        Cache(tmp_path)
