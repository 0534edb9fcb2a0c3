"""Documents in, the same documents with a summary on each mention out."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from cdecr_hf.documents import Document, InputError, Mention, Summary
from cdecr_hf.summarize.batch import Batches
from cdecr_hf.summarize.cache import Cache
from cdecr_hf.summarize.client import Client, LLMError
from cdecr_hf.summarize.ledger import Ledger, Standing
from cdecr_hf.summarize.live import ask_live
from cdecr_hf.summarize.prompts import WORKFLOWS, Prompts
from cdecr_hf.summarize.questions import Article, Question
from cdecr_hf.summarize.results import Estimate, Summarized
from cdecr_hf.summarize.server import Server
from cdecr_hf.summarize.work import MentionIds, Work

if TYPE_CHECKING:
    import httpx2

log = logging.getLogger(__name__)

CHARACTERS_PER_TOKEN = 4
# In tokens: the usual answer, the room that one is given, and the reply that is planned for when no limit is set.
USUAL_ANSWER = 80
ROOM_PER_ANSWER = 160
REPLY_TOKENS = 4096


class Summarizer:
    """Has `model`, on OpenAI or at `base_url`, elaborate event mentions. docs/summaries.md describes the options."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        api_key: str | None = None,
        workflow: str = "two-step",
        templates: str | Path | None = None,
        cache_dir: str | Path | None = None,
        overwrite: bool = False,
        batch: bool = False,
        concurrency: int = 8,
        max_tokens: int | None = None,
        max_requests: int | None = None,
        attempts: int = 3,
        timeout: float = 600,
        http_client: "httpx2.Client | None" = None,
    ) -> None:
        if not model.strip():
            raise InputError("the LLM's name is empty")
        if workflow not in WORKFLOWS:
            raise InputError(f"there is no workflow {workflow!r}; choose from {', '.join(WORKFLOWS)}")
        positive = {"concurrency": concurrency, "max_tokens": max_tokens, "attempts": attempts, "timeout": timeout}
        for name, value in positive.items():
            if value is not None and not 0 < value < 1e9:
                raise InputError(f"{name} must be above 0 and below a billion, not {value}")
        if max_requests is not None and max_requests < 0:
            raise InputError(f"max_requests must be 0 or more, not {max_requests}")
        self.model, self.workflow, self.overwrite, self.batch = model, workflow, overwrite, batch
        self.concurrency, self.max_tokens, self.max_requests = concurrency, max_tokens, max_requests
        self.cache_dir, self.attempts = cache_dir, attempts
        self._server = Server(base_url, api_key, timeout, http_client)
        self._prompts = Prompts(templates)

    def summarize(
        self, documents: Iterable[Any], *, only: MentionIds | None = None, progress: bool = False
    ) -> Summarized:
        """Summarise every mention, or those in `only`, a set of (document id, mention id).

        A mention that fails is counted and left as it was. `LLMError` means that the server cannot be used.
        """
        work = Work(documents, only, self.overwrite)
        bar = tqdm(total=work.size, desc="Summarising", unit=" mentions", disable=None if progress else True)

        def finish(article: Article, standing: Standing) -> None:
            work.note(article, standing.summaries | standing.faults)
            bar.update(len(article.questions))

        with bar, self._ledger() as ledger:
            batches = Batches(ledger)
            try:
                if self.batch:
                    batches.run(lambda: (r for a in work.articles() for r in ledger.requests(a, ledger.standing(a))))
                waiting = batches.questions_under_way()
                ask_live(ledger, work.articles(), finish, concurrency=self.concurrency, in_batches=waiting)
            except (LLMError, KeyboardInterrupt):
                if ledger.client.usage.output_tokens:
                    log.info("Used %s. The answers so far are kept, and the same command resumes.", ledger.client.usage)
                raise

        failures: dict[tuple[str, str], str] = {}
        origin = {"summary_model": self.model, "summary_workflow": self.workflow}

        def updated(document: Document, mention: Mention) -> Mention:
            if not work.wants(document, mention):
                return mention
            outcome = work.outcome(document, mention)
            if isinstance(outcome, Summary):
                return replace(mention, summary=outcome, extra={**mention.extra, **origin})
            failures[document.id, mention.id] = outcome
            return mention

        done = [replace(d, mentions=tuple(updated(d, m) for m in d.mentions or ())) for d in work.documents]
        return Summarized(done, work.wanted - len(failures), work.skipped, failures, ledger.client.usage)

    def estimate(
        self, documents: Iterable[Any], *, only: MentionIds | None = None, show: Callable[[str], object] | None = None
    ) -> Estimate:
        """What `summarize` would send; nothing is. `show` gets each prompt that does not wait for an earlier answer."""
        requests = characters = answers = 0
        with self._ledger() as ledger:
            for article in Work(documents, only, self.overwrite).articles():
                standing = ledger.standing(article)
                if show:
                    for request in ledger.requests(article, standing):
                        show(request.prompt)
                for prompt_size, size in _forecast(ledger, article, standing):
                    requests, characters, answers = requests + 1, characters + prompt_size, answers + size
        return Estimate(requests, characters // CHARACTERS_PER_TOKEN, answers * USUAL_ANSWER)

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        client = Client(self._server, self.model, max_tokens=self.max_tokens, max_requests=self.max_requests)
        size = max(min(self.max_tokens or REPLY_TOKENS, REPLY_TOKENS) // ROOM_PER_ANSWER, 1)
        with closing(Cache(self.cache_dir)) as cache:
            yield Ledger(client, cache, self._prompts, WORKFLOWS[self.workflow], size, self.attempts)


def _forecast(ledger: Ledger, article: Article, standing: Standing) -> Iterator[tuple[int, int]]:
    """The characters and the number of questions of each request that is still to come."""
    draft = "x" * (USUAL_ANSWER * CHARACTERS_PER_TOKEN // 2)
    reaching: list[tuple[str, Question]] = []
    for step in ledger.steps:
        attempts = {attempt: questions for (name, attempt), questions in standing.open.items() if name == step}
        attempts[1] = attempts.get(1, []) + reaching
        for attempt, questions in attempts.items():
            for group in ledger.groups(questions, attempt) if questions else ():
                yield len(ledger.prompts.render(step, article, [question for _, question in group])), len(group)
        reaching = [(key, replace(q, draft=draft)) for questions in attempts.values() for key, q in questions]
