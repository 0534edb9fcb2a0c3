"""Where an article appeared: its outlet and its address, under the names that exports give them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from cdecr_hf.documents.columns import fallback_columns


def outlet_and_address(record: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """A record's source and url. Without a source, the address's host serves."""
    url = next(filter(None, (_name(record[name]) for name in fallback_columns("url", tuple(record)))), None)
    source = next(filter(None, (_name(record[name]) for name in fallback_columns("source", tuple(record)))), None)
    return source or _host(url), url


def _name(value: Any) -> str | None:
    if isinstance(value, Mapping):  # NewsAPI has {"id", "name"}, and feeds have {"href", "title"}.
        value = value.get("name") or value.get("title")
    return value.strip() or None if isinstance(value, str) else None


def _host(url: str | None) -> str | None:
    with suppress(ValueError):
        if url and (host := urlsplit(url).hostname):
            return host.removeprefix("www.")
    return None
