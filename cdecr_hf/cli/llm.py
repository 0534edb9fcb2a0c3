"""The arguments that name an LLM, shared by the commands that summarise."""

import argparse
import os
from typing import Any

from cdecr_hf.documents import InputError
from cdecr_hf.summarize import WORKFLOWS, Summarizer

# Each is None unless given, so that the defaults stand in the library alone.
_LLM_OPTIONS = ("base_url", "cache_dir", "batch", "concurrency", "max_tokens", "max_requests", "attempts", "timeout")
_SUMMARY_OPTIONS = ("workflow", "templates", "overwrite")


def add_llm_arguments(parser: argparse.ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument_group("LLM summaries").add_argument
    add("--llm", required=required, metavar="MODEL", help="the LLM that summarises mentions; it is sent the articles")
    add("--base-url", metavar="URL", help="an OpenAI-compatible server, as http://localhost:8000/v1 (default: OpenAI)")
    add("--api-key-env", metavar="NAME", help="the environment variable with the key (for OpenAI: OPENAI_API_KEY)")
    add("--workflow", choices=WORKFLOWS, help="the paper's two steps (the default), or one of its ablations")
    add("--templates", metavar="DIR", help="a folder of prompt templates that replace the built-in ones")
    add("--cache-dir", metavar="DIR", help="where answers are kept (default: ~/.cache/cdecr)")
    add("--overwrite", action="store_true", default=None, help="also redo the mentions that have a summary")
    add("--batch", action="store_true", default=None, help="use OpenAI's Batch API: cheaper, but may take days")
    add("--concurrency", type=int, metavar="N", help="requests at once (default: 8)")
    add("--max-tokens", type=int, metavar="N", help="the longest reply, in tokens (default: the server's limit)")
    add("--max-requests", type=int, metavar="N", help="send at most this many requests")
    add("--attempts", type=int, metavar="N", help="ask this often for a usable answer, over all runs (default: 3)")
    add("--timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 600)")


def summarizer_from(args: argparse.Namespace) -> Summarizer | None:
    """The summarizer that the arguments describe, or None if they name no LLM."""
    if args.llm is None:
        for name in _given(args, *_LLM_OPTIONS, *_SUMMARY_OPTIONS, "api_key_env"):
            raise InputError(f"--{name.replace('_', '-')} needs --llm MODEL")
        return None
    return Summarizer(args.llm, **llm_options(args), **_given(args, *_SUMMARY_OPTIONS))


def llm_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `LLM`."""
    return _given(args, *_LLM_OPTIONS) | ({} if args.api_key_env is None else {"api_key": key_from(args.api_key_env)})


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def key_from(variable: str) -> str:
    if key := os.environ.get(variable):
        return key
    # The name is not repeated: it may be the key itself, given by mistake.
    raise InputError("--api-key-env must name an environment variable that is set and holds the key")
