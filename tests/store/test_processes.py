import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import EventStore, planning
from tests.store.helpers import NEWS, ROUNDS, ids_of, partition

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
