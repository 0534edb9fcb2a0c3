import copy
import json
import logging
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch

from cdecr_hf.cli import main
from cdecr_hf.documents import Document, InputError, read_documents, write_documents
from cdecr_hf.linking import retrieval
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.llm import Usage
from cdecr_hf.models import CdecrConfig, CdecrModel, CrossEncoderConfig
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, attaching, index, planning, records
from cdecr_hf.summarize import Summarized, Summarizer
from tests import tiny

NEWS = tiny.articles(4, seed=1)  # four stories, each from three outlets
ROUNDS = [NEWS[outlet::3] for outlet in range(3)]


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


def ids_of(documents):
    return {(d.id, m.start): m.cluster for d in documents for m in d.mentions}


def events_of(document):
    return [m.cluster for m in document.mentions]


def partition(documents):
    groups = defaultdict(set)
    for mention, cluster in ids_of(documents).items():
        groups[cluster].add(mention)
    return set(map(frozenset, groups.values()))


def copies(document, count, **fields):
    return [replace(document, id=f"copy{n}", text=f"{document.text} Wire {n}.", **fields) for n in range(count)]


def variant(resolver, change):
    model = copy.deepcopy(resolver.model)
    with torch.no_grad():
        change(model)
    return Resolver(model, resolver.tokenizer)


def nudged(resolver):
    return variant(resolver, lambda model: model.encoder.backbone.get_input_embeddings().weight.mul_(1.05))


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())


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
    marked = replace(NEWS[0], mentions=NEWS[0].mentions[::-1], extra={"url": "é\x00\r\n"})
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


def test_neither_ids_nor_order_decide_the_batches(add, resolver, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 5)
    renamed = [replace(d, id=str(n)) for n, d in enumerate(NEWS[::-1])]
    other = EventStore(tmp_path / "other").add(renamed, resolver, progress=False)
    assert [d.mentions for d in add(NEWS).documents] == [d.mentions for d in other.documents[::-1]]


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.encoder.backbone.get_input_embeddings().weight[-1].add_(0.01),
        lambda model: model.linker.idf[:1000].mul_(2),
        lambda model: model.linker.layers[0].bias.add_(0.01),
        lambda model: setattr(model.config, "window_tokens", 200),
    ],
)
def test_another_model_is_refused_with_the_command_that_helps(add, store, resolver, change):
    add(NEWS[:1])
    with pytest.raises(InputError, match="cdecr store reencode"):
        store.add(NEWS[1:2], variant(resolver, change))


def test_other_search_keys_count_as_another_model(add, monkeypatch):
    add(NEWS[:1])
    keys = MentionTable.keys
    monkeypatch.setattr(MentionTable, "keys", lambda *args: np.roll(keys(*args), 1, axis=1))
    with pytest.raises(InputError, match="another model"):
        add(NEWS[1:2])


def test_a_moved_checkpoint_with_other_rounding_is_the_same_model(add, store, resolver, tmp_path):
    first = add(NEWS[:1])
    resolver.save_pretrained(tmp_path / "moved")
    moved = Resolver.from_pretrained(tmp_path / "moved")
    rounded = variant(moved, lambda model: [w.mul_(1 + 1e-7) for w in model.encoder.backbone.parameters()])
    assert store.add(NEWS[1:2], rounded, progress=False).grown == first.new


def test_reencoding_keeps_event_ids_and_goes_on_where_it_stopped(add, store, resolver, encoded, monkeypatch):
    first, before, other = add(ROUNDS[0]), list(store.documents()), nudged(resolver)
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 3)
    encode = other.encode
    other.encode = lambda documents, **options: encode(documents, **options) if len(documents) == 3 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        store.reencode(other, progress=False)
    store.check_model(resolver)
    del other.encode
    assert (store.reencode(other, progress=False), store.reencode(other, progress=False)) == (1, 0)
    assert list(store.documents()) == before
    with pytest.raises(InputError, match="another model"):
        add(ROUNDS[1])
    assert store.add(ROUNDS[1], other, progress=False).grown == first.new


# One process imports torch. Its forks are killed inside a batch and inside the index's update, and then race.
WRITERS = """
import os, signal, sys, torch
from cdecr_hf.models import CdecrConfig, CdecrModel, CrossEncoderConfig
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, index, planning, records, writer
from tests import tiny
torch.set_num_threads(1)
planning.BATCH_DOCUMENTS = 4
resolver, news = Resolver.from_pretrained(sys.argv[1]), tiny.articles(4, seed=1)

def start(folder, documents, module=None, name=None, calls=0):
    if pid := os.fork():
        return pid
    if module:
        real, left = getattr(module, name), iter(range(calls, 0, -1))
        setattr(module, name, lambda *args: (real(*args), next(left) == 1 and os.kill(os.getpid(), signal.SIGKILL)))
    EventStore(folder).add(documents, resolver, progress=False)
    os._exit(0)

def wait(pid):
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)

wait(start(sys.argv[2], news, records, "put_vectors", 6))
print(EventStore(sys.argv[2]).info().documents, flush=True)
wait(start(sys.argv[2], news, index, "write_segment", 1))
for pid in [start(sys.argv[3], part) for part in (news[:8], news[4:], news[::2])]:
    wait(pid)
"""


def test_killed_and_racing_processes_leave_whole_stores(add, store, tiny_checkpoint, tmp_path, encoded, monkeypatch):
    raced, whole = EventStore(tmp_path / "raced"), EventStore(tmp_path / "whole")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # OpenMP's threads do not survive a fork
    command = [sys.executable, "-c", WRITERS, tiny_checkpoint, store.folder, raced.folder]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout
    assert list(map(int, printed.split())) == [-signal.SIGKILL, 4, -signal.SIGKILL, 0, 0, 0]
    assert partition(raced.documents()) == partition(NEWS)

    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 4)
    assert add(NEWS).added == len(encoded) == 4
    whole.add(NEWS, Resolver.from_pretrained(tiny_checkpoint), progress=False)
    assert ids_of(store.documents()) == ids_of(whole.documents())
    assert len(list((store.folder / "index").iterdir())) == len(list((whole.folder / "index").iterdir()))


def test_a_reader_sees_one_state_while_another_thread_adds(add, store):
    add(ROUNDS[0])
    reader = store.documents()
    next(reader)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(add, ROUNDS[1]).result().added == 4
    assert len(list(reader)) == 3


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


def test_the_commands_add_and_maintain(resolve, store, resolver, tmp_path, capsys):
    assert resolve(ROUNDS[0]) == resolve(ROUNDS[1]) == 0
    assert "0 new, 12 grown" in capsys.readouterr().err
    assert ids_of(read_documents(tmp_path / "out.jsonl")).items() < ids_of(store.documents()).items()
    folder = str(store.folder)
    assert main(["store", "event", folder, "e2"]) == 0
    assert capsys.readouterr().out.startswith("e2\n")
    assert main(["store", "event", folder, "e99"]) == resolve(NEWS, "--window-days", -1) == 2
    assert main(["store", "report", folder, "--output", f"{folder}/events.sqlite"]) == 2
    nudged(resolver).save_pretrained(tmp_path / "other")
    assert main(["store", "reencode", folder, "--model", str(tmp_path / "other"), "--quiet"]) == 0
    assert resolve(ROUNDS[2]) == 2
    assert main(["store", "info", folder, "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert (info["documents"], info["events"], info["model"]) == (8, 12, str(tmp_path / "other"))


def test_store_options_need_a_store_and_one_process(resolve, monkeypatch, capsys):
    assert main(["resolve", "in.jsonl", "--replace"]) == 2
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert resolve(NEWS) == 2
    assert [line.count("--store") for line in capsys.readouterr().err.splitlines()] == [1, 1]


def test_the_llm_is_asked_only_about_documents_that_are_not_stored(resolve, tmp_path, monkeypatch):
    asked = []

    def summarize(self, documents, **options):
        asked.append([d.id for d in documents])
        return Summarized([d for d in NEWS if d.id in asked[-1]], 0, 0, {}, Usage())

    monkeypatch.setattr(Summarizer, "summarize", summarize)
    bare = [replace(d, mentions=tuple(replace(m, summary=None) for m in d.mentions)) for d in NEWS]
    llm = ["--llm", "m", "--base-url", "http://llm.invalid/v1", "--cache-dir", tmp_path / "cache"]
    assert [resolve(bare[:count], *llm) for count in (2, 3, 3)] == [0, 0, 0]
    assert asked == [[NEWS[0].id, NEWS[1].id], [NEWS[2].id]]
    assert all(m.summary for d in read_documents(tmp_path / "out.jsonl") for m in d.mentions)


def test_reading_and_removing_import_no_torch(add, store, tmp_path):
    add(NEWS)
    actions = [["info"], ["event", "e1"], ["remove", NEWS[0].id]]
    actions += [["export", "--output", "all.jsonl"], ["report", "--output", "all.html"]]
    commands = [["store", name, str(store.folder), *rest] for name, *rest in actions]
    code = f"import sys; from cdecr_hf.cli import main; sys.exit(any(map(main, {commands})) or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert {d.id for d in read_documents(tmp_path / "all.jsonl")} == {d.id for d in NEWS[1:]}
    assert NEWS[1].text in (tmp_path / "all.html").read_text()
