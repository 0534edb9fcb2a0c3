"""What users stored with commit e865608 still opens, and gives what it gave."""

import pytest

from cdecr_hf.documents import read_documents
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore
from tests import tiny


def links_of(documents):
    return [(d.id, d.text, m.start, m.end, m.cluster) for d in documents for m in d.mentions]


def confidences_of(documents):
    return [m.confidence for d in documents for m in d.mentions]


def test_a_checkpoint_gives_the_events_that_it_gave(released):
    resolver = Resolver.from_pretrained(released / "checkpoint")
    now = resolver.resolve(read_documents(released / "articles.jsonl"), progress=False).documents
    then = list(read_documents(released / "resolved.jsonl"))
    assert links_of(now) == links_of(then)
    assert confidences_of(now) == pytest.approx(confidences_of(then), abs=0.005)


@pytest.mark.parametrize("name", ["store", "fast-store"])
def test_a_store_opens_whole(released, name):
    now, then = list(EventStore(released / name).documents()), list(read_documents(released / f"{name}.jsonl"))
    assert (links_of(now), confidences_of(now)) == (links_of(then), confidences_of(then))


def test_a_store_takes_more_articles_from_its_checkpoint(released):
    store, third_outlet = EventStore(released / "store"), tiny.articles(4, seed=1)[2::3]
    addition = store.add(third_outlet, Resolver.from_pretrained(released / "checkpoint"), progress=False)
    assert (addition.new, addition.grown) == ([], [f"e{n}" for n in range(1, 13)])


def test_a_store_of_the_shipped_model_takes_more_articles_and_keeps_its_ids(released):
    store, fast = EventStore(released / "fast-store"), Resolver.from_pretrained("fast")
    assert store.add(read_documents(released / "monday"), fast, progress=False).added == 0
    text = "On Tuesday a fire destroyed the Kestrel paper mill in Dunmarrow, where two workers were injured."
    addition = store.add([text], fast, progress=False)
    (fire,) = (m for m in addition.documents[0].mentions if text[m.start : m.end] == "fire")
    stored = {d.id: d for d in read_documents(released / "fast-store.jsonl")}["mill-1"]
    assert fire.cluster == next(m.cluster for m in stored.mentions if stored.text[m.start : m.end] == "fire")
    assert store.current_id("e35") == "e30"
