"""Every timing in docs/speed.md. Run it from the checkout, with nothing else running:

python -m benchmarks.speed [--data DIR] [--released DIR] [--scale SHARE] [CHECK...]

`--released` is the folder of an earlier checkout. `--scale 0.1` tries the larger inputs at a tenth of their size.
"""

import inspect
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import run_checks

HOMES = {
    "start_up": "commands",
    "copies": "commands",
    "embeddings": "rivals",
    "release": "commands",
    "features": "features",
    "research_features": "features",
    "paper": "rivals",
    "accurate": "rivals",
    "articles": "scaling",
    "mentions": "scaling",
    "store": "scaling",
    "scoring": "scaling",
    "hundred_thousand": "commands",
}


def check(name: str, data: Path, released: str, scale: str) -> Iterator[str]:
    """Imported late, so that a check's memory holds only its own libraries."""
    function = getattr(import_module(f"benchmarks.{HOMES[name]}"), name)
    options = {"released": Path(released) if released else None, "scale": float(scale)}
    return function(data, **{key: options[key] for key in options.keys() & inspect.signature(function).parameters})


if __name__ == "__main__":
    run_checks(__doc__, {name: partial(check, name) for name in HOMES}, ["hundred_thousand"], released="", scale="1")
