import logging

import pytest


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file into a scratch folder, which is the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("cdecr_hf"), "handlers", [])

    def save(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save
