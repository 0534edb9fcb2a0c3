import json
import logging
import time
import traceback
from email.utils import formatdate

import httpx2
import pytest

from cdecr_hf.documents import InputError
from cdecr_hf.llm import LLM, LLMError, Session
from cdecr_hf.llm.client import FEW_RETRIES, RETRIES
from cdecr_hf.llm.settings import OPENAI_URL

KEY = "sk-made-up-0123456789"


def raising(error):
    def respond(body):
        raise error

    return respond


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda llm: llm.error(401, f"Incorrect key: {KEY}\x1b[2J"), "refused the key"),
        (lambda llm: llm.error(404, code="model_not_found"), "does not know the model 'm'"),
        (lambda llm: llm.error(400, "m is not a model"), "m is not a model"),
        (lambda llm: llm.error(429, code="insufficient_quota"), "quota is used up"),
        (lambda llm: llm.error(429, headers={"Retry-After": "86400"}), "no more requests for now"),
        (raising(httpx2.ConnectError("Connection refused")), "cannot reach .*Connection refused"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once_with_its_cause(llm, news, response, cause):
    llm.always = lambda body: response(llm)
    with pytest.raises(LLMError, match=cause) as raised:
        llm.summarizer(api_key=KEY).summarize(news)
    assert len(llm.requests) == 1
    shown = "".join(traceback.format_exception(raised.value))
    assert KEY not in shown and "\x1b" not in shown


def test_passing_faults_are_retried(llm, news):
    llm.script = [lambda body: llm.error(429), lambda body: llm.error(503), raising(httpx2.ReadTimeout("slow"))]
    llm.script += [raising(httpx2.ConnectError("restarting"))]
    result = llm.summarizer().summarize(news)
    assert (result.failed, result.requests) == (0, 8)


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": "90"},
        lambda: {"Retry-After-Ms": "90000", "Retry-After": "1"},
        lambda: {"Retry-After": formatdate(time.time() + 90, usegmt=True)},
    ],
)
def test_retry_after_sets_the_wait(llm, monkeypatch, headers):
    client, waits = Session(llm.settings()).client, []
    monkeypatch.setattr(client.stopping, "wait", waits.append)
    llm.script = [lambda body: llm.error(429, headers=headers())]
    client.complete([{"role": "user", "content": "Hello"}])
    assert waits == [pytest.approx(90, abs=20)]


def test_an_article_that_breaks_the_server_fails_alone_and_is_asked_in_the_next_run(llm, news):
    llm.always = lambda body: llm.error(500, "oops") if "Arden" in body["messages"][0]["content"] else None
    result = llm.summarizer().summarize(news)
    assert result.summarized == 2
    assert "4 no reply from the server (status 500: oops)" in str(result)
    llm.always = lambda body: None
    assert llm.summarizer().summarize(news).failed == 0


def test_a_server_that_only_fails_stops_the_run(llm, article):
    llm.always = lambda body: llm.error(500)
    with pytest.raises(LLMError, match="keeps failing"):
        llm.summarizer().summarize([article(f"{{Fire}} {n}.", f"d{n}") for n in range(20)])
    assert len(llm.requests) == 3 * (RETRIES + 1) + FEW_RETRIES + 1


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        ("temperature", {"max_tokens": 900}),
        ("max_tokens", {"temperature": 0, "max_completion_tokens": 900}),
    ],
)
def test_a_parameter_that_the_model_refuses_is_not_sent_again(llm, news, refused, sent):
    llm.always = lambda body: llm.error(400, f"Unsupported: '{refused}'") if refused in body else None
    result = llm.summarizer(max_tokens=900).summarize(news)
    assert (result.failed, result.requests) == (0, 5)
    assert json.loads(llm.requests[-1].content) | {"messages": []} == {"model": "m", "messages": []} | sent
    assert llm.summarizer(max_tokens=900).summarize(news).requests == 0


def test_a_reply_without_usage_or_with_half_an_emoji_is_taken(llm, article):
    choice = {"message": {"content": "#Fire# refers to x \ud83d"}, "finish_reason": "stop"}
    content = json.dumps({"choices": [choice], "usage": None})
    llm.always = lambda body: httpx2.Response(200, text=content, headers={"Content-Type": "application/json"})
    result = llm.summarizer().summarize([article("{Fire}.")])
    assert result.documents[0].mentions[0].summary.text == "Fire refers to x ?"


def test_what_is_meant_for_openai_is_not_sent_to_another_server(llm, news, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}\nauthorization: Bearer {KEY}")
    assert llm.summarizer().summarize(news).failed == 0
    assert not any(KEY.encode() in value for request in llm.requests for _, value in request.headers.raw)


def test_the_usual_key_goes_to_the_usual_server_and_nowhere_else(llm, news, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG, "cdecr_hf")
    llm.script = [lambda body: llm.error(500, f"trouble with {KEY}")]
    result = llm.summarizer(base_url=None).summarize(news)
    assert llm.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "trouble with [key]" in caplog.text
    assert KEY not in caplog.text + repr(result.documents)
    assert KEY.encode() not in (tmp_path / "cache" / "cdecr" / "answers.sqlite").read_bytes()


def test_openai_without_a_key_is_refused_before_anything_is_sent(llm, news):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        llm.summarizer(base_url=OPENAI_URL).summarize(news)
    assert not llm.requests


@pytest.mark.parametrize("url", ["", "127.0.0.1:9/v1", "http://127.0.0.1:port", f"http://me:{KEY}@127.0.0.1:9"])
def test_a_malformed_base_url_is_refused_without_being_repeated(url):
    with pytest.raises(InputError, match="base URL") as raised:
        LLM("m", url)
    assert KEY not in str(raised.value)
