import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A fresh copy of the checkpoint and the stores that commit e865608 wrote."""
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/released/checkpoint-and-stores.zip", tmp_path / "old")
    return tmp_path / "old"
