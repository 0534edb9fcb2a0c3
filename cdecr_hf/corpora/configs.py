"""The names of the dataset's configs and splits."""

from pathlib import Path
from typing import NamedTuple

DEFAULT_FOLDER = "cdecr"
DATA = Path(__file__).parent / "data"
SPLITS = ("train", "validation", "test")
CORPORA = ("ecb_plus", "gvc", "fcc")
SUMMARY_KINDS = ("summarized", "elaborated", "paraphrased")


class Config(NamedTuple):
    corpus: str
    summary_kind: str | None


PAPER_CONFIGS: dict[str, Config] = {
    f"{corpus}_{kind}" if kind else corpus: Config(corpus, kind)
    for corpus in CORPORA
    for kind in (None, *SUMMARY_KINDS)
}
# The package holds the labels of these two, in `DATA`.
CONFIGS = PAPER_CONFIGS | {corpus: Config(corpus, None) for corpus in ("fiction", "newsroom")}
