"""Summaries for a resolver to read."""

from collections.abc import Sequence

from cdecr_hf.documents import Document, InputError
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.summarize import Summarized, Summarizer


def summarize_for(
    resolver: Resolver, summarizer: Summarizer, documents: Sequence[Document], budget: float | None, *, progress: bool
) -> Summarized:
    """Detect mentions where none are given, and summarise them all, or the most doubtful `budget` share."""
    if not resolver.config.summary_tokens:
        raise InputError("this --model was trained without summaries, and would not read those of --llm")
    marked, only = resolver.detect(documents, progress=progress), None
    if budget is not None:
        only = resolver.doubtful(marked, budget, summaries=not summarizer.overwrite, progress=progress)
    return summarizer.summarize(marked, only=only, progress=progress)
