"""Sending requests concurrently."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Event, Thread

from cdecr_hf.llm.jobs import Job, Request

# How long Ctrl-C waits for the replies under way, which are paid for.
GRACE_SECONDS = 2
# On Windows, Ctrl-C does not end a wait that has no time limit.
WAKE_SECONDS = 1


def run_live(jobs: Iterable[Job], send: Callable[[Request], None], concurrency: int, stopping: Event) -> None:
    """Send a job's next requests as soon as its last are answered, while the server's prompt cache still helps."""
    running: dict[Future[None], Job] = {}
    waiting: deque[tuple[Job, Request]] = deque()
    outstanding: Counter[Job] = Counter()

    def advance(job: Job) -> None:
        for request in job():
            waiting.append((job, request))
            outstanding[job] += 1

    def collect() -> None:
        for future in wait(running, WAKE_SECONDS, FIRST_COMPLETED).done:
            future.result()
            job = running.pop(future)
            outstanding[job] -= 1
            if not outstanding[job]:
                del outstanding[job]
                advance(job)

    def send_waiting() -> None:
        while waiting or len(running) == concurrency:
            if len(running) == concurrency:
                collect()
            else:
                job, request = waiting.popleft()
                running[_in_background(send, request)] = job

    try:
        for job in jobs:
            advance(job)
            send_waiting()
        while running:
            collect()
            send_waiting()
    except BaseException as error:
        stopping.set()
        wait(running, GRACE_SECONDS if isinstance(error, KeyboardInterrupt) else None)
        raise


def _in_background(send: Callable[[Request], None], request: Request) -> Future[None]:
    """A daemon thread sends it. Python would wait for an executor's threads at exit, however long a server hangs."""
    future: Future[None] = Future()

    def work() -> None:
        try:
            send(request)
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    Thread(target=work, daemon=True).start()
    return future
