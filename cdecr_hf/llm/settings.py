"""Which LLM is asked, with which key, and within which limits."""

import os
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import printable

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_TIMEOUT = 5
LONGEST_QUOTE = 300


@dataclass
class LLM:
    """`model` on OpenAI or at `base_url`, with the options of docs/llm.md. `parameters` are added to each request.

    `OPENAI_API_KEY` goes only to OpenAI, or to the `OPENAI_BASE_URL` set beside it.
    """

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
        usual = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self.url = usual if self.base_url is None else self.base_url.rstrip("/")
        if not _is_plain_url(self.url):
            raise InputError("the base URL must look like http://localhost:8000/v1, with no password or query in it")
        self._foreign = self.url not in (usual, OPENAI_URL)
        usual_key = None if self._foreign else os.environ.get("OPENAI_API_KEY")
        self.key = ((usual_key if self.api_key is None else self.api_key) or "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("the API key holds a line break or a character that is not ASCII; copy it again")

    def connect(self) -> "openai.OpenAI":
        """A client that never retries by itself."""
        import openai  # It takes a second, which help, dry runs and fully cached runs can do without.

        if self.url == OPENAI_URL and not self.key:
            raise InputError("OpenAI needs a key: set OPENAI_API_KEY, or give the base URL of another server")
        key = self.key or "none"
        headers: dict[str, Any] = {}
        if self._foreign:
            # The client would add these from the environment, where they were meant for another server.
            custom = [line.partition(":")[0].strip() for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines()]
            names = ["OpenAI-Organization", "OpenAI-Project", *custom]
            headers = {name: openai.Omit() for name in names if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key}"
        return openai.OpenAI(
            base_url=self.url,
            api_key=key,
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(self.timeout, connect=CONNECT_TIMEOUT),
            http_client=self.http_client,
        )

    def quote(self, message: object) -> str:
        """What the server said, fit for a terminal: short, on one line, and without the key, which some repeat."""
        text = str(message).replace(self.key, "[key]") if self.key else str(message)
        return printable(" ".join(text.split())[:LONGEST_QUOTE])


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        named = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return named and url.isprintable() and not (parts.username or parts.password or parts.query)
