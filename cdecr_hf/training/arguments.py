"""What to train, and on what. How to train it is in the recipe and in `TrainingArguments`."""

# ruff: noqa: RUF009 (the calls in `RunArguments` make dataclass fields)

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import torch
from transformers import HfArgumentParser, TrainingArguments

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import printable

DEFAULTS: dict[str, Any] = {
    "eval_strategy": "epoch",
    "save_total_limit": 1,
    "logging_steps": 50,
    "metric_for_best_model": "score",
    "restore_callback_states_from_checkpoint": True,
    "remove_unused_columns": False,
    "dataloader_pin_memory": False,
    "ddp_find_unused_parameters": False,
}
# Flags that suit a backbone would wreck the linker, which is tiny and takes large steps.
BACKBONE_ONLY = ("learning_rate", "per_device_train_batch_size", "gradient_accumulation_steps")
# `Trainer` would ignore these, or fail on them midway.
UNUSABLE = {
    "auto_find_batch_size": "the recipe fixes the batch; --per_device_train_batch_size splits it to save memory",
    "deepspeed": "every process needs the whole model to mine and to validate",
    "fsdp": "every process needs the whole model to mine and to validate",
    "label_smoothing_factor": "each stage has its own loss",
    "neftune_noise_alpha": "it is meant for language models",
    "train_sampling_strategy": "each stage orders its own examples",
}


def _option(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


def _many(meaning: str) -> Any:
    return field(default_factory=list, metadata={"help": meaning, "action": "extend"})


@dataclass
class RunArguments:
    recipe: str = _option("fast, accurate, paper, or a YAML file (default: accurate if it is the start, else fast)", "")
    set: list[str] = _many("changes to the recipe, such as stages.encoder.batch_size=32")
    stages: list[str] = _many("run only these stages of the recipe; the other parts come from --start_from")
    dataset: list[str] = _many("configs of the dataset, such as fcc_summarized (default: ecb_plus_summarized)")
    dataset_dir: str = _option("where the dataset is, or is built", "cdecr")
    source: list[str] = _many("local copies of the corpora, for building the dataset")
    train_file: list[str] = _many("labelled documents; cluster labels hold within one file")
    validation_file: list[str] = _many("labelled documents that choose the epoch and the threshold")
    test_file: list[str] = _many("labelled documents for --evaluate")
    backbone: str | None = _option("another encoder than the recipe's, or a local copy of an adapter's")
    start_from: str | None = _option("a checkpoint to go on from, such as fast")
    adapter_dir: str | None = _option("also save the result here as a small adapter on its backbone")
    evaluate: str | None = _option("train nothing: print this checkpoint's scores on one split")
    split: str = _option("the split that --evaluate scores (default: test with --test_file, else validation)", "")

    def __post_init__(self) -> None:
        self.recipe = self.recipe or ("accurate" if self.start_from == "accurate" else "fast")
        self.split = self.split or ("test" if self.test_file else "validation")


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, without the usage, which runs to a hundred."""
        unknown = re.match(r"unrecognized arguments: (-[\w-]+)", message)
        similar = unknown and get_close_matches(unknown[1], self._option_string_actions, n=1)
        advice = f"did you mean {similar[0]}?" if similar else "see --help"
        print(f"{self.prog}: {printable(message)}; {advice}", file=sys.stderr)
        raise SystemExit(2)


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[RunArguments, dict[str, Any]]:
    """The run, and those `TrainingArguments` that were given: only they take the place of the recipe's."""
    parser = _Parser((RunArguments, TrainingArguments), description="Train a cdecr-hf checkpoint.")
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        action.help = action.help and action.help.replace("%(default)s", "")
    given = vars(parser.parse_args(argv))
    return RunArguments(**{f.name: given.pop(f.name) for f in fields(RunArguments) if f.name in given}), given


def training_arguments(settings: Mapping[str, Any]) -> TrainingArguments:
    """`TrainingArguments`, which also join the other processes of a launch."""
    for name, reason in UNUSABLE.items():
        if settings.get(name):
            raise InputError(f"--{name} cannot be used: {reason}")
    try:
        return TrainingArguments(**{"use_cpu": not torch.accelerator.is_available(), **settings})
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from error


def stage_arguments(name: str, settings: Mapping[str, Any], batch: int, folder: Path) -> TrainingArguments:
    """A stage's arguments, with its `batch` divided among the processes."""
    # Only the finished checkpoint is pushed, and `Trainer` writes its arguments, with any token, to disk.
    own = {k: v for k, v in settings.items() if "hub" not in k and k != "load_best_model_at_end"}
    implied = {f"{act}_strategy": "steps" for act in ("eval", "save") if f"{act}_steps" in own}
    own = DEFAULTS | implied | own | {"output_dir": str(folder)}
    own.setdefault("save_strategy", "steps" if own["eval_strategy"] == "steps" else "epoch")
    try:
        args = training_arguments(own)
    except InputError as error:
        raise InputError(f"stage {name}: {error}") from error
    # Set afterwards, because `StageTrainer` saves at every evaluation and so needs no matching strategies.
    can_keep_best = "no" not in (args.eval_strategy, args.save_strategy)
    args.load_best_model_at_end = can_keep_best and settings.get("load_best_model_at_end", True)
    # One GPU a process: a stage makes its own batches, which `DataParallel` cannot split.
    args._n_gpu = min(args.n_gpu, 1)
    size = own.get("per_device_train_batch_size")
    steps = own.get("gradient_accumulation_steps") or (max(1, batch // (size * args.world_size)) if size else 1)
    size = size or batch // (steps * args.world_size)
    if size * steps * args.world_size != batch or size < 1:
        raise InputError(
            f"stage {name} has a batch of {batch}, which is not {args.world_size} processes × {size} "
            f"examples × {steps} accumulated steps; to change the batch, give --set stages.{name}.batch_size=N"
        )
    args.per_device_train_batch_size, args.gradient_accumulation_steps = size, steps
    return args
