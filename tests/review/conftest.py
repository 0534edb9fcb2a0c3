from functools import partial

import pytest

from cdecr_hf.review import Reviewer
from tests.fake_llm import URL, api, article, isolated, llm, loopback  # noqa: F401
from tests.review.helpers import right_answer


@pytest.fixture
def reviewer(llm):  # noqa: F811
    """Makes a reviewer whose LLM knows the events of `tiny.articles`."""
    llm.answer = lambda body: right_answer(body["messages"][-1]["content"])
    return partial(Reviewer, "m", URL, concurrency=1, attempts=1, http_client=llm.http_client)
