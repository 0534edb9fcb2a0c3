"""The words that are common in English news. `python -m benchmarks.stories --count-words` writes the list."""

from collections.abc import Iterator
from pathlib import Path

WORD_LIST = Path(__file__).with_suffix(".txt")
# These have capitals, but are no more an article's own than "the" is.
COMMON_CAPITALS = "Mr Mrs Ms Dr St Jr Inc Corp Co Ltd Plc Reuters AP AFP Getty GMT ET EST EDT"


def common_stems() -> Iterator[tuple[str, float]]:
    """Each common stem, with the share of articles that have it. A line has a share, and then its stems."""
    for line in WORD_LIST.read_text("utf-8").splitlines():
        share, *stems = line.split()
        yield from ((stem, float(share)) for stem in stems)
