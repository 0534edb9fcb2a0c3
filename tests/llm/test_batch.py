import pytest

from cdecr_hf.llm import LLMError, batch


def test_each_step_is_one_batch_whose_answers_serve_later_runs(llm, api, news):
    result = llm.summarizer(batch=True).summarize(news)
    assert (len(api.batches), result.requests, result.summarized, result.tokens) == (2, 4, 6, 440)
    assert result.documents[0].mentions[3].summary.text == "hit refers to final the school."
    again = llm.summarizer().summarize(news)
    assert (again.documents, again.requests) == (result.documents, 0)


@pytest.mark.parametrize(
    "moment", ["POST files", "POST batches", "GET batches/0", "GET files/file1/content", "DELETE files/file0"]
)
def test_a_run_stopped_at_any_moment_resumes_without_paying_twice(llm, api, news, moment):
    def interrupt(route):
        if route == moment:
            api.after = lambda route: None
            raise KeyboardInterrupt

    api.after = interrupt
    with pytest.raises(KeyboardInterrupt):
        llm.summarizer(batch=True).summarize(news)
    if api.batches and not api.deleted:
        with pytest.raises(LLMError, match="--batch"):
            llm.summarizer().summarize(news)
    assert llm.summarizer(batch=True).summarize(news).summarized == 6
    assert len(api.bodies) == 4
    assert set(api.files) - api.deleted == ({"file0"} if moment == "POST files" else set())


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


def test_a_batch_for_an_unknown_model_stops_the_run(llm, api, news):
    llm.always = lambda body: llm.error(404)
    with pytest.raises(LLMError, match="does not know the model"):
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
