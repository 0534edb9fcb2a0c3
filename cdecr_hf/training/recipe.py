"""A recipe: which model to build, and the stages that train it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from cdecr_hf.documents import InputError

RECIPES = Path(__file__).parent / "recipes"


class _Loader(yaml.SafeLoader):
    """Also reads 1e-5 as a number, as everyone but YAML 1.1 does."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789"))


@dataclass(frozen=True)
class StageRecipe:
    """One stage of training.

    Args:
        batch_size: Examples in a step over all processes, so that any number of them runs the same experiment.
        patience: Evaluations without a better score before the stage stops.
        lora_rank: Train a LoRA adapter of this rank instead of the whole backbone.
        learning_rate_scale: Multiples of the learning rate, by the start of a parameter's name.
        options: Settings of this kind of stage.
        arguments: `TrainingArguments`.
    """

    batch_size: int
    patience: int = 3
    lora_rank: int | None = None
    learning_rate_scale: dict[str, float] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """A whole training run.

    Args:
        backbone: The encoder to start from.
        backbone_settings: Changes to its configuration, such as dropout.
        model: Fields of `CdecrConfig`.
        stages: The stages by name, in the order that they run.
        thresholds: Clustering thresholds to choose from on validation; with none, the model's stays.
        ignore_labels: For each corpus, patterns of labels that are leftover bins and teach nothing.
        detokenize: The share of training documents that are rewritten without a tokeniser's spaces.
    """

    backbone: str
    model: dict[str, Any]
    stages: dict[str, StageRecipe]
    backbone_settings: dict[str, Any] = field(default_factory=dict)
    thresholds: list[float] = field(default_factory=list)
    ignore_labels: dict[str, list[str]] = field(default_factory=dict)
    detokenize: float = 0.0

    @classmethod
    def load(cls, name: str, changes: Sequence[str] = ()) -> "Recipe":
        """A recipe of the package by its name, or any other by its path; with `changes` such as "a.b=1"."""
        shipped = {path.stem: path for path in RECIPES.glob("*.yaml")}
        path = shipped.get(name, Path(name))
        if not path.is_file():
            raise InputError(f"there is no recipe {name!r}: give {', '.join(sorted(shipped))}, or a YAML file")
        try:
            settings = yaml.load(path.read_bytes(), _Loader)
            for change in changes:
                place, value = change.split("=", 1)
                *parents, last = place.split(".")
                reduce(lambda inner, key: inner.setdefault(key, {}), parents, settings)[last] = yaml.load(
                    value, _Loader
                )
            return cls(**settings | {"stages": {k: StageRecipe(**v) for k, v in settings["stages"].items()}})
        except (yaml.YAMLError, TypeError, KeyError, AttributeError, ValueError) as error:
            changed = f" with --set {' '.join(changes)}" if changes else ""
            raise InputError(f"{name}{changed} is not a recipe: {error}") from error

    def ignored(self, corpus: str) -> list[str]:
        """The label patterns for a config or file whose name starts with a corpus's."""
        return [
            pattern for name, patterns in self.ignore_labels.items() if corpus.startswith(name) for pattern in patterns
        ]
