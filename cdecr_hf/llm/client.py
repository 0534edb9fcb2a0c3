"""Chat requests: what is retried, what is given up, and what stops the run."""

import json
import logging
import random
import re
import time
from collections.abc import Callable, Collection, Mapping
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from threading import Event, Lock
from typing import TYPE_CHECKING, Any

from cdecr_hf.documents import InputError
from cdecr_hf.llm.cache import Cache, digest
from cdecr_hf.llm.replies import QUOTA, Malformed, Messages, Reply, passes, read_completion, rejection
from cdecr_hf.llm.settings import LLM, OPENAI_URL
from cdecr_hf.llm.usage import Usage

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

RETRIES = 8
FIRST_WAIT = 0.5
LONGEST_WAIT = 600
# After so many requests in a row have been given up, a trivial one tells a broken server from awkward articles.
GIVEN_UP_IN_A_ROW = 3
PROBE = [{"role": "user", "content": "Reply with the word OK."}]
FEW_RETRIES = 3

# The statuses that a request's content can cause.
_BAD_REQUEST = (400, 403, 422)
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a( valid)?) model", re.IGNORECASE)
_UNSUPPORTED = re.compile(r"support|unknown|unrecogni|deprecated|not (permitted|allowed)|only", re.IGNORECASE)


class LLMError(InputError):
    """The server cannot be used as things stand: the key, the model, the quota or the address."""


class Unanswered(Exception):
    """This request got no reply, though others may."""


class NotSent(Exception):
    """The run has reached its limit of requests, or is stopping."""


class Client:
    """One run's requests to one model. Any number of threads may use it."""

    def __init__(self, llm: LLM, cache: Cache) -> None:
        self.llm, self.usage, self.stopping, self._cache = llm, Usage(), Event(), cache
        self._refused_key = f"refused {digest(llm.url, llm.model)}"
        self._refused = set(cache.get(self._refused_key) or (["max_tokens"] if llm.url == OPENAI_URL else []))
        self._lock = Lock()
        self._reached, self._given_up = False, 0

    @cached_property
    def api(self) -> "openai.OpenAI":
        return self.llm.connect()

    def key(self, prompt: object) -> str:
        """Where the answer to `prompt` is kept in the cache."""
        return digest(self.llm.url, self.llm.model, self._wanted("max_completion_tokens"), prompt)

    @property
    def parameters(self) -> dict[str, Any]:
        """Reasoning models refuse `temperature` and `max_tokens`; local servers ignore the latter's newer name."""
        wanted = self._wanted("max_completion_tokens" if "max_tokens" in self._refused else "max_tokens")
        return {name: value for name, value in wanted.items() if name not in self._refused}

    def _wanted(self, limit: str) -> dict[str, Any]:
        return {"temperature": 0} | ({limit: self.llm.max_tokens} if self.llm.max_tokens else {}) | self.llm.parameters

    def body(self, messages: Messages) -> dict[str, Any]:
        return {"model": self.llm.model, "messages": messages} | self.parameters

    def count_request(self) -> None:
        with self._lock:
            if self.stopping.is_set() or self.usage.requests == self.llm.max_requests:
                raise NotSent
            self.usage.requests += 1

    def complete(self, messages: Messages) -> Reply:
        try:
            reply = self._complete(messages, RETRIES)
        except Unanswered:
            self._given_up += 1
            if self._given_up >= GIVEN_UP_IN_A_ROW:
                self._probe()
            raise
        self._given_up = 0
        return reply

    def _probe(self) -> None:
        self._given_up = 0
        try:
            self._complete(PROBE, FEW_RETRIES)
        except Unanswered as error:
            raise LLMError(f"{self.llm.url} keeps failing: {error}") from None

    def _complete(self, messages: Messages, retries: int) -> Reply:
        import openai

        def send() -> Reply:
            self.count_request()
            content = self.api.post("/chat/completions", body=body, cast_to=bytes)
            try:
                return self.read(json.loads(content), messages)
            except (ValueError, RecursionError):
                raise Malformed(content.decode(errors="replace")) from None

        while True:
            body = self.body(messages)
            try:
                return self.retrying(send, retries)
            except openai.APIStatusError as error:
                if reply := self.rejected(error.status_code, error.body, body):
                    return reply

    def retrying(self, call: Callable[[], Any], retries: int = RETRIES) -> Any:
        """Make a call, again after faults that pass. An error status that will not pass is the caller's to judge."""
        import httpx2
        import openai

        for tried in range(retries + 1):
            wait, last = FIRST_WAIT * 2**tried * random.uniform(0.75, 1.25), tried == retries
            try:
                result = call()
                self._reached = True
                return result
            except openai.APIStatusError as error:
                self._reached = True
                if not passes(error.status_code, error.body):
                    raise
                cause = f"status {error.status_code}: {self._said(error.body)}"
                wait = _retry_after(error.response.headers, wait)
                if wait > LONGEST_WAIT or (last and error.status_code == 429):
                    raise LLMError(f"{self.llm.url} takes no more requests for now ({cause})") from None
            except Malformed as error:
                self._reached, cause = True, f"not an answer of the API: {self._said(error.args[0])}"
            except openai.APIConnectionError as error:
                cause = self.llm.quote(error.__cause__ or error)
                absent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
                if absent and (last or not self._reached):
                    raise LLMError(f"cannot reach {self.llm.url} ({cause}); is the server running?") from None
            if not last:
                log.log(logging.INFO if wait > 10 else logging.DEBUG, "Retrying in %.0f s after %s", wait, cause)
                if self.stopping.wait(wait):
                    raise NotSent
        raise Unanswered(f"no reply from the server ({cause})")

    def read(self, completion: Any, sent: Messages) -> Reply:
        """The reply in a chat completion. Its tokens are counted."""
        reply, usage = read_completion(completion, sent)
        with self._lock:
            self.usage.input_tokens += usage.input_tokens
            self.usage.cached_tokens += usage.cached_tokens
            self.usage.output_tokens += usage.output_tokens
        return reply

    def rejected(self, status: int, error: object, sent: Collection[str]) -> Reply | None:
        """What an error status means: an empty reply, None to send the request again, `Unanswered` or `LLMError`."""
        if reply := rejection(status, error):
            return reply
        # `from None`, because the original error may quote the key.
        if status not in _BAD_REQUEST or QUOTA.search(str(error)) or _NO_MODEL.search(str(error)):
            raise self.explain(status, error) from None
        for name in ("temperature", "max_tokens"):
            if name in sent and name in str(error) and _UNSUPPORTED.search(str(error)):
                with self._lock:
                    self._refused = self._refused | {name}
                    self._cache.update({self._refused_key: sorted(self._refused)})
                return None
        raise Unanswered(f"rejected by the server (status {status}: {self._said(error)})") from None

    def explain(self, status: int, error: object) -> LLMError:
        if status == 402 or QUOTA.search(str(error)):
            cause = "says that the quota is used up"
        elif status == 401:
            cause = "refused the key" if self.llm.key else "wants a key; give one with --api-key-env"
        elif status == 404:
            cause = f"does not know the model {self.llm.model!r} or the route; a base URL usually ends in /v1"
        else:
            cause = "refused the request"
        return LLMError(f"{self.llm.url} {cause} (status {status}: {self._said(error)})")

    def _said(self, body: object) -> str:
        return self.llm.quote(body.get("message") or body.get("detail") or body if isinstance(body, dict) else body)


def _retry_after(headers: Mapping[str, str], default: float) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(mktime_tz(date) - time.time(), 0) if date else default
