from tests.fake_llm import api, article, isolated, llm, news  # noqa: F401
