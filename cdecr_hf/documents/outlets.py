"""Where an article appeared: its outlet and its address, under the names that exports give them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from cdecr_hf.documents.columns import fallback_columns


def outlet_and_address(record: Mapping[str, Any]) -> tuple[str | None, str | None]:
    """A record's source and url. Without a source, the address's host serves."""
    url = _first("url", record)
    return _first("source", record) or _host(url), url


def _first(field: str, record: Mapping[str, Any]) -> str | None:
    for name in fallback_columns(field, tuple(record)):
        value = record[name]
        if isinstance(value, dict):  # NewsAPI has {"id", "name"}, and feeds have {"href", "title"}.
            value = value.get("name") or value.get("title")
        if isinstance(value, str) and value.strip():
            return value.strip()
    return None


def _host(url: str | None) -> str | None:
    with suppress(ValueError):
        if url and (host := urlsplit(url).hostname):
            return host.removeprefix("www.")
    return None
