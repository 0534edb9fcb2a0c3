"""From documents to events. `Resolver` loads on first use, so that listing events needs no model."""

from contextlib import suppress
from importlib import import_module
from typing import Any

__all__ = ["Resolver"]


def __getattr__(name: str) -> Any:
    if name != "Resolver":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from wrapt import register_post_import_hook

    from cdecr_hf.resolve.resolver import Resolver

    # Importing transformers takes seconds, so our classes are registered with it only once the program has done so.
    register_post_import_hook(_register_models, "transformers")
    register_post_import_hook(lambda _: import_module(f"{__name__}.pipeline"), "transformers.pipelines")
    return Resolver


def _register_models(_: Any) -> None:
    # This fails if what imports transformers is one of the models' own modules, which is then only half there.
    with suppress(ImportError):
        import_module("cdecr_hf.models.modeling")
