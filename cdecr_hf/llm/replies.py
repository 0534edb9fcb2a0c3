"""What a server's completion or error says about one request."""

import re
from dataclasses import dataclass
from typing import Any

from cdecr_hf.llm.usage import Usage, estimate_tokens

Messages = list[dict[str, str]]

REFUSED = "refused"
CUT_OFF = "cut off"
TOO_LONG = "too long for the model"
PROMPT_CUT = (
    "cut short by the server, whose context must be enlarged "
    "(start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or llama-cpp-python with --n_ctx 32768)"
)

# A word or number takes at least one token, and English takes about 1.3. No model's context is below the smallest here.
FEWEST_TOKENS_PER_WORD = 0.9
SMALLEST_CONTEXT = 512
# A count that stands at one of these was cut to fit. If it is chance, the next attempt is longer and passes.
USUAL_CONTEXTS = (2048, 4096, 8192, 16384, 32768)
_WORD = re.compile(r"[^\W\d_]{1,12}|\d{1,3}")

QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active")
_TOO_LARGE = re.compile(r"context.(length|size|window)|request too large|string_above_max_length", re.IGNORECASE)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")


class Malformed(Exception):
    """A response with a good status, but not what was asked for: a page, an error object or bad bytes."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model wrote. `fault` says why it is no finished answer, if it is none."""

    text: str
    fault: str | None = None


def read_completion(completion: Any, sent: Messages) -> tuple[Reply, Usage]:
    try:
        choice, counts = completion["choices"][0], completion.get("usage") or {}
        message, ending = choice.get("message") or {}, choice.get("finish_reason")
        text, refused = message.get("content") or "", message.get("refusal") or ending == "content_filter"
        if isinstance(text, list):
            text = "".join(part.get("text") or "" for part in text)
        text = text.encode(errors="replace").decode()  # JSON can hold half of an emoji; UTF-8 output cannot.
        usage = Usage(
            input_tokens=int(counts.get("prompt_tokens") or 0),
            cached_tokens=int((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
            output_tokens=int(counts.get("completion_tokens") or 0),
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        raise Malformed(completion) from None
    if _was_cut(sent, usage):
        return Reply("", PROMPT_CUT), usage
    if refused or ending == "length":
        return Reply(text, REFUSED if refused else CUT_OFF), usage
    if not text.strip():
        return Reply("", "empty reply"), usage
    return Reply(text, None if ending == "stop" else "left unfinished by the server"), usage


def _was_cut(sent: Messages, usage: Usage) -> bool:
    """Ollama drops what exceeds its context without an error; only its count of tokens tells."""
    text, read = "\n".join(message["content"] for message in sent), max(usage.input_tokens, usage.cached_tokens)
    words = len(_WORD.findall(text))
    far_too_few = words > SMALLEST_CONTEXT and 0 < read < words * FEWEST_TOKENS_PER_WORD
    return far_too_few or (read < estimate_tokens(text) and (read in USUAL_CONTEXTS or read + 1 in USUAL_CONTEXTS))


def rejection(status: int, error: object) -> Reply | None:
    """The empty reply that an error amounts to, if it blames the prompt's length or content."""
    if status == 413 or _TOO_LARGE.search(str(error)) or (status == 400 and "too long" in str(error).lower()):
        return Reply("", TOO_LONG)
    return Reply("", REFUSED) if _FILTERED.search(str(error)) else None


def passes(status: int, error: object) -> bool:
    """Whether the same request may succeed later."""
    busy = status in (408, 409, 429) or (status >= 500 and status != 501)
    return busy and not QUOTA.search(str(error)) and not rejection(status, error)
