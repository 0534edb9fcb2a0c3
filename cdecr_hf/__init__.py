"""Cross-document event coreference. Names load on first use, so that scoring needs no torch."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Document": "documents",
    "InputError": "documents",
    "Mention": "documents",
    "read_documents": "documents",
    "write_documents": "documents",
    "score_documents": "scoring",
    "Summarizer": "summarize",
    "Reviewer": "review",
    "Resolver": "resolve",
    "EventStore": "resolve.store",
    "write_report": "report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
