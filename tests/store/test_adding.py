import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from cdecr_hf.documents import Document, InputError
from cdecr_hf.models import CdecrConfig, CdecrModel, CrossEncoderConfig
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, planning
from tests.store.helpers import NEWS, ROUNDS, copies, ids_of, on_disk, partition


def test_a_first_addition_is_a_plain_run(add, resolver):
    added, plain = add(NEWS).documents, resolver.resolve(NEWS, progress=False).documents
    assert partition(added) == partition(plain)
    assert [m.confidence for d in added for m in d.mentions] == [m.confidence for d in plain for m in d.mentions]


def test_later_articles_join_known_events_which_keep_their_ids(add, store, encoded):
    first, second, third = map(add, ROUNDS)
    assert sorted(encoded) == sorted(d.id for d in NEWS)
    assert partition(store.documents()) == partition(NEWS)
    assert ids_of(first.documents).items() <= ids_of(store.documents()).items()
    assert (len(first.new), first.grown) == (12, [])
    assert (third.new, third.grown, third.merged, second.added) == ([], first.new, {}, 4)


def test_a_checkpoint_with_a_cross_encoder_and_no_linker_fills_a_store(store, resolver):
    backbone = {"text_config": resolver.config.text_config}
    config = CdecrConfig(**backbone, cross_encoder_config=CrossEncoderConfig(**backbone), threshold=0.0)
    accepts_all = Resolver(CdecrModel(config), resolver.tokenizer)
    first, second = (store.add([d], accepts_all, progress=False) for d in NEWS[:2])
    assert (first.new, second.new, second.grown) == (["e1"], [], ["e1"])


def test_adding_again_changes_nothing(add, store, encoded):
    first, exported = add(NEWS), list(store.documents())
    encoded.clear()
    for again in (NEWS, [replace(d, mentions=None) for d in NEWS]):
        assert add(again).documents == first.documents
    assert add(exported, replace=True).replaced == 0
    assert (encoded, list(store.documents())) == ([], exported)


def test_raw_empty_and_unordered_documents_come_back_whole(add, store):
    marked = replace(NEWS[0], mentions=NEWS[0].mentions[::-1], extra={"note": "é\x00\r\n"})
    assert add([]).documents == []
    assert add([Document("blank", "")]).documents[0].mentions == ()
    add([marked], summaries=False)
    raw = add([NEWS[1].text, Document("none", "Nothing.", mentions=())]).documents[0]
    stored = {d.id: d for d in store.documents()}
    assert raw.mentions
    assert stored[raw.id] == raw
    assert stored[marked.id].extra == marked.extra
    assert [(m.id, m.summary) for m in stored[marked.id].mentions] == [(m.id, m.summary) for m in marked.mentions]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": NEWS[0].text + " More."}, "other text"),
        ({"date": "2020-01-01"}, "another date"),
        ({"mentions": NEWS[0].mentions[:1]}, "other mentions"),
    ],
)
def test_a_changed_document_is_refused_before_anything_is_added(add, store, change, cause):
    add(NEWS[:1])
    with pytest.raises(InputError, match=f"{cause}.*--replace"):
        add([NEWS[1], replace(NEWS[0], **change)])
    assert store.info().documents == 1


def test_a_corrected_document_keeps_its_event_ids_and_loses_its_old_text(add, store):
    before = add([replace(NEWS[0], text=NEWS[0].text + " Xyzzy.")]).documents
    after = add(NEWS[:1], replace=True)
    assert (after.replaced, after.added, ids_of(after.documents)) == (1, 0, ids_of(before))
    assert [d.text for d in store.documents()] == [NEWS[0].text]
    assert b"Xyzzy" not in on_disk(store)


def test_new_summaries_are_taken_only_with_replace(add, store, caplog):
    add([replace(NEWS[0], mentions=tuple(replace(m, summary=None) for m in NEWS[0].mentions))])
    add(NEWS[:1])
    assert "--replace" in caplog.text
    assert next(store.documents()).mentions[0].summary is None
    add(NEWS[:1], replace=True)
    assert next(store.documents()).mentions[0].summary == NEWS[0].mentions[0].summary


def test_a_window_keeps_events_apart_and_old_ids_follow_their_merges(add, store):
    days = ["2020-01-01", "2020-01-03", "2020-01-05"]
    a, b, c = (add([d], window_days=1) for d in (replace(d, date=day) for d, day in zip(NEWS, days, strict=False)))
    assert len({*a.new, *b.new, *c.new}) == 9
    (bridge,) = copies(NEWS[0], 1, date="2020-01-05")
    assert add([bridge], window_days=2).merged == dict(zip(c.new, b.new, strict=True))
    last = add([replace(bridge, id="undated", date=None)], window_days=0)
    assert (last.merged, last.grown) == (dict(zip(b.new, a.new, strict=True)), a.new)
    assert [store.current_id(old) for old in c.new] == a.new
    assert len(store.event(c.new[0]).mentions) == 5
    assert set(ids_of(store.documents()).values()) == set(a.new)


def test_a_window_also_holds_within_one_addition(add):
    far = [replace(NEWS[0], date="2020-01-01"), replace(NEWS[1], date="2020-01-09")]
    assert len(add(far, window_days=7).new) == 6


def test_a_lone_mention_that_is_joined_gets_a_new_confidence(add, store):
    add(NEWS[:1])
    with closing(sqlite3.connect(store.folder / "events.sqlite")) as db, db:
        db.execute("UPDATE mentions SET confidence = NULL")
    add(NEWS[1:2])
    assert all(m.confidence is not None for m in next(store.documents()).mentions)


def test_removal_erases_text_and_never_frees_an_id(add, store):
    secret = replace(NEWS[3], text=NEWS[3].text + " Xyzzy" * 3000)
    add(NEWS[:3])
    gone = add([secret]).new
    with pytest.raises(InputError, match="nothing was removed"):
        store.remove([secret.id, "absent"])
    assert b"Xyzzy" in on_disk(store)
    assert store.remove(secret.id) == 1
    assert b"Xyzzy" not in on_disk(store)
    with pytest.raises(InputError, match="is gone"):
        store.current_id(gone[0])
    again = add(NEWS[3:4]).new
    assert len(again) == 3
    assert set(again).isdisjoint(gone)


def test_neither_ids_nor_order_decide_the_batches(add, resolver, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 5)
    renamed = [replace(d, id=str(n)) for n, d in enumerate(NEWS[::-1])]
    other = EventStore(tmp_path / "other").add(renamed, resolver, progress=False)
    assert [d.mentions for d in add(NEWS).documents] == [d.mentions for d in other.documents[::-1]]


def test_what_is_not_a_store_is_refused_and_left_alone(add, store):
    with pytest.raises(InputError, match="no event store"):
        store.remove("a")
    assert not store.folder.exists()
    store.folder.mkdir()
    (store.folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an event store"):
        add(NEWS[:1])
    assert [path.name for path in store.folder.iterdir()] == ["notes.txt"]
    (store.folder / "events.sqlite").write_text("not a database" * 20)
    with pytest.raises(InputError, match="cannot be used"):
        store.info()


def test_a_later_format_is_refused(add, store):
    add([])
    with closing(sqlite3.connect(store.folder / "events.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format version 99"):
        list(store.documents())
