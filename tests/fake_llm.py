"""A mock LLM and Batch API, and the fixtures that the tests of their users share."""

import json
import re
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from cdecr_hf.documents import Document, Mention
from cdecr_hf.llm import LLM, batch, client
from cdecr_hf.summarize import Summarizer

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
        self.settings = partial(LLM, model="m", base_url=URL, concurrency=1, http_client=self.http_client)

    @property
    def prompts(self):
        return [json.loads(request.content)["messages"][-1]["content"] for request in self.requests]

    def handle(self, request):
        self.requests.append(request)
        return self.respond(json.loads(request.content))

    def respond(self, body):
        own = (self.script.pop(0) if self.script else self.always)(body)
        return own or self.reply(self.answer(body), prompt_tokens=self.count(body))

    @staticmethod
    def count(body):
        """100 tokens, unless the prompt is so long that this would say that it was cut."""
        size = sum(len(message["content"]) for message in body["messages"])
        return 100 if size < 2500 else size // 4

    @staticmethod
    def answer(body):
        prompt = body["messages"][-1]["content"]
        label = "Paraphrase" if "Paraphrase:" in prompt else "Elaboration"
        step = "final" if "Draft:" in prompt else "first"
        questions = re.findall(r"^Question (\d+): .*?(#.*?#)(.*)$", prompt, re.MULTILINE)
        return "\n".join(f"{n}. {label}: {words} refers to {step}{rest}" for n, words, rest in questions)

    @staticmethod
    def reply(text, finish_reason="stop", prompt_tokens=None):
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 5}}
        if prompt_tokens is None:
            usage = {"completion_tokens": 10}
        choice = {"message": {"content": text}, "finish_reason": finish_reason}
        return httpx2.Response(200, json={"choices": [choice], "usage": usage})

    @staticmethod
    def error(status, message="no", code=None, headers=None):
        return httpx2.Response(status, json={"error": {"message": message, "code": code}}, headers=headers)


@pytest.fixture
def llm():
    return FakeLLM()


@pytest.fixture
def loopback(llm):
    """The fake model behind a real socket, at `llm.url`."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            content = self.rfile.read(int(self.headers["Content-Length"] or 0))
            response = llm.handle(httpx2.Request(self.command, f"http://127.0.0.1{self.path}", content=content))
            self.send_response_only(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(response.content)

        do_GET = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, httpx2.Client(verify=False, trust_env=False) as http:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        llm.url = f"http://127.0.0.1:{server.server_port}/v1"
        llm.summarizer = partial(llm.summarizer, base_url=llm.url, http_client=http)
        llm.settings = partial(llm.settings, base_url=llm.url, http_client=http)
        yield llm
        server.shutdown()


class BatchAPI:
    """The routes of OpenAI's Batch API over a fake model. `after` sees each request once it has taken effect."""

    def __init__(self, llm):
        self.llm, self.files, self.batches, self.bodies = llm, {}, [], []
        self.endings, self.after = [], lambda route: None
        self.token_limit, self.states_limit, self.enqueued, self.deleted = None, True, 0, set()

    def __call__(self, request):
        route = f"{request.method} {request.url.path.removeprefix('/v1/')}"
        response = self.respond(route, request.read())
        self.after(route)
        return response

    def respond(self, route, content):
        if route == "POST files":
            lines = [json.loads(line) for line in content.splitlines() if line.startswith(b"{")]
            return httpx2.Response(200, json={"id": self.store(lines), "created_at": 0})
        if route == "POST batches":
            return httpx2.Response(200, json=self.create(json.loads(content)["input_file_id"]))
        if route == "GET batches":
            return httpx2.Response(200, json={"data": self.batches[::-1], "has_more": False})
        if route.startswith("DELETE files/"):
            self.deleted.add(name := route.split("/")[1])
            return httpx2.Response(200, json={"id": name, "deleted": True})
        if route.startswith("GET files/") and route.split("/")[1] in self.deleted:
            return self.llm.error(404)
        if route.startswith("GET files/"):
            return httpx2.Response(200, text="\n".join(map(json.dumps, self.files[route.split("/")[1]])))
        self.enqueued = 0
        found = self.batches[int(route.removeprefix("GET batches/"))]
        return httpx2.Response(200, json=found | {"status": "in_progress"} if found.pop("fresh", None) else found)

    def store(self, lines):
        self.files[name := f"file{len(self.files)}"] = lines
        return name

    def create(self, file):
        status, answered = self.endings.pop(0) if self.endings else ("completed", None)
        error = {"message": "over the limit"}
        self.enqueued += len(json.dumps(self.files[file])) // 4
        if self.token_limit and self.enqueued > self.token_limit:
            stated = f" Limit: {self.token_limit:,} enqueued tokens." if self.states_limit else ""
            status, answered = "failed", 0
            error = {"code": "token_limit_exceeded", "message": f"Enqueued token limit reached.{stated}"}
        good, bad = [], []
        for line in self.files[file][:answered][::-1]:
            self.bodies.append(line["body"])
            response = self.llm.respond(line["body"])
            result = {"status_code": response.status_code, "body": response.json()}
            (good if response.is_success else bad).append({"custom_id": line["custom_id"], "response": result})
        made = {"id": str(len(self.batches)), "input_file_id": file, "created_at": 1, "status": status, "fresh": True}
        made |= {"output_file_id": self.store(good), "error_file_id": self.store(bad) if bad else None}
        self.batches.append(made | {"errors": {"data": [error]} if answered == 0 else None})
        return made


@pytest.fixture
def api(llm):
    llm.handle = BatchAPI(llm)
    return llm.handle
