import json
import re
from functools import partial

import httpx2
import pytest

from cdecr_hf.documents import Document, Mention
from cdecr_hf.summarize import Summarizer, batch, client

URL = "http://127.0.0.1:9/v1"


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No real key, server or cache, and no waiting."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/usual")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "FIRST_WAIT", 0)
    monkeypatch.setattr(batch, "POLL_SECONDS", 0)


@pytest.fixture
def article():
    """Makes a document whose mentions are the words in braces."""

    def make(marked, id="a", **fields):
        found = enumerate(re.finditer(r"\{(.*?)\}", marked))
        mentions = tuple(Mention(f"{id}{n}", m.start() - 2 * n, m.end() - 2 * n - 2) for n, m in found)
        return Document(id, re.sub("[{}]", "", marked), mentions=mentions, **fields)

    return make


@pytest.fixture
def news(article):
    return [
        article("A {flood} {hit} Arden on Monday. It {hit} the mill, then {hit} the school.", "a", date="2020-03-03"),
        article("The mill {reopened} after the {flood}.", "b"),
    ]


class FakeLLM:
    """A model behind a mock transport. Its answer names the step and the words that follow the mention.

    Each function in `script` takes one request's body in its place; `always` takes the others. None declines.
    """

    def __init__(self):
        self.requests, self.script, self.always = [], [], lambda body: None
        self.http_client = httpx2.Client(transport=httpx2.MockTransport(lambda request: self.handle(request)))
        self.summarizer = partial(Summarizer, model="m", base_url=URL, concurrency=1, http_client=self.http_client)

    @property
    def prompts(self):
        return [json.loads(request.content)["messages"][-1]["content"] for request in self.requests]

    def handle(self, request):
        self.requests.append(request)
        return self.respond(json.loads(request.content))

    def respond(self, body):
        return (self.script.pop(0) if self.script else self.always)(body) or self.reply(self.answer(body))

    @staticmethod
    def answer(body):
        prompt = body["messages"][-1]["content"]
        label = "Paraphrase" if "Paraphrase:" in prompt else "Elaboration"
        step = "final" if "Draft:" in prompt else "first"
        questions = re.findall(r"^Question (\d+): .*?(#.*?#)(.*)$", prompt, re.MULTILINE)
        return "\n".join(f"{n}. {label}: {words} refers to {step}{rest}" for n, words, rest in questions)

    @staticmethod
    def reply(text, finish_reason="stop"):
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 5}}
        choice = {"message": {"content": text}, "finish_reason": finish_reason}
        return httpx2.Response(200, json={"choices": [choice], "usage": usage})

    @staticmethod
    def error(status, message="no", code=None, headers=None):
        return httpx2.Response(status, json={"error": {"message": message, "code": code}}, headers=headers)


@pytest.fixture
def llm():
    return FakeLLM()
