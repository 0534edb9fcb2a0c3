"""The networks and their inputs. The networks load on first use, so that lexical evidence needs no torch."""

from importlib import import_module
from typing import Any

__all__ = ["CdecrConfig", "CdecrModel", "CrossEncoder", "CrossEncoderConfig", "FusedEncoder", "FusedEncoderConfig"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.modeling"), name)
