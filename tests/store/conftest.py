import logging
import shutil
from pathlib import Path

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import write_documents
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore


@pytest.fixture(scope="module")
def resolver(tiny_checkpoint):
    return Resolver.from_pretrained(tiny_checkpoint)


@pytest.fixture
def store(tmp_path):
    return EventStore(tmp_path / "store")


@pytest.fixture
def add(store, resolver):
    return lambda documents, **options: store.add(documents, resolver, progress=False, **options)


@pytest.fixture
def encoded(monkeypatch):
    """The ids of the documents that have been encoded."""
    ids, encode = [], Resolver.encode

    def spy(self, documents, **options):
        ids.extend(document.id for document in documents)
        return encode(self, documents, **options)

    monkeypatch.setattr(Resolver, "encode", spy)
    return ids


@pytest.fixture
def resolve(store, tiny_checkpoint, tmp_path):
    def run(documents, *flags):
        write_documents(documents, tmp_path / "in.jsonl")
        paths = [tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl", "--store", store.folder]
        return main(["resolve", *map(str, [*paths, "--model", tiny_checkpoint, *flags])])

    return run


@pytest.fixture(autouse=True)
def log_as_it_was(monkeypatch):
    """`main` gives the package's logger a handler on a stream that closes with the test."""
    monkeypatch.setattr(logging.getLogger("cdecr_hf"), "handlers", [])
    logging.getLogger("cdecr_hf").setLevel("INFO")


@pytest.fixture
def released(tmp_path):
    """A fresh copy of the checkpoint and the stores that commit e865608 wrote."""
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/released/checkpoint-and-stores.zip", tmp_path / "old")
    return tmp_path / "old"
