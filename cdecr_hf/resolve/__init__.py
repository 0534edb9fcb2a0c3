"""From documents to events. `Resolver` loads on first use, so that listing events needs no torch."""

from typing import Any

__all__ = ["Resolver"]


def __getattr__(name: str) -> Any:
    if name != "Resolver":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # The pipeline's module registers the task with transformers.
    from cdecr_hf.resolve.pipeline import Resolver

    return Resolver
