import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.cli import main
from cdecr_hf.documents import Document, InputError
from cdecr_hf.resolve.store import database, relinking
from cdecr_hf.resolve.store.ledger import EVENTS
from tests.store.helpers import NEWS, copies, events_of, ids_of, partition

# One place's three reports, and then one report from another place.
DATED = [replace(document, date=f"2020-01-0{day}") for day, document in enumerate(NEWS[:4], 1)]


def merge_wrongly(store, kept, lost):
    with closing(sqlite3.connect(store.folder / "events.sqlite")) as db, db:
        EVENTS.settle(db, np.zeros(2, int), np.array([int(kept[1:]), int(lost[1:])]))


@pytest.mark.parametrize("period", [{}, {"since": "2020-01-04"}, {"until": "2020-01-03"}])
def test_a_wrong_merge_is_undone_and_the_largest_part_keeps_the_id(add, store, resolver, period):
    small, large = add(DATED[3:]).documents[0], add(DATED[:3]).documents[0]
    shared = events_of(small)[0]
    merge_wrongly(store, shared, events_of(large)[0])
    changes = store.relink(resolver, progress=False, **period)
    now = {d.id: events_of(d) for d in store.documents()}
    assert partition(store.documents()) == partition(DATED)
    assert now[large.id] == [shared, *events_of(large)[1:]]
    assert now[small.id] == ["e7", *events_of(small)[1:]]
    assert [change.split[shared] for change in changes if shared in change.events] == [["e7"]]
    assert events_of(add(NEWS[4:5]).documents[0]) == now[small.id]


def test_relinking_joins_what_a_window_kept_apart_and_then_changes_nothing(add, store, resolver):
    first, second = (add([document], window_days=0) for document in DATED[:2])
    changes = store.relink(resolver, story=second.documents[0].story, progress=False)
    merged = {old: new for change in changes for old, new in change.merged.items() if old.startswith("e")}
    assert merged == dict(zip(events_of(second.documents[0]), events_of(first.documents[0]), strict=True))
    before = ids_of(store.documents())
    assert store.relink(resolver, progress=False) == []
    assert ids_of(store.documents()) == before


def test_a_story_that_was_wrongly_merged_comes_apart_with_its_copies(add, store, resolver):
    other = Document("other", "The council of Dunmarrow closed its library.", mentions=())
    add([DATED[0], *copies(DATED[0], 1), other])
    with closing(sqlite3.connect(store.folder / "events.sqlite")) as db, db:
        db.execute("UPDATE articles SET story = 1")
    (change,) = store.relink(resolver, story="s1", progress=False)
    assert change.split == {"s1": ["s3"]}
    assert {d.id: d.story for d in store.documents()} == {DATED[0].id: "s1", "copy0": "s1", "other": "s3"}


def test_a_bad_choice_is_refused(add, store, resolver, monkeypatch):
    add(DATED)
    monkeypatch.setattr(relinking, "MOST_DOCUMENTS", 3)
    for choice, message in (({}, "at most 3"), ({"story": "e1"}, "never had"), ({"since": "March"}, "a day")):
        with pytest.raises(InputError, match=message):
            store.relink(resolver, **choice)


def test_the_command_lists_the_changes(add, store, tiny_checkpoint, tmp_path, capsys):
    for document in DATED[:2]:
        add([document], window_days=0)
    flags = [store.folder, "--since", "2020-01-02", "--model", tiny_checkpoint, "--changes", tmp_path / "changes.jsonl"]
    assert main(["store", "relink", *map(str, flags)]) == 0
    assert "e4 into" in capsys.readouterr().err
    assert "e4" in json.loads((tmp_path / "changes.jsonl").read_text())["merged"]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_every_id_leads_to_the_largest_part_of_its_event(rows):
    labels, former = np.array(rows, int).reshape(-1, 2).T
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(database.TABLES_SINCE_1)
        database.set_setting(db, "last_event", 9)
        events = EVENTS.settle(db, labels, former).groups
        assert len(set(zip(labels, events, strict=True))) == len(set(labels)) == len(set(events))
        assert all(event in former or event > 9 for event in events)
        for old in set(former.tolist()) - {0}:
            parts = np.bincount(events[former == old])
            assert parts[EVENTS.follow(db, old)] == parts.max()


def test_a_relinking_whose_changes_were_not_written_gives_them_when_run_again(add, store, tiny_checkpoint, tmp_path):
    for document in DATED[:2]:
        add([document], window_days=0)
    changes = tmp_path / "changes.jsonl"
    command = ["store", "relink", *map(str, [store.folder, "--model", tiny_checkpoint, "--changes", changes])]
    with patch("cdecr_hf.resolve.store.results.write_changes", side_effect=KeyboardInterrupt):
        assert main(command) == 130
    assert main(command) == 0 and "merged" in changes.read_text()
