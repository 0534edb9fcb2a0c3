from tests.fake_llm import api, article, isolated, llm, loopback, news  # noqa: F401
