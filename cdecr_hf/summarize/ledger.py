"""Which questions are answered, and which requests come next.

Answers are stored one by one, each under the prompt that its question would have alone. How questions were grouped
into requests therefore never makes one be paid for again, and the cache is all the state that a run needs to resume.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cdecr_hf.documents import Span, Summary
from cdecr_hf.llm import Reply, Session
from cdecr_hf.llm.jobs import Receipt, Request
from cdecr_hf.summarize.answers import parse_reply
from cdecr_hf.summarize.marks import spelling
from cdecr_hf.summarize.prompts import Prompts
from cdecr_hf.summarize.questions import Article, Question


@dataclass(slots=True)
class Standing:
    """Where an article's mentions stand. `open` holds the questions still to ask, by step and attempt."""

    summaries: dict[Span, Summary] = field(default_factory=dict)
    faults: dict[Span, str] = field(default_factory=dict)
    open: dict[tuple[str, int], list[tuple[str, Question]]] = field(default_factory=lambda: defaultdict(list))


@dataclass(slots=True)
class Ledger:
    """`size` is the most questions in a request."""

    session: Session
    prompts: Prompts
    steps: Sequence[str]
    size: int

    def standing(self, article: Article) -> Standing:
        standing = Standing()
        for question in article.questions:
            for step in self.steps:
                key = self.session.client.key(self.prompts.render(step, article, [question]))
                entry = self.session.answers.get(key) or {"attempts": 0}
                if "summary" not in entry:
                    if key in self.session.answers.unanswered or entry["attempts"] >= self.session.llm.attempts:
                        standing.faults[question.span] = self.session.answers.unanswered.get(key) or entry["fault"]
                    else:
                        standing.open[step, entry["attempts"] + 1].append((key, question))
                    break
                summary = Summary(*entry["summary"])
                text, start, end = entry["summary"]
                question = replace(question, draft=f"{text[:start]}#{text[start:end]}#{text[end:]}")
            else:
                standing.summaries[question.span] = summary
        return standing

    def requests(self, article: Article, standing: Standing) -> Iterator[Request]:
        """Requests for the earliest step with open questions, so that the next step gets them all together."""
        earliest = min((step for step, _ in standing.open), key=self.steps.index, default=None)
        for (step, attempt), questions in standing.open.items():
            if step == earliest:
                for group in self.groups(questions, attempt):
                    keys, members = zip(*group, strict=True)
                    receipt = {"step": step, "attempt": attempt, "keys": keys, "words": [q.words for q in members]}
                    prompt = self.prompts.render(step, article, members, attempt)
                    yield Request([{"role": "user", "content": prompt}], receipt)

    def groups(self, questions: list[tuple[str, Question]], attempt: int) -> list[list[tuple[str, Question]]]:
        """As few requests as fit at first, then at least two with equal words kept apart, then one question each."""
        count = math.ceil(len(questions) / self.size)
        if attempt == 1:
            each = math.ceil(len(questions) / count)
            return [questions[n : n + each] for n in range(0, len(questions), each)]
        count = min(2 * count, len(questions)) if attempt == 2 else len(questions)
        by_words = sorted(questions, key=lambda item: spelling(item[1].words))
        return [by_words[n::count] for n in range(count)]

    def entries(self, receipt: Receipt, reply: Reply) -> dict[str, Any]:
        """What to store of a reply: each question's summary, or that one more attempt has been spent on it."""
        paraphrase = receipt["step"] == "paraphrase"
        summaries = parse_reply(reply.text, receipt["words"], complete=not reply.fault, paraphrase=paraphrase)
        failed = {"attempts": receipt["attempt"], "fault": reply.fault or "no answer that marks the mention"}
        return {
            key: {"summary": [s.text, s.start, s.end]} if s else failed
            for key, s in zip(receipt["keys"], summaries, strict=True)
            if s or "summary" not in (self.session.answers.get(key) or {})  # Another process may have had more luck.
        }
