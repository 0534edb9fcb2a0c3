"""What real servers do wrong, on a loopback socket."""

import json
import signal
import subprocess
import sys
import threading

import httpx2
import pytest

from cdecr_hf.documents import write_documents
from cdecr_hf.llm import LLMError, Prompt, Reply, Session
from tests.fake_llm import FakeLLM

pytestmark = pytest.mark.usefixtures("loopback")
error, reply = FakeLLM.error, FakeLLM.reply
JSON = {"Content-Type": "application/json"}

NO_ANSWER = {
    "unknown 400": error(400, "Something odd"),
    "403": error(403, "Blocked by a firewall"),
    "500": error(500),
    "request too large": error(429, "Request too large for m on tokens per min (TPM): Limit 30000"),
    "small context": error(400, code="context_length_exceeded"),
    "small context as 500": error(500, "the request exceeds the available context size"),
    "no message": httpx2.Response(200, json={"choices": [{"finish_reason": "stop"}]}),
    "empty": reply(" \n"),
    "only thinking": reply(None, "length"),
    "cut at the server's limit": reply("1. Elab", "length"),
    "error object": httpx2.Response(200, json={"error": {"message": "Overloaded"}}),
}
MALFORMED = [
    httpx2.Response(200, html="<p>Sign in</p>"),
    NO_ANSWER["error object"],
    httpx2.Response(200, json={"choices": []}),
    httpx2.Response(200, content=b"{", headers=JSON),
    httpx2.Response(200, content=b'{"a": "\xff\xfe"}', headers=JSON),
]


@pytest.fixture
def fires(article):
    return [article(f"{{Fire}} {'in Arden' if n < 4 else 'elsewhere'} {n}.", f"d{n}") for n in range(6)]


def ask(llm, text, **options):
    with Session(llm.settings(**options)) as session:
        return session.ask([Prompt([{"role": "user", "content": text}])])[0]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("trouble", NO_ANSWER)
def test_trouble_costs_only_its_articles_and_is_not_cached(llm, fires, request, trouble, batch):
    if batch:
        request.getfixturevalue("api")
    llm.always = lambda body: NO_ANSWER[trouble] if "Arden" in body["messages"][0]["content"] else None
    summarizer = llm.summarizer(batch=batch, workflow="step1")
    for _ in range(2):  # The second run sends nothing but the troubled articles.
        assert {document for document, _ in summarizer.summarize(fires).failures} == {"d0", "d1", "d2", "d3"}
    llm.always = lambda body: None
    result = summarizer.summarize(fires)
    assert (result.failed, result.requests) == (0, 4)


def test_a_server_that_rejects_everything_stops_the_run(llm, fires):
    llm.always = lambda body: NO_ANSWER["unknown 400"]
    with pytest.raises(LLMError, match=r"keeps failing.*Something odd"):
        llm.summarizer().summarize(fires)
    assert len(llm.requests) == 4


@pytest.mark.parametrize("response", MALFORMED)
def test_a_200_that_is_no_completion_is_retried(llm, news, response):
    llm.script = [lambda body: response]
    result = llm.summarizer(attempts=1).summarize(news)
    assert (result.failed, result.requests) == (0, 5)


@pytest.mark.parametrize("response", MALFORMED)
@pytest.mark.parametrize("route", ["POST files", "POST batches", "GET batches/0"])
def test_so_is_one_from_the_batch_api(llm, api, news, response, route):
    once, respond = {route: response}, api.respond
    api.respond = lambda route, content: once.pop(route, None) or respond(route, content)
    assert (llm.summarizer(batch=True).summarize(news).failed, len(api.bodies), once) == (0, 4, {})


@pytest.mark.parametrize("ending", ["error", "abort", "tool_calls", None])
def test_only_stop_vouches_for_the_last_answer(llm, article, ending):
    llm.always = lambda body: reply(
        "1. Elaboration: #Fire# refers to a fire.\n2. Elaboration: #out# refers to t", ending
    )
    result = llm.summarizer(workflow="step1", attempts=1).summarize([article("{Fire} broke {out}.")])
    assert result.failures == {("a", "a1"): "left unfinished by the server"}


def test_a_usable_later_attempt_is_not_paid_for_again(llm):
    llm.script = [lambda body: reply(""), lambda body: reply("Yes")]
    assert ask(llm, "Well?") == ask(llm, "Well?") == Reply("Yes")
    assert len(llm.requests) == 2


def test_a_reply_cut_at_max_tokens_is_the_models_and_is_cached(llm):
    llm.always = lambda body: reply("And so", "length")
    assert ask(llm, "Well?", max_tokens=2) == ask(llm, "Well?", max_tokens=2) == Reply("And so", "cut off")
    assert len(llm.requests) == 3


@pytest.mark.parametrize(("sentences", "context"), [(750, 3000), (750, 4096), (470, 4096), (470, 4095)])
def test_a_prompt_that_the_server_cut_is_rejected_until_the_context_is_larger(llm, sentences, context):
    text = "The river rose and the town was flooded. " * sentences  # Nine tokens each.
    llm.always = lambda body: reply("Part", prompt_tokens=context)
    assert "OLLAMA_CONTEXT_LENGTH" in ask(llm, text).fault
    llm.always = lambda body: reply("Whole", prompt_tokens=9 * sentences)
    assert ask(llm, text) == Reply("Whole")


def test_a_prompt_that_is_a_usual_contexts_size_by_chance_passes_at_the_next_attempt(llm):
    llm.script = [lambda body: reply("First", prompt_tokens=4096), lambda body: reply("Next", prompt_tokens=4118)]
    assert ask(llm, "The river rose and the town was flooded. " * 455) == Reply("Next")


def test_a_prompt_of_few_long_tokens_is_not_taken_for_a_cut_one(llm):
    llm.always = lambda body: reply("Whole", prompt_tokens=2100)
    assert ask(llm, ("administration" + " " * 40 + "\n" + "-" * 60) * 700) == Reply("Whole")


def test_the_reply_limit_has_the_name_that_local_servers_obey(llm):
    llm.always = lambda body: reply("Yes")
    ask(llm, "Well?", max_tokens=50)
    assert json.loads(llm.requests[0].content)["max_tokens"] == 50


@pytest.mark.parametrize("batch", [False, True])
def test_refused_parameters_are_remembered_so_that_capped_runs_make_progress(llm, fires, request, batch):
    def reasoning_model(body):
        return next((error(400, f"Unsupported: '{n}'") for n in ("temperature", "max_tokens") if n in body), None)

    if batch:
        request.getfixturevalue("api")
    llm.always = reasoning_model
    summarizer = llm.summarizer(batch=batch, workflow="step1", max_requests=1, max_tokens=900)
    assert [summarizer.summarize(fires).summarized for _ in range(4)] == [0, 0, 1, 2]


@pytest.mark.parametrize("states_limit", [True, False])
def test_batches_over_the_enqueued_tokens_go_smaller_and_in_turn_and_leave_no_files(llm, api, fires, states_limit):
    api.token_limit, api.states_limit = 800, states_limit
    result = llm.summarizer(batch=True, max_requests=12).summarize(fires)
    assert (result.failed, result.requests, len(api.bodies)) == (0, 12, 12)
    assert 1 <= [batch["status"] for batch in api.batches].count("failed") <= 3
    assert api.deleted == set(api.files)


def test_a_request_over_the_enqueued_tokens_fails_alone(llm, api, fires, article):
    api.token_limit = 800
    result = llm.summarizer(batch=True).summarize([article("{Rain}. " + "More came. " * 400), *fires])
    assert list(result.failures) == [("a", "a0")]


def test_a_queue_that_others_have_filled_stops_the_run(llm, api, fires):
    api.token_limit, api.states_limit = 1, False
    with pytest.raises(LLMError, match="no room"):
        llm.summarizer(batch=True).summarize(fires)


def test_files_that_cannot_be_deleted_are_named_and_cost_no_answer(llm, api, news, caplog):
    respond = api.respond
    api.respond = lambda route, content: error(403) if route.startswith("DELETE") else respond(route, content)
    assert llm.summarizer(batch=True).summarize(news).failed == 0
    assert "file0 could not be deleted" in caplog.text


def test_one_ctrl_c_stops_a_run_whose_server_hangs(llm, news, tmp_path):
    arrived, released = threading.Event(), threading.Event()

    def hang(body):
        arrived.set()
        released.wait()

    llm.always = hang
    write_documents(news, tmp_path / "in.jsonl")
    # A test runner that is itself a background job would pass on that it ignores Ctrl-C.
    code = "from signal import *; from cdecr_hf.cli import main; signal(SIGINT, default_int_handler); exit(main())"
    words = ["summarize", tmp_path / "in.jsonl", "--llm", "m", "--base-url", llm.url]
    with subprocess.Popen([sys.executable, "-c", code, *words]) as run:
        try:
            assert arrived.wait(60)
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == 130
        finally:
            released.set()
            run.kill()
