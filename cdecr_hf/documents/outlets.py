"""Where an article appeared: its outlet and its address, under the names that exports give them."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from cdecr_hf.documents.columns import plain_name

# In order of preference, since exports often have several. They are written as `plain_name` gives them.
_NAMES = {
    "source": "source outlet sourcename publisher publication newspaper medianame sitename sourcedomain domain site",
    "url": "url link articleurl weburl canonicalurl permalink sourceurl href",
}


def outlet_and_address(record: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """A record's source and url. Without a source, the address's host serves."""
    url = next(filter(None, (_name(record[name]) for name in outlet_columns("url", tuple(record)))), None)
    source = next(filter(None, (_name(record[name]) for name in outlet_columns("source", tuple(record)))), None)
    return source or _host(url), url


@lru_cache(maxsize=256)
def outlet_columns(field: str, names: tuple[str, ...]) -> list[str]:
    """Those of the names that may hold "source" or "url", the likeliest first."""
    found = [name for wanted in _NAMES[field].split() for name in names if plain_name(name) == wanted]
    return sorted(found, key=lambda name: name != field)


def _name(value: Any) -> str | None:
    if isinstance(value, Mapping):  # NewsAPI has {"id", "name"}, and feeds have {"href", "title"}.
        value = value.get("name") or value.get("title")
    return value if isinstance(value, str) and value.strip() else None


def _host(url: str | None) -> str | None:
    with suppress(ValueError):
        if url and (host := urlsplit(url.strip()).hostname):
            return host.removeprefix("www.")
    return None
