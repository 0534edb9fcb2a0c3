"""A damaged or read-only store gives the right events or a message, and never wrong events or a traceback."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import InputError
from cdecr_hf.resolve.store import EventStore, index, removing, segment
from tests.store.helpers import NEWS, ROUNDS, ids_of


def execute(store, statement):
    with closing(sqlite3.connect(store.folder / "events.sqlite")) as db, db:
        db.execute(statement)


@pytest.mark.parametrize("ending", ["faiss", "npy"])
@pytest.mark.parametrize("header", [0, 128])
def test_a_zeroed_index_is_rebuilt_although_its_size_and_time_are_right(add, store, ending, header):
    first = add(ROUNDS[0])
    (path,) = store.folder.glob(f"index/*.{ending}")
    before = path.stat()
    path.write_bytes(path.read_bytes()[:header].ljust(before.st_size, b"\0"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert add(ROUNDS[1]).grown == first.new


def test_an_index_is_read_whole_only_after_it_was_touched(add, store, monkeypatch, caplog):
    add(ROUNDS[0])
    read = []
    monkeypatch.setattr(index, "checksum", lambda *args: read.append(args) or segment.checksum(*args))
    add([])
    assert not read
    os.utime(next(store.folder.glob("index/*.faiss")), (0, 0))
    add([])
    add([])
    assert len(read) == 1
    assert "damaged" not in caplog.text


def test_a_store_works_in_a_folder_of_any_name(resolver, tmp_path):
    store = EventStore(tmp_path / "Łódź 新闻 100%?#")
    first, second = (store.add(documents, resolver, progress=False) for documents in ROUNDS[:2])
    assert second.grown == first.new


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b""), os.remove])
def test_a_lost_database_does_not_start_the_ids_again(add, store, damage):
    add(ROUNDS[0])
    damage(store.folder / "events.sqlite")
    with pytest.raises(InputError, match="empty or missing"):
        add(ROUNDS[1])
    assert any(store.folder.glob("index/*.faiss"))


@pytest.mark.parametrize("record", ["'{\"id\": '", "'[]'", "'{}'", "x'ff00'", "CAST(x'ff' AS TEXT)", "7"])
def test_a_damaged_record_is_named_and_can_be_removed(add, store, capsys, record):
    add(NEWS[:2])
    execute(store, f"UPDATE documents SET record = {record} WHERE id = '{NEWS[0].id}'")
    assert main(["store", "export", str(store.folder)]) == 2
    assert f'"{NEWS[0].id}" is damaged' in capsys.readouterr().err
    with pytest.raises(InputError, match="is damaged"):
        add(NEWS[2:3])
    store.remove(NEWS[0].id)
    assert add(NEWS[:1]).new == []


def test_damaged_vectors_are_named(add, store):
    add(NEWS[:1])
    execute(store, "UPDATE vectors SET data = x'00'")
    with pytest.raises(InputError, match=f'"{NEWS[0].id}" is damaged'):
        add(NEWS[1:2])


@pytest.mark.parametrize("is_old", [False, True])
def test_a_read_only_store_is_read_and_left_as_it_is(add, store, released, monkeypatch, is_old):
    if is_old:
        shutil.copytree(released / "store", store.folder)
    else:
        add(ROUNDS[0] + ROUNDS[1])
    files = {path: path.read_bytes() for path in store.folder.glob("*.*")}
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Permissions do not hold for root.
    reader = store.documents()
    next(reader)
    assert {path: path.read_bytes() for path in store.folder.glob("*.*")} == files
    assert len(ids_of(reader)) == 21
    with pytest.raises(InputError, match="read-only"):
        store.remove(NEWS[0].id)


def test_a_removal_succeeds_when_the_database_cannot_be_rewritten(add, store, monkeypatch, capsys):
    def disk_full(db):
        raise sqlite3.OperationalError("database or disk is full")

    add(NEWS[:2])
    monkeypatch.setattr(removing, "empty_log", disk_full)
    assert main(["store", "remove", str(store.folder), NEWS[0].id]) == 0
    assert "disk is full" in capsys.readouterr().err
    assert store.info().documents == 1
