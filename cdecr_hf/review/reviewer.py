"""The whole review behind one object."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cdecr_hf.documents import Document, InputError, as_documents, read_documents
from cdecr_hf.documents.errors import located
from cdecr_hf.documents.spool import Spool
from cdecr_hf.llm import LLM, Estimate, Prompt, Reply, Session, Usage
from cdecr_hf.review.examples import worked_examples
from cdecr_hf.review.groups import KnownEvent
from cdecr_hf.review.instructions import Instructions
from cdecr_hf.review.joining import Joining
from cdecr_hf.review.outcome import Outcome
from cdecr_hf.review.packs import Size
from cdecr_hf.review.plan import Pack, groups_of, packs_of
from cdecr_hf.review.selection import Selection

log = logging.getLogger(__name__)

CONTEXT = 32_000
PACK_MARKS = 500
FEWEST_PACK_MARKS = 10
EXAMPLES_SHARE = 0.22


@dataclass(frozen=True)
class Reviewed:
    """The documents after a review. `faults` counts the requests that left the local result, by cause."""

    documents: Sequence[Document]
    mentions: int
    reviewed: int
    dropped: int
    faults: Counter[str]
    usage: Usage

    @property
    def failed(self) -> int:
        return self.faults.total()

    def __str__(self) -> str:
        dropped = f", and dropped {self.dropped:,} as no events" if self.dropped else ""
        lines = [f"Reviewed {self.reviewed:,} of {self.mentions:,} mentions{dropped}. Used {self.usage}."]
        lines += [f"Requests that left the local result: {n:,} ({cause})." for cause, n in self.faults.most_common()]
        return "\n".join(lines)


class Reviewer:
    """Has `model`, on OpenAI or at `base_url`, review the events of each story. The other `options` are `LLM`'s.

    Args:
        examples: Labelled documents, or a file of them, that show the conventions to follow.
        guidelines: Those conventions in words.
        context: The tokens that a request and its answer may take.
        pack_marks: The most mentions in one request.
        every_story: Whether to review stories of one article too.
        budget: The largest share of all mentions that may be shown.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        examples: str | Path | Iterable[Any] | None = None,
        guidelines: str = "",
        context: int = CONTEXT,
        pack_marks: int = PACK_MARKS,
        every_story: bool = False,
        budget: float = 1,
        **options: Any,
    ) -> None:
        if not 0 <= budget <= 1:
            raise InputError(f"the budget is a share from 0 to 1, not {budget}")
        if pack_marks < FEWEST_PACK_MARKS:
            raise InputError(f"a pack must hold at least {FEWEST_PACK_MARKS} marks, not {pack_marks}")
        self.llm, self.every_story, self.budget = LLM(model, base_url, **options), every_story, budget
        worked = [] if examples is None else _worked(examples, int(EXAMPLES_SHARE * context))
        self._instructions = {
            detected: Instructions(guidelines.strip(), worked, detected, Size(context, pack_marks))
            for detected in (True, False)
        }

    def review(
        self,
        documents: Sequence[Document],
        *,
        detected: Collection[str] = (),
        known: Sequence[KnownEvent] | None = None,
        sent: int = 0,
        progress: bool = False,
    ) -> Reviewed:
        """Review documents that have local events and stories. `LLMError` means that the server cannot be used.

        Args:
            detected: The ids of the documents whose mentions were detected, and so may be dropped.
            known: A store's events that these may join, with every one that is a mention's cluster already.
                Other events are then named new1, new2, ..., for the store to number.
            sent: The requests for a run's earlier batches, which count towards `max_requests`.
        """
        selection, instructions, packs = self._prepare(documents, detected, known or ())
        faults: Counter[str] = Counter()
        limit = self.llm.max_requests
        with Session(self.llm if limit is None else replace(self.llm, max_requests=max(0, limit - sent))) as session:

            def ask(prompts: list[Prompt], step: str = "Joining") -> list[Reply]:
                replies = session.ask(prompts, progress=step if progress else None)
                faults.update(reply.fault for reply in replies if reply.fault)
                return replies

            replies = zip(packs, ask([pack.prompt for pack in packs], "Reviewing"), strict=True)
            answers = {pack: pack.read(reply.text) or [] for pack, reply in replies if not reply.fault}
            groups = groups_of(answers, selection, known or (), instructions.names)
            events = Joining(groups, instructions).run(ask)
        outcome = Outcome(groups, events, selection, "e" if known is None else "new")
        labelled = Spool(outcome.documents(documents, detected))
        mentions, shown = sum(map(len, selection.marks)), sum(len(pack.marks) for pack in answers)
        reviewed = Reviewed(labelled, mentions, shown, outcome.dropped, faults, session.usage)
        log.log(logging.ERROR if reviewed.failed else logging.INFO, "%s", reviewed)
        return reviewed

    def estimate(
        self, documents: Sequence[Document], *, detected: Collection[str] = (), known: Sequence[KnownEvent] = ()
    ) -> Estimate:
        """What `review` would send; nothing is. For joining, the local events stand in for answers yet to come."""
        selection, instructions, packs = self._prepare(documents, detected, known)
        with Session(self.llm) as session:
            cached = {pack: session.cached(pack.prompt) for pack in packs}
            answers = {
                pack: pack.read(reply.text) or [] if reply else pack.local_answer()
                for pack, reply in cached.items()
                if not (reply and reply.fault)
            }
            joining = Joining(groups_of(answers, selection, known, instructions.names), instructions)
            return session.estimate([pack.prompt for pack in packs] + [q.prompt for q in joining.questions()])

    def _prepare(
        self, documents: Sequence[Document], detected: Collection[str], known: Sequence[KnownEvent]
    ) -> tuple[Selection, Instructions, list[Pack]]:
        selection = Selection(documents, known, self.every_story, self.budget)
        instructions = self._instructions[bool(detected)]
        return selection, instructions, packs_of(documents, selection, instructions)


def _worked(examples: str | Path | Iterable[Any], tokens: int) -> list[str]:
    is_file = isinstance(examples, str | Path)
    documents = Spool(read_documents(examples) if isinstance(examples, str | Path) else as_documents(examples))
    with located(f"the examples in {examples}" if is_file else "the examples"):
        return worked_examples(documents, tokens)
