"""Chat requests: what is retried, what is given up, and what stops the run."""

import json
import logging
import random
import re
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

from cdecr_hf.documents import InputError
from cdecr_hf.llm.cache import digest
from cdecr_hf.llm.settings import LLM
from cdecr_hf.llm.usage import Usage

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

RETRIES = 8
FIRST_WAIT = 0.5
LONGEST_WAIT = 600
# So many requests in a row that fail through all their retries mean a dead server, not an awkward article.
GIVEN_UP_IN_A_ROW = 3

_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|billing_not_active")
_TOO_LONG = re.compile(r"context.(length|size|window)|too long|string_above_max_length", re.IGNORECASE)
_REFUSED = re.compile(r"content_filter|content_policy|invalid_prompt")

Messages = list[dict[str, str]]


class LLMError(InputError):
    """The server cannot be used as things stand: the key, the model, the quota or the address."""


class Unanswered(Exception):
    """This request got no reply, though others may."""


class NotSent(Exception):
    """The run has reached its limit of requests, or is stopping."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model wrote. `fault` says why it did not finish, if it did not."""

    text: str
    fault: str | None = None


class Client:
    """One run's requests to one model. Any number of threads may use it."""

    def __init__(self, llm: LLM) -> None:
        self.llm, self.usage, self.stopping = llm, Usage(), Event()
        limit = {} if llm.max_tokens is None else {"max_completion_tokens": llm.max_tokens}
        self.parameters = self._wanted = {"temperature": 0} | limit | llm.parameters
        self._lock = Lock()
        self._reached, self._given_up = False, 0

    @cached_property
    def api(self) -> "openai.OpenAI":
        return self.llm.connect()

    def key(self, prompt: object) -> str:
        """Where the answer to `prompt` is kept in the cache."""
        return digest(self.llm.url, self.llm.model, self._wanted, prompt)

    def body(self, messages: Messages) -> dict[str, Any]:
        return {"model": self.llm.model, "messages": messages} | self.parameters

    def count_request(self) -> None:
        with self._lock:
            if self.stopping.is_set() or self.usage.requests == self.llm.max_requests:
                raise NotSent
            self.usage.requests += 1

    def complete(self, messages: Messages) -> Reply:
        def send() -> Any:
            self.count_request()
            return self.api.post("/chat/completions", body=body, cast_to=object)

        import openai

        while True:
            body = self.body(messages)
            try:
                return self.read(self.retrying(send))
            except openai.APIStatusError as error:
                if reply := self.rejected(error.status_code, error.body, body):
                    return reply
            except json.JSONDecodeError as error:
                return self.read(error.doc)

    def retrying(self, call: Callable[[], Any]) -> Any:
        """Make a call, again after faults that pass. An error status that will not pass is the caller's to judge."""
        import httpx2
        import openai

        for tried in range(RETRIES + 1):
            wait, last = FIRST_WAIT * 2**tried * random.uniform(0.75, 1.25), tried == RETRIES
            try:
                result = call()
                self._reached, self._given_up = True, 0
                return result
            except openai.APIStatusError as error:
                self._reached = True
                if not passes(error.status_code, error.body):
                    raise
                cause = f"status {error.status_code}: {self._said(error.body)}"
                wait = _retry_after(error.response.headers, wait)
                if wait > LONGEST_WAIT or (last and error.status_code == 429):
                    raise LLMError(f"{self.llm.url} takes no more requests for now ({cause})") from None
            except openai.APIConnectionError as error:
                cause = self.llm.quote(error.__cause__ or error)
                absent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
                if absent and (last or not self._reached):
                    raise LLMError(f"cannot reach {self.llm.url} ({cause}); is the server running?") from None
            if not last:
                log.log(logging.INFO if wait > 10 else logging.DEBUG, "Retrying in %.0f s after %s", wait, cause)
                if self.stopping.wait(wait):
                    raise NotSent
        self._given_up += 1
        if self._given_up >= GIVEN_UP_IN_A_ROW:
            raise LLMError(f"{self.llm.url} keeps failing ({cause})")
        raise Unanswered(f"no reply from the server ({cause})")

    def read(self, completion: Any) -> Reply:
        """The reply in a chat completion. Its tokens are counted."""
        try:
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            text, ending = choice["message"].get("content") or "", choice.get("finish_reason")
            if isinstance(text, list):
                text = "".join(part.get("text") or "" for part in text)
            with self._lock:
                self.usage.input_tokens += usage.get("prompt_tokens") or 0
                self.usage.cached_tokens += (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
                self.usage.output_tokens += usage.get("completion_tokens") or 0
            text = text.encode(errors="replace").decode()  # JSON can hold half of an emoji; UTF-8 output cannot.
        except (LookupError, TypeError, AttributeError):
            raise LLMError(f"{self.llm.url} did not send a chat completion: {self._said(completion)}") from None
        if ending == "content_filter" or choice["message"].get("refusal"):
            return Reply(text, "refused")
        return Reply(text, "cut off" if ending == "length" else None)

    def rejected(self, status: int, error: object, sent: Collection[str]) -> Reply | None:
        """What an error status means: an empty reply, None to send the request again, or `LLMError`."""
        if status in (400, 413, 422):
            if status == 413 or _TOO_LONG.search(str(error)):
                return Reply("", "too long for the model")
            if _REFUSED.search(str(error)):
                return Reply("", "refused")
            for name in ("temperature", "max_completion_tokens"):
                if name in sent and name in str(error):
                    self._stop_sending(name)
                    return None
        raise self.explain(status, error) from None  # The original may quote the key.

    def explain(self, status: int, error: object) -> LLMError:
        if status == 402 or _QUOTA.search(str(error)):
            cause = "says that the quota is used up"
        elif status == 401:
            cause = "refused the key" if self.llm.key else "wants a key; give one with --api-key-env"
        elif status == 404:
            cause = f"does not know the model {self.llm.model!r} or the route; a base URL usually ends in /v1"
        else:
            cause = "refused the request"
        return LLMError(f"{self.llm.url} {cause} (status {status}: {self._said(error)})")

    def _stop_sending(self, name: str) -> None:
        """Reasoning models refuse a temperature, and older servers know the token limit as `max_tokens`."""
        with self._lock:
            parameters = dict(self.parameters)
            value = parameters.pop(name, None)
            if name == "max_completion_tokens" and value:
                parameters["max_tokens"] = value
            self.parameters = parameters

    def _said(self, body: object) -> str:
        return self.llm.quote(body.get("message") or body.get("detail") or body if isinstance(body, dict) else body)


def passes(status: int, error: object) -> bool:
    """Whether the same request may succeed later."""
    return (status in (408, 409, 429) or status >= 500) and status != 501 and not _QUOTA.search(str(error))


def _retry_after(headers: Mapping[str, str], default: float) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(mktime_tz(date) - time.time(), 0) if date else default
