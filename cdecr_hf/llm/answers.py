"""What a run knows of its requests: the model's answers for good, and other failures until the run ends."""

from typing import Any

from cdecr_hf.llm.cache import Cache
from cdecr_hf.llm.jobs import Receipt
from cdecr_hf.llm.replies import CUT_OFF, REFUSED, TOO_LONG, Reply


class Answers:
    """Entries by cache key; a failure's has a "fault". `unanswered` says why a key is left for the next run."""

    def __init__(self, cache: Cache, max_tokens: int | None) -> None:
        self._cache, self._max_tokens = cache, max_tokens
        self._this_run: dict[str, Any] = {}
        self.unanswered: dict[str, str] = {}

    def get(self, key: str) -> Any:
        if key in self._this_run:
            return self._this_run[key]
        entry = self._cache.get(key)
        # A cache may hold these failures, though a server with a larger context would answer.
        return None if entry and entry.get("fault") == TOO_LONG else entry

    def keep(self, entries: dict[str, Any], reply: Reply) -> None:
        """Keep the entries that were made of `reply`."""
        lasting = {key: entry for key, entry in entries.items() if not entry.get("fault") or self._is_the_models(reply)}
        self._cache.update(lasting)
        for key, entry in entries.items():
            if key in lasting:
                self._this_run.pop(key, None)
            else:
                self._this_run[key] = entry

    def leave(self, receipt: Receipt, cause: str) -> None:
        self.unanswered.update(dict.fromkeys(receipt["keys"], cause))

    def _is_the_models(self, reply: Reply) -> bool:
        """Whether a repaired server would reply the same. `max_tokens` is part of a key; a server's limit is not."""
        if reply.fault == CUT_OFF:
            return bool(self._max_tokens and reply.text.strip())
        return reply.fault in (None, REFUSED)
