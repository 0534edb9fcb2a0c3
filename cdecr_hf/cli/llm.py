"""The arguments that name an LLM, shared by the commands that review or summarise."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cdecr_hf.documents import InputError
from cdecr_hf.review.reviewer import CONTEXT, PACK_MARKS, Reviewer
from cdecr_hf.summarize import WORKFLOWS, Summarizer

# Each is None unless given, so that the defaults stand in the library alone.
_LLM_OPTIONS = ("base_url", "cache_dir", "batch", "concurrency", "max_tokens", "max_requests", "attempts", "timeout")
_SUMMARY_OPTIONS = ("workflow", "templates", "overwrite")
_REVIEW_OPTIONS = ("llm_examples", "llm_guidelines", "llm_context", "llm_pack_marks", "llm_every_story")


def add_llm_arguments(parser: argparse.ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument_group("LLM options").add_argument
    add("--llm", required=required, metavar="MODEL", help="the LLM to ask; it is sent the articles")
    add("--dry-run", action="store_true", default=None, help="print the requests and estimated tokens; send nothing")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server, as http://localhost:8000/v1 (default: OpenAI)")
    add("--api-key-env", metavar="NAME", help="the environment variable with the key (for OpenAI: OPENAI_API_KEY)")
    add("--workflow", choices=WORKFLOWS, help="summaries: the paper's two steps (the default), or one of its ablations")
    add("--templates", metavar="DIR", help="summaries: a folder of prompts that replace the built-in ones")
    add("--cache-dir", metavar="DIR", help="where answers are kept (default: ~/.cache/cdecr)")
    add("--overwrite", action="store_true", default=None, help="summaries: also redo those that mentions have")
    add("--batch", action="store_true", default=None, help="use OpenAI's Batch API: cheaper, but may take days")
    add("--concurrency", type=int, metavar="N", help="requests at once (default: 8)")
    add("--max-tokens", type=int, metavar="N", help="the longest reply, in tokens (default: the server's limit)")
    add("--max-requests", type=int, metavar="N", help="send at most this many requests")
    add("--attempts", type=int, metavar="N", help="ask this often for a usable answer, over all runs (default: 3)")
    add("--timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 600)")


def add_review_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what the LLM does").add_argument
    add("--llm-mode", choices=("review", "summaries"), help="review whole stories (the default), or summarise mentions")
    add("--llm-budget", type=float, metavar="SHARE", help="review or summarise at most this share of the mentions")
    add("--llm-examples", metavar="LABELLED", help="labelled articles whose conventions the review should follow")
    add("--llm-guidelines", metavar="FILE", help="a text file that states such conventions")
    add("--llm-context", type=int, metavar="TOKENS", help=f"for a request and its answer (default: {CONTEXT})")
    add("--llm-pack-marks", type=int, metavar="N", help=f"the most mentions in one request (default: {PACK_MARKS})")
    add("--llm-every-story", action="store_true", default=None, help="also review stories of one article")


def llm_from(args: argparse.Namespace) -> tuple[Reviewer | None, Summarizer | None]:
    """The reviewer or the summarizer that the arguments describe; neither if they name no LLM."""
    if args.llm is None:
        names = *_LLM_OPTIONS, *_SUMMARY_OPTIONS, *_REVIEW_OPTIONS, "api_key_env", "dry_run", "llm_mode", "llm_budget"
        _refuse(args, names, "needs --llm MODEL")
        return None, None
    if args.llm_budget is not None and not 0 <= args.llm_budget <= 1:
        raise InputError("--llm-budget takes a share from 0 to 1")
    if args.llm_mode == "summaries" or (args.llm_mode is None and _given(args, *_SUMMARY_OPTIONS)):
        _refuse(args, _REVIEW_OPTIONS, "is for a review, and not for summaries")
        return None, summarizer_from(args)
    _refuse(args, _SUMMARY_OPTIONS, "is for summaries, and not for --llm-mode review")
    options = {name.removeprefix("llm_"): value for name, value in _given(args, *_REVIEW_OPTIONS, "llm_budget").items()}
    if "guidelines" in options:
        options["guidelines"] = _guidelines(Path(options["guidelines"]))
    return Reviewer(args.llm, **_llm_options(args), **options), None


def _refuse(args: argparse.Namespace, names: Iterable[str], why: str) -> None:
    for name in _given(args, *names):
        raise InputError(f"--{name.replace('_', '-')} {why}")


def _guidelines(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path}: the guidelines must be UTF-8 text") from None


def summarizer_from(args: argparse.Namespace) -> Summarizer:
    return Summarizer(args.llm, **_llm_options(args), **_given(args, *_SUMMARY_OPTIONS))


def _llm_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `LLM`."""
    return _given(args, *_LLM_OPTIONS) | ({} if args.api_key_env is None else {"api_key": key_from(args.api_key_env)})


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def key_from(variable: str) -> str:
    if key := os.environ.get(variable):
        return key
    # The name is not repeated: it may be the key itself, given by mistake.
    raise InputError("--api-key-env must name an environment variable that is set and holds the key")
