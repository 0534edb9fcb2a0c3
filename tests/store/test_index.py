import shutil
from dataclasses import replace

import pytest

from cdecr_hf.linking import retrieval
from cdecr_hf.resolve.store import attaching, index, records
from tests import tiny
from tests.store.helpers import NEWS, ROUNDS, copies, events_of


def test_an_event_is_still_found_when_its_indexed_mentions_are_removed(add, store):
    old = add([replace(NEWS[0], date="2020-01-01"), *copies(NEWS[0], index.PER_EVENT, date="2020-02-02")])
    add(NEWS[3:])
    store.remove(d.id for d in store.documents() if d.id.startswith("copy"))
    assert events_of(add(NEWS[1:2]).documents[0]) == events_of(old.documents[0])


def test_copies_of_a_wire_story_leave_room_for_other_events(add, resolver, monkeypatch):
    add([*copies(NEWS[0], 150), *NEWS[3::3]])
    searches, search = [], index.Index.search
    monkeypatch.setattr(index.Index, "search", lambda *args: searches.append(search(*args)) or searches[-1])
    add(NEWS[:1])
    queries, _, _, events = searches[0].T
    assert len(set(events[queries == 0])) >= resolver.config.neighbours


def test_an_addition_loads_a_bounded_part_of_the_store(add, monkeypatch):
    wire = add(copies(NEWS[0], 150))
    loaded, table_of = [], records.table_of
    monkeypatch.setattr(records, "table_of", lambda *args: loaded.append(len(args[2])) or table_of(*args))
    monkeypatch.setattr(attaching, "DOCUMENTS_AT_LEAST", 1)
    assert add(NEWS[1:2]).grown == wire.new
    assert max(loaded) <= 3 * attaching.DOCUMENTS_EACH


@pytest.mark.parametrize("window", [None, 5])
def test_an_approximate_segment_is_searched_and_left_as_it_is(add, store, monkeypatch, window):
    monkeypatch.setattr(retrieval, "EXACT_UP_TO", 20)
    monkeypatch.setattr(retrieval, "LIST_SIZE", 12)
    dated = [replace(d, date="2020-03-01" if n < 2 else "2020-01-01") for n, d in enumerate(NEWS)]
    first = add(dated[:2] + dated[3:])
    files = {path: path.stat().st_mtime_ns for path in (store.folder / "index").iterdir()}
    joined = add([replace(NEWS[2], date="2020-03-02")], window_days=window)
    assert events_of(joined.documents[0]) == events_of(first.documents[0])
    assert all(path.stat().st_mtime_ns == time for path, time in files.items())
    assert bool(add(copies(NEWS[3], 1, date="2020-03-02"), window_days=window).new) == bool(window)


def test_a_window_leaves_out_the_earlier_part_of_an_exact_segment(add):
    add([replace(NEWS[0], date="2020-01-01"), replace(NEWS[3], date="2020-03-01")])
    later = add([replace(d, date="2020-03-02") for d in (NEWS[1], NEWS[4])], window_days=5)
    assert [sorted(events_of(d)) for d in later.documents] == [sorted(later.new), sorted(later.grown)]


def test_small_segments_are_compacted(add, store):
    for document in tiny.articles(16, outlets=1):
        add([document])
    assert len(list((store.folder / "index").glob("*.faiss"))) <= 4


@pytest.mark.parametrize("ending", [None, "faiss", "npy"])
def test_a_lost_or_cut_index_is_rebuilt(add, store, ending):
    first = add(ROUNDS[0])
    for path in store.folder.glob(f"index/*.{ending}"):
        path.write_bytes(path.read_bytes()[:150])
    if ending is None:
        shutil.rmtree(store.folder / "index")
    assert add(ROUNDS[1]).grown == first.new
