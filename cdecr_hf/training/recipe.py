"""A recipe: which model to build, and the stages that train it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Any, cast, get_args, get_origin

import yaml
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from cdecr_hf.documents import InputError

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class StageRecipe:
    """One stage of training.

    Args:
        batch_size: Examples in a step over all processes, so that any number of them runs the same experiment.
        patience: Evaluations without a better score before the stage stops.
        lora_rank: Train a LoRA adapter of this rank instead of the whole backbone.
        lora_layers: Adapt only this many of the last layers, which spares the others their backward pass.
        learning_rate_scale: Multiples of the learning rate, by the start of a parameter's name.
        options: Settings of this kind of stage.
        arguments: `TrainingArguments`.
    """

    batch_size: int
    patience: int = 3
    lora_rank: int | None = None
    lora_layers: int | None = None
    learning_rate_scale: dict[str, float] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("batch_size", "patience", "lora_rank", "lora_layers"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")


@dataclass(frozen=True)
class CorpusRecipe:
    """How a training corpus counts.

    Args:
        passes: How often the encoder stage reads it in its first epoch and in its last; between them it varies evenly.
        bias: Added to a pair's logit before it meets this corpus's label. Below 0, the model learns to link more than
            the corpus does.
        within_topics: Whether links were sought only inside each `topic`, so that two events of different topics may
            be the same.
    """

    passes: list[float] = field(default_factory=lambda: [1.0, 1.0])
    bias: float = 0.0
    within_topics: bool = False

    def __post_init__(self) -> None:
        if len(self.passes) != 2 or min(self.passes) < 0 or not max(self.passes):
            raise ValueError(f"passes takes two numbers, of which one is above 0 and none below, not {self.passes}")


@dataclass(frozen=True)
class Recipe:
    """A whole training run.

    Args:
        backbone: The encoder to start from.
        backbone_settings: Changes to its configuration, such as dropout.
        model: Fields of `CdecrConfig`.
        stages: The stages by name, in the order that they run.
        thresholds: Clustering thresholds to choose from on validation; with none, the model's stays.
        ignore_labels: Patterns of labels that are leftover bins and teach nothing, by corpus, config or file name.
        detokenize: The share of training documents that are rewritten without a tokeniser's spaces.
        undated: The share of training documents that lose their date, so that a model does not lean on dates.
        look_alikes: The share of training documents of which a look-alike is made, with other names or years.
        corpora: Settings by corpus, config or file name, or for "look_alikes".
        teacher: A checkpoint whose scores, on text that has no labels, are further targets.
    """

    backbone: str
    model: dict[str, Any]
    stages: dict[str, StageRecipe] = field(default_factory=dict)
    backbone_settings: dict[str, Any] = field(default_factory=dict)
    thresholds: list[float] = field(default_factory=list)
    ignore_labels: dict[str, list[str]] = field(default_factory=dict)
    detokenize: float = 0.0
    undated: float = 0.0
    look_alikes: float = 0.0
    corpora: dict[str, CorpusRecipe] = field(default_factory=dict)
    teacher: str | None = None

    def __post_init__(self) -> None:
        if not self.stages:
            raise ValueError("it has no stages")
        if not all(0 <= share <= 1 for share in (*self.thresholds, self.detokenize, self.undated, self.look_alikes)):
            raise ValueError("thresholds, detokenize, undated and look_alikes must lie between 0 and 1")

    @classmethod
    def load(cls, name: str, changes: Sequence[str] = ()) -> "Recipe":
        """A recipe of the package by its name, or any other by its path; with `changes` such as "a.b=1"."""
        path = _locate(name, Path())
        try:
            if wrong := [change for change in changes if "=" not in change]:
                raise ValueError(f"a change is written NAME=VALUE, not {wrong[0]!r}")
            settings: Any = OmegaConf.merge(_read(path), *(_literal(OmegaConf.from_dotlist([x])) for x in changes))
            settings.stages = {
                key: stage for key, stage in dict(settings.get("stages", {})).items() if stage is not None
            }
            return cast(Recipe, OmegaConf.to_object(OmegaConf.merge(cls, settings)))
        except (yaml.YAMLError, OmegaConfBaseException, TypeError, ValueError) as error:
            changed = f" with --set {' '.join(changes)}" if changes else ""
            # OmegaConf's further lines tell of its own classes.
            key = getattr(error, "full_key", None)
            cause = f"{key}: {str(error).splitlines()[0]}" if key else error
            raise InputError(f"{name}{changed} is not a recipe: {cause}") from error

    def ignored(self, *names: str) -> list[str]:
        """The label patterns that are given under any of these names."""
        return [pattern for name in dict.fromkeys(names) for pattern in self.ignore_labels.get(name, ())]

    def corpus(self, *names: str) -> CorpusRecipe:
        """The settings that are given under the first of these names that has any."""
        return next((self.corpora[name] for name in names if name in self.corpora), CorpusRecipe())


def fits(value: Any, annotation: Any) -> bool:
    """Whether a setting is of its field's type, leaving aside what a list or mapping holds."""
    if isinstance(annotation, UnionType):
        return any(fits(value, option) for option in get_args(annotation))
    return isinstance(value, int | float if annotation is float else get_origin(annotation) or annotation)


def _locate(name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in RECIPES.glob("*.yaml")}
    path = shipped.get(name, folder / name)
    if not path.is_file():
        raise InputError(f"there is no recipe {name!r}: give {', '.join(sorted(shipped))}, or a YAML file")
    return path.resolve()


def _read(path: Path, *children: Path) -> Any:
    """A file's settings, on top of those of the recipe that it `extends`."""
    if path in children:
        raise ValueError(f"{path.name} extends itself")
    settings = _literal(OmegaConf.load(path))
    if not settings or not isinstance(settings, DictConfig):
        raise ValueError(f"{path.name} holds no settings")
    if parent := settings.pop("extends", None):
        return OmegaConf.merge(_read(_locate(parent, path.parent), path, *children), settings)
    return settings


def _literal(settings: Any) -> Any:
    """Refuse OmegaConf's interpolations: `${oc.env:HF_TOKEN}` would copy a secret into the model card."""
    if "${" in str(OmegaConf.to_container(settings, resolve=False)):
        raise ValueError("its values are taken as written, and cannot hold ${...}")
    return settings
