"""Which LLM is asked, and within which limits."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from cdecr_hf.documents import InputError
from cdecr_hf.llm.server import Server


@dataclass
class LLM:
    """`model` on OpenAI or at `base_url`, with the options of docs/llm.md. `parameters` are added to each request."""

    model: str
    base_url: str | None = None
    _: KW_ONLY
    api_key: str | None = field(default=None, repr=False)
    cache_dir: str | Path | None = None
    batch: bool = False
    concurrency: int = 8
    max_tokens: int | None = None
    max_requests: int | None = None
    attempts: int = 3
    timeout: float = 600
    http_client: Any = None
    parameters: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise InputError("the LLM's name is empty")
        for name in ("concurrency", "max_tokens", "attempts", "timeout"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1e9:
                raise InputError(f"{name} must be above 0 and below a billion, not {value}")
        if self.max_requests is not None and self.max_requests < 0:
            raise InputError(f"max_requests must be 0 or more, not {self.max_requests}")
        self.server = Server(self.base_url, self.api_key, self.timeout, self.http_client)
