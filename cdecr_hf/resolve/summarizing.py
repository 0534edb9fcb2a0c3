"""Summaries for a resolver to read."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cdecr_hf.documents import Document, InputError
from cdecr_hf.llm import Estimate
from cdecr_hf.summarize import Summarized, Summarizer

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver

log = logging.getLogger(__name__)


def summarize_for(
    resolver: "Resolver", summarizer: Summarizer, documents: Sequence[Document], budget: float | None, *, progress: bool
) -> Summarized:
    """Detect mentions where none are given, and summarise them all, or the most doubtful `budget` share."""
    marked, only = _chosen(resolver, summarizer, documents, budget, progress)
    summarized = summarizer.summarize(marked, only=only, progress=progress)
    log.log(logging.ERROR if summarized.failed else logging.INFO, "%s", summarized)
    return summarized


def estimate_summaries(
    resolver: "Resolver", summarizer: Summarizer, documents: Sequence[Document], budget: float | None, *, progress: bool
) -> Estimate:
    """What `summarize_for` would send."""
    marked, only = _chosen(resolver, summarizer, documents, budget, progress)
    return summarizer.estimate(marked, only=only)


def _chosen(
    resolver: "Resolver", summarizer: Summarizer, documents: Sequence[Document], budget: float | None, progress: bool
) -> tuple[list[Document], set[tuple[str, str]] | None]:
    if not resolver.config.summary_tokens:
        raise InputError("this --model was trained without summaries, and would not read those of --llm")
    marked, only = resolver.detect(documents, progress=progress), None
    if budget is not None:
        only = resolver.doubtful(marked, budget, summaries=not summarizer.overwrite, progress=progress)
    return marked, only
