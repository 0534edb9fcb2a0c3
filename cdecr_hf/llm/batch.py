"""OpenAI's Batch API. The cache remembers every batch under way, so that a later run collects it."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from cdecr_hf.llm.answers import Answers
from cdecr_hf.llm.cache import Cache, digest
from cdecr_hf.llm.client import FEW_RETRIES, Client, LLMError, NotSent, Unanswered
from cdecr_hf.llm.jobs import Job, Reader, Receipt, Request
from cdecr_hf.llm.replies import Malformed, passes

log = logging.getLogger(__name__)

POLL_SECONDS = 30
# OpenAI takes up to 50,000 requests and 200 MB in a batch.
MAX_REQUESTS = 50_000
MAX_BYTES = 100_000_000
ENDPOINT = "/v1/chat/completions"
# Low, so that a batch that is sized by an account's limit of enqueued tokens stays within it.
BYTES_PER_TOKEN = 3
_TOKEN_LIMIT = re.compile(r"Limit: (\d[\d,]*)")


class Batches:
    """The batches of one server and model."""

    def __init__(self, client: Client, cache: Cache, answers: Answers, read: Reader, name: str) -> None:
        self._client, self._llm, self._cache, self._answers, self._read = client, client.llm, cache, answers, read
        # Once the account's queue has overflowed, batches are smaller and go one at a time.
        self._max_bytes, self._in_turn = MAX_BYTES, False
        self._uploaded: set[str] = set()
        self._prefix = f"{name} {digest(client.llm.url, client.llm.model)} "

    def keys_under_way(self) -> set[str]:
        notes = self._cache.under(self._prefix).values()
        return {key for note in notes for receipt in note["tickets"] for key in receipt["keys"]}

    def run(self, jobs: Iterable[Job]) -> Iterable[Job]:
        """Collect what is under way, then send round after round. Gives the jobs that the limit of requests left."""
        unfinished = dict.fromkeys(jobs)

        def open_requests() -> Iterator[Request]:
            for job in list(unfinished):
                if not (requests := job()):
                    del unfinished[job]
                yield from requests

        while True:
            for key, note in self._cache.under(self._prefix).items():
                self._collect(key, note)
            if not self._submit(open_requests()):
                return unfinished

    def _submit(self, requests: Iterable[Request]) -> bool:
        lines: list[bytes] = []
        receipts: list[Receipt] = []
        size = 0
        for request in requests:
            line = _line(len(lines), body := self._client.body(request.messages))
            if lines and (len(lines) == MAX_REQUESTS or size + len(line) > self._max_bytes):
                if self._in_turn:
                    break
                self._upload(lines, receipts)
                lines, receipts, size, line = [], [], 0, _line(0, body)
            try:
                self._client.count_request()
            except NotSent:
                break
            lines.append(line)
            receipts.append(request.receipt)
            size += len(line)
        if lines:
            self._upload(lines, receipts)
        return bool(self._cache.under(self._prefix))

    def _upload(self, lines: list[bytes], receipts: list[Receipt]) -> None:
        content = b"".join(lines)
        file = self._call(lambda api: _identified(api.files.create(file=("requests.jsonl", content), purpose="batch")))
        self._uploaded.add(file.id)
        note = {"file": file.id, "created": file.created_at, "sent": list(self._client.parameters)}
        note |= {"tickets": receipts, "bytes": len(content)}
        self._cache.update({self._prefix + file.id: note})
        self._start(self._prefix + file.id, note)

    def _start(self, key: str, note: dict[str, Any]) -> None:
        def find_or_create(api: Any) -> Any:
            # A run that was killed, or a call that timed out, may have created it without hearing back.
            for batch in api.batches.list(limit=100):
                if batch.input_file_id == note["file"]:
                    return batch
                if batch.created_at < note["created"]:
                    break
            return api.batches.create(input_file_id=note["file"], endpoint=ENDPOINT, completion_window="24h")

        note["id"] = self._call(lambda api: _identified(find_or_create(api)), key).id
        self._cache.update({key: note})

    def _collect(self, key: str, note: dict[str, Any]) -> None:
        if "collected" in note:
            self._clean_up(key, note["collected"])
            return
        if "id" not in note:
            self._start(key, note)
        name = self._llm.quote(note["id"])
        log.info("Waiting for batch %s (%d requests); if stopped, the same command resumes", name, len(note["tickets"]))
        while True:
            batch = self._call(lambda api: _identified(api.batches.retrieve(note["id"])), key)
            if batch.status in ("completed", "failed", "expired", "cancelled"):
                break
            time.sleep(POLL_SECONDS)

        files = [file for file in (batch.output_file_id, batch.error_file_id) if file]
        settled, fatal = 0, None
        for line in (line for file in files for line in self._download(file, key)):
            try:
                settled += self._settle(line, note)
            except LLMError as error:
                fatal = error
        self._clean_up(key, [note["file"], *files])
        if fatal:
            raise fatal
        errors = (batch.errors and batch.errors.data) or []
        said = self._llm.quote("; ".join(str(error.message) for error in errors) or "no cause given")
        if any(error.code == "token_limit_exceeded" for error in errors):
            self._shrink(note, said)
        elif batch.status in ("failed", "cancelled"):
            raise LLMError(f"batch {name} ended as {batch.status} ({said}); the same command sends what is missing")
        elif not settled and list(self._client.parameters) == note["sent"]:
            for receipt in note["tickets"]:
                self._answers.leave(receipt, f"not answered in a batch that ended as {batch.status}")

    def _settle(self, line: bytes, note: dict[str, Any]) -> bool:
        """Keep one result. False means that its request goes into the next round."""
        try:
            result = json.loads(line)
            receipt = note["tickets"][int(result["custom_id"])]
            status, body = result["response"]["status_code"], result["response"]["body"] or {}
        except (ValueError, LookupError, TypeError):
            return False
        if passes(status, body):
            return False
        try:
            if status == 200:
                reply = self._client.read(body, sent=[])
            elif rejection := self._client.rejected(status, body.get("error", body), note["sent"]):
                reply = rejection
            else:
                return False
            self._answers.keep(self._read(receipt, reply), reply)
        except Malformed:
            return False
        except Unanswered as cause:
            self._answers.leave(receipt, str(cause))
        return True

    def _shrink(self, note: dict[str, Any], said: str) -> None:
        """After a batch that overflowed the account's queue. None of its requests ran, so they do not count."""
        if note["file"] in self._uploaded:
            self._client.usage.requests -= len(note["tickets"])
        stated, size = _TOKEN_LIMIT.search(said), note.get("bytes", MAX_BYTES)
        fitting = int(stated[1].replace(",", "")) * BYTES_PER_TOKEN if stated else MAX_BYTES
        if len(note["tickets"]) > 1:
            self._max_bytes = min(self._max_bytes, fitting, size // 2)
            log.info("The batch exceeded the account's enqueued tokens; sending smaller batches in turn")
        elif size > fitting:
            self._answers.leave(note["tickets"][0], "too long for the account's limit of enqueued tokens")
        elif self._in_turn:
            raise LLMError(f"{self._llm.url} has no room for a batch of one request ({said})")
        self._in_turn = True

    def _clean_up(self, key: str, files: list[str]) -> None:
        """Delete a collected batch's files, which hold the articles, from the server."""
        import openai

        self._cache.update({key: {"tickets": [], "collected": files}})
        for file in files:
            try:
                with suppress(openai.NotFoundError):
                    self._client.retrying(partial(self._client.api.files.delete, file), FEW_RETRIES)
            except (openai.APIError, Unanswered, ValueError):
                log.warning("The file %s could not be deleted from %s", self._llm.quote(file), self._llm.url)
        self._cache.update({key: None})

    def _download(self, file: str, key: str) -> list[bytes]:
        return self._call(lambda api: api.files.content(file), key).content.splitlines()

    def _call(self, call: Callable[[Any], Any], key: str | None = None) -> Any:
        """Call the API. If the server rejects or does not know the batch noted under `key`, the note is dropped."""
        import openai

        def checked(api: Any) -> Any:
            try:
                return call(api)
            except (ValueError, AttributeError) as error:  # The client met a page or bad bytes in place of JSON.
                raise Malformed(error) from None

        try:
            return self._client.retrying(partial(checked, self._client.api))
        except Unanswered as error:
            raise LLMError(f"{self._llm.url}: {error}; the same command resumes") from None
        except openai.APIStatusError as error:
            if key and error.status_code in (400, 404):
                self._cache.update({key: None})
            if error.status_code not in (404, 405, 501):
                raise self._client.explain(error.status_code, error.body) from None
            if key is None:
                raise LLMError(f"{self._llm.url} has no Batch API; run without --batch") from None
            raise LLMError(f"{self._llm.url} does not know a batch; the next run asks afresh") from None


def _line(number: int, body: dict[str, Any]) -> bytes:
    return json.dumps({"custom_id": str(number), "method": "POST", "url": ENDPOINT, "body": body}).encode() + b"\n"


def _identified(made: Any) -> Any:
    if not getattr(made, "id", None):
        raise Malformed(made)
    return made
