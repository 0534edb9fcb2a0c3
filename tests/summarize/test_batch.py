import json

import httpx2
import pytest

from cdecr_hf.summarize import LLMError, batch


class BatchAPI:
    """The routes of OpenAI's Batch API over a fake model. `after` sees each request once it has taken effect."""

    def __init__(self, llm):
        self.llm, self.files, self.batches, self.bodies = llm, {}, [], []
        self.endings, self.after = [], lambda route: None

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
        if route.startswith("GET files/"):
            return httpx2.Response(200, text="\n".join(map(json.dumps, self.files[route.split("/")[1]])))
        found = self.batches[int(route.removeprefix("GET batches/"))]
        return httpx2.Response(200, json=found | {"status": "in_progress"} if found.pop("fresh", None) else found)

    def store(self, lines):
        self.files[name := f"file{len(self.files)}"] = lines
        return name

    def create(self, file):
        status, answered = self.endings.pop(0) if self.endings else ("completed", None)
        good, bad = [], []
        for line in self.files[file][:answered][::-1]:
            self.bodies.append(line["body"])
            response = self.llm.respond(line["body"])
            result = {"status_code": response.status_code, "body": response.json()}
            (good if response.is_success else bad).append({"custom_id": line["custom_id"], "response": result})
        made = {"id": str(len(self.batches)), "input_file_id": file, "created_at": 1, "status": status, "fresh": True}
        made |= {"output_file_id": self.store(good), "error_file_id": self.store(bad) if bad else None}
        self.batches.append(made | {"errors": {"data": [{"message": "over the limit"}]} if answered == 0 else None})
        return made


@pytest.fixture
def api(llm):
    llm.handle = BatchAPI(llm)
    return llm.handle


def test_each_step_is_one_batch_whose_answers_serve_later_runs(llm, api, news):
    result = llm.summarizer(batch=True).summarize(news)
    assert (len(api.batches), result.requests, result.summarized, result.tokens) == (2, 4, 6, 440)
    assert result.documents[0].mentions[3].summary.text == "hit refers to final the school."
    again = llm.summarizer().summarize(news)
    assert (again.documents, again.requests) == (result.documents, 0)


@pytest.mark.parametrize("moment", ["POST files", "POST batches", "GET batches/0", "GET files/file1/content"])
def test_a_run_stopped_at_any_moment_resumes_without_paying_twice(llm, api, news, moment):
    def interrupt(route):
        if route == moment:
            api.after = lambda route: None
            raise KeyboardInterrupt

    api.after = interrupt
    with pytest.raises(KeyboardInterrupt):
        llm.summarizer(batch=True).summarize(news)
    if api.batches:
        with pytest.raises(LLMError, match="--batch"):
            llm.summarizer().summarize(news)
    assert llm.summarizer(batch=True).summarize(news).summarized == 6
    assert len(api.bodies) == 4


def test_what_expired_or_failed_goes_into_the_next_batch(llm, api, news):
    api.endings = [("expired", 1)]
    llm.script = [lambda body: None, lambda body: llm.error(500)]
    result = llm.summarizer(batch=True).summarize(news)
    assert (result.failed, len(api.bodies)) == (0, 5)


def test_a_failed_batch_stops_the_run_and_is_sent_again_in_the_next(llm, api, news):
    api.endings = [("failed", 0)]
    with pytest.raises(LLMError, match="over the limit"):
        llm.summarizer(batch=True).summarize(news)
    assert llm.summarizer(batch=True).summarize(news).failed == 0


@pytest.mark.parametrize(("status", "cause"), [(404, "does not know the model"), (500, "not every request")])
def test_a_batch_of_errors_is_not_sent_forever(llm, api, news, status, cause):
    llm.always = lambda body: llm.error(status)
    with pytest.raises(LLMError, match=cause):
        llm.summarizer(batch=True).summarize(news)
    assert len(api.batches) == 1


def test_reasoning_models_work_in_batches(llm, api, news):
    llm.always = lambda body: llm.error(400, "Unsupported: 'temperature'") if "temperature" in body else None
    assert llm.summarizer(batch=True).summarize(news).failed == 0


def test_batches_keep_to_their_size_and_to_the_cap(llm, api, news, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 1)
    result = llm.summarizer(batch=True, max_requests=3).summarize(news)
    assert (len(api.batches), len(api.bodies), result.summarized, result.failed) == (3, 3, 4, 2)


def test_a_server_without_the_batch_api_is_named(llm, news):
    llm.handle = lambda request: llm.error(404)
    with pytest.raises(LLMError, match="no Batch API"):
        llm.summarizer(batch=True).summarize(news)
