"""Dividing work between the processes of `accelerate launch`. One process is the same code with one shard."""

import atexit
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# torch.distributed, once the processes cooperate. A process that works alone needs no torch.
distributed: Any = None


def cooperate() -> None:
    """Declare that all processes make the same calls on the same documents. Without this each works alone, so that a
    resolver inside someone else's distributed job waits for nobody."""
    global distributed
    distributed = import_module("torch.distributed")


@atexit.register
def _leave() -> None:
    """Join Gloo's threads: one that still needs Python while Python shuts down aborts a process that had succeeded."""
    if world()[1] > 1 and distributed.get_backend() == "gloo":
        distributed.destroy_process_group()


def world() -> tuple[int, int]:
    """This process's rank, and the number of processes."""
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def wait_for_everyone() -> None:
    if world()[1] > 1:
        distributed.barrier()


def sharded(work: Callable[[T], R], jobs: Sequence[T], *, at_once: int = 1) -> Iterator[R]:
    """`work(job)` for every job, in order, on every process. Each does `at_once` jobs between exchanges.

    The jobs are the same however many processes there are, and so are the results. Even a single job is done by one
    process and shared: a GPU's sums vary in their last bits, and processes that disagree would wait for ever.
    """
    rank, size = world()
    if size == 1:
        yield from map(work, jobs)
        return
    for start in range(0, len(jobs), size * at_once):
        turn = range(start, min(start + size * at_once, len(jobs)))
        shares: list = [None] * size
        distributed.all_gather_object(shares, [work(jobs[n]) for n in turn[rank::size]])
        yield from (shares[n % size][n // size] for n in range(len(turn)))
