import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["HF_EVALUATE_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of third-party corpora, which is not part of the project."""
    folder = Path(os.environ.get("CDECR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no third-party data at {folder}; set CDECR_DATA")
    return folder
