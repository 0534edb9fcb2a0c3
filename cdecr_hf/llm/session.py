"""One run's use of an LLM."""

import logging
from collections.abc import Iterable
from typing import Self

from cdecr_hf.llm.batch import Batches
from cdecr_hf.llm.cache import Cache
from cdecr_hf.llm.client import Client, LLMError, NotSent, Unanswered
from cdecr_hf.llm.jobs import Job, Reader, Request
from cdecr_hf.llm.live import run_live
from cdecr_hf.llm.settings import LLM

log = logging.getLogger(__name__)

OVER_LIMIT = "not asked within the limit of requests"


class Session:
    """For a `with` block. All that it sends counts towards one `usage` and one limit of requests.

    `unanswered` gives, by cache key, why a request was left for the next run.
    """

    def __init__(self, llm: LLM) -> None:
        self.llm, self.cache, self.client = llm, Cache(llm.cache_dir), Client(llm)
        self.usage = self.client.usage
        self.unanswered: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.cache.close()
        if error and self.usage.output_tokens:
            log.info("Used %s. The answers so far are kept, and the same command resumes.", self.usage)

    def run(self, jobs: Iterable[Job], read: Reader, name: str) -> None:
        """Do the jobs, storing what `read` makes of each reply. `name` keeps different readers' batches apart."""
        batches = Batches(self.client, self.cache, read, name)
        if self.llm.batch:
            jobs = batches.run(jobs)
        in_batches = batches.keys_under_way()

        def send(request: Request) -> None:
            if not in_batches.isdisjoint(request.receipt["keys"]):
                raise LLMError("an earlier run left these requests in a batch; collect it by running with --batch")
            try:
                self.cache.update(read(request.receipt, self.client.complete(request.messages)))
            except (NotSent, Unanswered) as cause:
                self.unanswered.update(dict.fromkeys(request.receipt["keys"], str(cause) or OVER_LIMIT))

        run_live(jobs, send, self.llm.concurrency, self.client.stopping)
