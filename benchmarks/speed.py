"""Every timing in docs/speed.md. Run it from the checkout, with nothing else running:

python -m benchmarks.speed [--data DIR] [CHECK...]
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import run_checks

HOMES = {
    "features": "features",
    "embeddings": "rivals",
    "paper": "rivals",
    "accurate": "rivals",
    "articles": "scaling",
    "mentions": "scaling",
    "store": "scaling",
    "scoring": "scaling",
}


def check(name: str, data: Path) -> Iterator[str]:
    """Imported late, so that a check's memory holds only its own libraries."""
    return getattr(import_module(f"benchmarks.{HOMES[name]}"), name)(data)


if __name__ == "__main__":
    run_checks(__doc__, {name: partial(check, name) for name in HOMES})
