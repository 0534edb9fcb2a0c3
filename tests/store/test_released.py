"""What users stored with commit e865608 still opens, and gives what it gave."""

import sqlite3
from contextlib import closing

import pytest

from cdecr_hf.documents import read_documents
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, grouping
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
    assert "new story" not in [change.change for change in addition.changes]


def test_a_store_gains_stories(released):
    store = EventStore(released / "fast-store")
    documents = {document.id: document for document in store.documents()}
    assert len({documents[f"mill-{n}"].story for n in (1, 2, 3)}) == 1
    assert (store.info().stories, store.info().format_version) == (3, 2)
    assert (documents["mill-1"].source, documents["mill-1"].extra["source_story"]) == ("Evening Lantern", "fires")
    assert store.story(documents["mill-1"].story).headline == "Fire guts Dunmarrow mill"


def test_a_migration_that_is_interrupted_leaves_the_store_as_it_was(released, monkeypatch):
    def dump():
        with closing(sqlite3.connect(released / "store/events.sqlite")) as db:
            return list(db.iterdump()), db.execute("PRAGMA user_version").fetchone()

    before = dump()
    monkeypatch.setattr(grouping, "place", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        EventStore(released / "store").info()
    assert dump() == before


def test_a_damaged_record_does_not_stop_the_migration(released):
    with closing(sqlite3.connect(released / "fast-store/events.sqlite")) as db, db:
        db.execute("UPDATE documents SET record = '{' WHERE id = 'mill-2'")
    store = EventStore(released / "fast-store")
    store.remove("mill-2")
    assert len(list(store.documents())) == 4
