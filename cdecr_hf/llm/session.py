"""One run's use of an LLM."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any, Self

from tqdm.auto import tqdm

from cdecr_hf.llm.answers import Answers
from cdecr_hf.llm.batch import Batches
from cdecr_hf.llm.cache import Cache
from cdecr_hf.llm.client import Client, LLMError, NotSent, Unanswered
from cdecr_hf.llm.jobs import Job, Reader, Receipt, Request
from cdecr_hf.llm.live import run_live
from cdecr_hf.llm.prompts import Prompt
from cdecr_hf.llm.replies import TOO_LONG, Reply
from cdecr_hf.llm.settings import LLM
from cdecr_hf.llm.usage import Estimate, estimate_tokens

log = logging.getLogger(__name__)

OVER_LIMIT = "not asked within the limit of requests"
UNUSABLE = "no usable answer"


class Session:
    """For a `with` block. All that it sends counts towards one `usage` and one limit of requests."""

    def __init__(self, llm: LLM) -> None:
        self.llm, self._cache = llm, Cache(llm.cache_dir)
        self.client, self.answers = Client(llm, self._cache), Answers(self._cache, llm.max_tokens)
        self.usage = self.client.usage

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._cache.close()
        if error and self.usage.output_tokens:
            log.info("Used %s. The answers so far are kept, and the same command resumes.", self.usage)

    def ask(self, prompts: Iterable[Prompt], *, progress: str | None = None) -> list[Reply]:
        """A reply for each prompt: usable, or with the `fault` that it is not. `progress` names a progress bar.

        Prompts with the same messages share one reply. `LLMError` means that the server cannot be used.
        """
        keyed = [(self.client.key(prompt.messages), prompt) for prompt in prompts]
        distinct, replies = dict(keyed), {}

        def next_requests(key: str) -> list[Request]:
            if isinstance(outcome := self._reply_or_request(distinct[key]), Request):
                return [outcome]
            replies[key] = outcome
            bar.update()
            return []

        with tqdm(total=len(distinct), desc=progress, unit=" requests", disable=None if progress else True) as bar:
            self.run((partial(next_requests, key) for key in distinct), _whole_reply, "prompt batch")
        return [replies[key] for key, _ in keyed]

    def cached(self, prompt: Prompt) -> Reply | None:
        """What `ask` would give, if it has nothing to send."""
        outcome = self._reply_or_request(prompt)
        return outcome if isinstance(outcome, Reply) else None

    def estimate(self, prompts: Iterable[Prompt]) -> Estimate:
        """What `ask` would send if every answer were usable; nothing is."""
        unsent = {self.client.key(prompt.messages): prompt for prompt in prompts if not self.cached(prompt)}.values()
        tokens = sum(estimate_tokens(message["content"]) for prompt in unsent for message in prompt.messages)
        return Estimate(len(unsent), tokens, sum(prompt.answer_tokens for prompt in unsent))

    def run(self, jobs: Iterable[Job], read: Reader, name: str) -> None:
        """Do the jobs, storing what `read` makes of each reply. `name` keeps different readers' batches apart."""
        batches = Batches(self.client, self._cache, self.answers, read, name)
        if self.llm.batch:
            jobs = batches.run(jobs)
        in_batches = batches.keys_under_way()

        def send(request: Request) -> None:
            if not in_batches.isdisjoint(request.receipt["keys"]):
                raise LLMError("an earlier run left these requests in a batch; collect it by running with --batch")
            try:
                reply = self.client.complete(request.messages)
                self.answers.keep(read(request.receipt, reply), reply)
            except (NotSent, Unanswered) as cause:
                self.answers.leave(request.receipt, str(cause) or OVER_LIMIT)

        run_live(jobs, send, self.llm.concurrency, self.client.stopping)

    def _reply_or_request(self, prompt: Prompt) -> Reply | Request:
        """The first usable reply; else the next attempt; else the last failure."""
        attempts = [prompt.messages_for(attempt) for attempt in range(1, self.llm.attempts + 1)]
        keys = [self.client.key(messages) for messages in attempts]
        replies = [(entry := self.answers.get(key)) and Reply(**entry) for key in keys]
        for reply in filter(None, replies):
            if not reply.fault and prompt.usable(reply.text):
                return reply
        for messages, key, reply in zip(attempts, keys, replies, strict=True):
            if key in self.answers.unanswered:
                return Reply("", self.answers.unanswered[key])
            if reply is None:
                return Request(messages, {"keys": [key]})
            if reply.fault == TOO_LONG:
                break
        return Reply(reply.text, reply.fault or UNUSABLE)


def _whole_reply(receipt: Receipt, reply: Reply) -> dict[str, Any]:
    return dict.fromkeys(receipt["keys"], asdict(reply))
