"""What to train, and on what. How to train it is in the recipe and in `TrainingArguments`."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from transformers import HfArgumentParser, TrainingArguments


def _option(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


def _many(meaning: str) -> Any:
    return field(default_factory=list, metadata={"help": meaning})


@dataclass
class RunArguments:
    recipe: str = _option("fast, accurate, paper, or a YAML file", "fast")
    set: list[str] = _many("changes to the recipe, such as stages.encoder.batch_size=32")
    stages: list[str] = _many("run only these stages of the recipe; the other parts come from --start_from")
    dataset: list[str] = _many("configs of the dataset, such as fcc_summarized (default: ecb_plus_summarized)")
    dataset_dir: str = _option("where the dataset is, or is built", "cdecr")
    source: list[str] = _many("local copies of the corpora, for building the dataset")
    train_file: list[str] = _many("labelled documents; cluster labels hold within one file")
    validation_file: list[str] = _many("labelled documents that choose the epoch and the threshold")
    backbone: str | None = _option("another encoder than the recipe's")
    start_from: str | None = _option("a checkpoint to go on from, such as fast")
    adapter_dir: str | None = _option("also save the result here as a small adapter on its backbone")


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[RunArguments, dict[str, Any]]:
    """The run, and those `TrainingArguments` that were given: only they take the place of the recipe's."""
    parser = HfArgumentParser((RunArguments, TrainingArguments), description="Train a cdecr-hf checkpoint.")
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        action.help = action.help and action.help.replace("%(default)s", "")
    given = vars(parser.parse_args(argv))
    return RunArguments(**{f.name: given.pop(f.name) for f in fields(RunArguments) if f.name in given}), given
