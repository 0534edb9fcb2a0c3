"""The names of the dataset's configs and splits."""

from typing import NamedTuple

DEFAULT_FOLDER = "cdecr"
SPLITS = ("train", "validation", "test")
CORPORA = ("ecb_plus", "gvc", "fcc")
SUMMARY_KINDS = ("summarized", "elaborated", "paraphrased")


class Config(NamedTuple):
    corpus: str
    summary_kind: str | None


CONFIGS: dict[str, Config] = {
    f"{corpus}_{kind}" if kind else corpus: Config(corpus, kind)
    for corpus in CORPORA
    for kind in (None, *SUMMARY_KINDS)
}
