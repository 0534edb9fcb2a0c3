"""Sending requests concurrently."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from threading import Event

from cdecr_hf.llm.jobs import Job, Request


def run_live(jobs: Iterable[Job], send: Callable[[Request], None], concurrency: int, stopping: Event) -> None:
    """Send a job's next requests as soon as its last are answered, while the server's prompt cache still helps."""
    running: dict[Future[None], Job] = {}
    outstanding: Counter[Job] = Counter()

    def advance(job: Job) -> None:
        for request in job():
            running[pool.submit(send, request)] = job
            outstanding[job] += 1

    def collect() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            future.result()
            job = running.pop(future)
            outstanding[job] -= 1
            if not outstanding[job]:
                del outstanding[job]
                advance(job)

    with ThreadPoolExecutor(concurrency) as pool:
        try:
            for job in jobs:
                advance(job)
                while len(running) >= concurrency:
                    collect()
            while running:
                collect()
        except BaseException:
            stopping.set()
            raise
