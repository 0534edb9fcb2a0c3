"""Documents in, the same documents with a summary on each mention out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from cdecr_hf.documents import InputError
from cdecr_hf.llm import LLM, Estimate, Session
from cdecr_hf.llm.jobs import Request
from cdecr_hf.llm.usage import CHARACTERS_PER_TOKEN
from cdecr_hf.summarize.ledger import Ledger, Standing
from cdecr_hf.summarize.prompts import WORKFLOWS, Prompts
from cdecr_hf.summarize.questions import Article, Question
from cdecr_hf.summarize.work import MentionIds, Summarized, Work

# In tokens: the usual answer, the room that one is given, and the reply that is planned for when no limit is set.
USUAL_ANSWER = 80
ROOM_PER_ANSWER = 160
REPLY_TOKENS = 4096


class Summarizer:
    """Has `model`, on OpenAI or at `base_url`, elaborate event mentions. The other `options` are `LLM`'s."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        workflow: str = "two-step",
        templates: str | Path | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> None:
        if workflow not in WORKFLOWS:
            raise InputError(f"there is no workflow {workflow!r}; choose from {', '.join(WORKFLOWS)}")
        self.llm, self.workflow, self.overwrite = LLM(model, base_url, **options), workflow, overwrite
        self._prompts = Prompts(templates)

    def summarize(
        self, documents: Iterable[Any], *, only: MentionIds | None = None, progress: bool = False
    ) -> Summarized:
        """Summarise every mention, or those in `only`, a set of (document id, mention id).

        A mention that fails is counted and left as it was. `LLMError` means that the server cannot be used.
        """
        work = Work(documents, only, self.overwrite)
        bar = tqdm(total=work.size, desc="Summarising", unit=" mentions", disable=None if progress else True)

        def next_requests(ledger: Ledger, article: Article) -> list[Request]:
            standing = ledger.standing(article)
            if not standing.open:
                work.note(article, standing.summaries | standing.faults)
                bar.update(len(article.questions))
            return list(ledger.requests(article, standing))

        with bar, Session(self.llm) as session:
            ledger = self._ledger(session)
            session.run((partial(next_requests, ledger, a) for a in work.articles()), ledger.entries, "batch")
        return work.result({"summary_model": self.llm.model, "summary_workflow": self.workflow}, session.usage)

    def estimate(
        self, documents: Iterable[Any], *, only: MentionIds | None = None, show: Callable[[str], object] | None = None
    ) -> Estimate:
        """What `summarize` would send; nothing is. `show` gets each prompt that does not wait for an earlier answer."""
        requests = characters = answers = 0
        with Session(self.llm) as session:
            ledger = self._ledger(session)
            for article in Work(documents, only, self.overwrite).articles():
                standing = ledger.standing(article)
                if show:
                    for request in ledger.requests(article, standing):
                        show(request.messages[0]["content"])
                for prompt_size, size in _forecast(ledger, article, standing):
                    requests, characters, answers = requests + 1, characters + prompt_size, answers + size
        return Estimate(requests, characters // CHARACTERS_PER_TOKEN, answers * USUAL_ANSWER)

    def _ledger(self, session: Session) -> Ledger:
        size = max(min(self.llm.max_tokens or REPLY_TOKENS, REPLY_TOKENS) // ROOM_PER_ANSWER, 1)
        return Ledger(session, self._prompts, WORKFLOWS[self.workflow], size)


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
