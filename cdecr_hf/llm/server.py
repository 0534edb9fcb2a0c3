"""Which server is asked, and which key it may be shown."""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import printable

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_TIMEOUT = 5
LONGEST_QUOTE = 300


class Server:
    """An OpenAI-compatible server. `OPENAI_API_KEY` goes only to OpenAI, or to the `OPENAI_BASE_URL` set beside it."""

    def __init__(self, base_url: str | None, api_key: str | None, timeout: float, http_client: Any) -> None:
        usual = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/")
        self.url = usual if base_url is None else base_url.rstrip("/")
        if not _is_plain_url(self.url):
            raise InputError("the base URL must look like http://localhost:8000/v1, with no password or query in it")
        self._foreign = self.url not in (usual, OPENAI_URL)
        if api_key is None and not self._foreign:
            api_key = os.environ.get("OPENAI_API_KEY")
        self.key = (api_key or "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("the API key holds a line break or a character that is not ASCII; copy it again")
        self._timeout, self._http_client = timeout, http_client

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
            timeout=openai.Timeout(self._timeout, connect=CONNECT_TIMEOUT),
            http_client=self._http_client,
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
