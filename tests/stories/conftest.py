from pathlib import Path

import pytest

from cdecr_hf.documents import read_documents

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def news():
    """The demo's articles: a takeover, a quake with a wire copy, and a look-alike quake."""
    return list(read_documents(ROOT / "examples/news.jsonl"))


@pytest.fixture(scope="session")
def case():
    return lambda name: list(read_documents(ROOT / f"tests/fixtures/stories/{name}.jsonl"))
