import json
import shutil
from functools import partial
from pathlib import Path

import pytest

from cdecr_hf.documents import read_documents
from cdecr_hf.llm.cache import Cache

RELEASED = Path(__file__).parents[1] / "fixtures" / "released" / "summary-cache"
SERVER = json.loads((RELEASED / "server.json").read_text())


@pytest.fixture
def summarizer(llm, tmp_path):
    shutil.copy(RELEASED / "answers.sqlite", tmp_path)
    return partial(llm.summarizer, base_url=SERVER["url"], cache_dir=tmp_path)


def test_a_rerun_sends_nothing_and_gives_the_same_documents(llm, summarizer, news, article):
    result = summarizer().summarize([*news, article("The mayor {resigned} on Friday.", "c")])
    assert (result.documents, result.failed) == (list(read_documents(RELEASED / "summarized.jsonl")), 1)
    assert summarizer(workflow="paraphrase", max_tokens=900).summarize(news).summarized == 6
    assert not llm.requests


def test_a_batch_under_way_is_collected(api, summarizer, news):
    api.batches, api.files = SERVER["batches"], SERVER["files"]
    assert summarizer(workflow="single-step", batch=True).summarize(news).summarized == 6
    assert not api.bodies


def test_a_stored_failure_for_want_of_context_is_asked_again(summarizer, article, tmp_path):
    cache = Cache(tmp_path)
    [key] = [key for key, entry in cache.under("").items() if "fault" in entry]
    cache.update({key: {"attempts": 3, "fault": "too long for the model"}})
    cache.close()
    assert summarizer().summarize([article("The mayor {resigned} on Friday.")]).summarized == 1
