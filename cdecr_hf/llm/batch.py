"""OpenAI's Batch API. The cache remembers every batch under way, so that a later run collects it."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cdecr_hf.llm.cache import Cache, digest
from cdecr_hf.llm.client import Client, LLMError, NotSent, Unanswered, passes
from cdecr_hf.llm.jobs import Job, Reader, Receipt, Request

log = logging.getLogger(__name__)

POLL_SECONDS = 30
# OpenAI takes up to 50,000 requests and 200 MB in a batch.
MAX_REQUESTS = 50_000
MAX_BYTES = 100_000_000
ENDPOINT = "/v1/chat/completions"


class Batches:
    """The batches of one server and model."""

    def __init__(self, client: Client, cache: Cache, read: Reader, name: str) -> None:
        self._client, self._llm, self._cache, self._read = client, client.llm, cache, read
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
            try:
                self._client.count_request()
            except NotSent:
                break
            if len(lines) == MAX_REQUESTS or size > MAX_BYTES:
                self._upload(lines, receipts)
                lines, receipts, size = [], [], 0
            body = self._client.body(request.messages)
            line = {"custom_id": str(len(lines)), "method": "POST", "url": ENDPOINT, "body": body}
            lines.append(json.dumps(line).encode() + b"\n")
            receipts.append(request.receipt)
            size += len(lines[-1])
        if lines:
            self._upload(lines, receipts)
        return bool(lines)

    def _upload(self, lines: list[bytes], receipts: list[Receipt]) -> None:
        file = self._call(lambda api: api.files.create(file=("requests.jsonl", b"".join(lines)), purpose="batch"))
        note = {"file": file.id, "created": file.created_at, "sent": list(self._client.parameters)}
        note["tickets"] = receipts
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

        note["id"] = self._call(find_or_create, key).id
        self._cache.update({key: note})

    def _collect(self, key: str, note: dict[str, Any]) -> None:
        if "id" not in note:
            self._start(key, note)
        name = self._llm.quote(note["id"])
        log.info("Waiting for batch %s (%d requests); if stopped, the same command resumes", name, len(note["tickets"]))
        while True:
            batch = self._call(lambda api: api.batches.retrieve(note["id"]), key)
            if batch.status in ("completed", "failed", "expired", "cancelled"):
                break
            time.sleep(POLL_SECONDS)

        parameters = self._client.parameters
        files = filter(None, (batch.output_file_id, batch.error_file_id))
        lines = [json.loads(line) for file in files for line in self._download(file, key) if line.strip()]
        entries: dict[str, Any] = {}
        fatal = None
        for line in lines:
            try:
                entries |= self._entries(line, note)
            except LLMError as error:
                fatal = error
        self._cache.update(entries | {key: None})
        if fatal:
            raise fatal
        progressed = entries or self._client.parameters != parameters or list(parameters) != note["sent"]
        if batch.status in ("failed", "cancelled") or not progressed:
            causes = "; ".join(str(error.message) for error in (batch.errors and batch.errors.data) or [])
            said = self._llm.quote(causes or "not every request was answered")
            raise LLMError(f"batch {name} ended as {batch.status} ({said}); the same command sends what is missing")

    def _entries(self, line: dict[str, Any], note: dict[str, Any]) -> dict[str, Any]:
        """What to store of one result: nothing, if its request should go into the next round."""
        response = line.get("response") or {"status_code": 408}
        status, body = response["status_code"], response.get("body") or {}
        if passes(status, body):
            return {}
        if status == 200:
            reply = self._client.read(body)
        elif rejection := self._client.rejected(status, body.get("error", body), note["sent"]):
            reply = rejection
        else:
            return {}
        return self._read(note["tickets"][int(line["custom_id"])], reply)

    def _download(self, file: str, key: str) -> list[bytes]:
        return self._call(lambda api: api.files.content(file), key).content.splitlines()

    def _call(self, call: Callable[[Any], Any], key: str | None = None) -> Any:
        """Call the API. If the server rejects or does not know the batch noted under `key`, the note is dropped."""
        import openai

        try:
            return self._client.retrying(lambda: call(self._client.api))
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
