"""A training run: every stage of a recipe in turn, and then one checkpoint. Started again, it goes on."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import TrainingArguments, set_seed

from cdecr_hf.documents import InputError, atomic_path
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.checkpoint import save_adapter
from cdecr_hf.models.model_card import model_card
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.arguments import RunArguments
from cdecr_hf.training.data import Data
from cdecr_hf.training.preparing import load_data, new_model, stage_class
from cdecr_hf.training.recipe import Recipe, StageRecipe
from cdecr_hf.training.stage import StageTrainer
from cdecr_hf.training.validation import calibrate

logger = logging.getLogger(__name__)

DEFAULTS = {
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
# Flags that decide the result, and so cannot change while a run is resumed.
EXPERIMENT = ("seed", "data_seed", "learning_rate", "num_train_epochs", "max_steps", "warmup_steps", "weight_decay")


def train(run: RunArguments, flags: Mapping[str, Any]) -> Path:
    """Train, with `flags` as `TrainingArguments` in place of the recipe's. Returns the checkpoint's folder."""
    recipe = Recipe.load(run.recipe, run.set)
    recipe = replace(recipe, backbone=run.backbone or recipe.backbone)
    if unknown := set(run.stages) - set(recipe.stages):
        raise InputError(f"the recipe has no stage {min(unknown)!r}; its stages are {', '.join(recipe.stages)}")
    stages = {name: stage for name, stage in recipe.stages.items() if name in (run.stages or recipe.stages)}
    folder = Path(flags.get("output_dir") or Path("runs", Path(run.recipe).stem))
    plans = {name: _arguments(name, stage, flags, folder / "stages" / name) for name, stage in stages.items()}
    args = next(iter(plans.values()))
    with args.main_process_first():
        data = load_data(run, recipe)
        record = _record(run, replace(recipe, stages=stages), flags, data)
        _claim(folder, record, data)

    if not (folder / "results.json").exists():
        set_seed(args.seed)
        model, tokenizer = new_model(run, recipe, data)
        for name, stage in stages.items():
            _run_stage(name, stage, plans[name], model.to(args.device), tokenizer, data)
        _finish(Resolver(model, tokenizer), recipe, data, record, folder, args)
    if args.should_save:
        logger.info("The checkpoint is in %s.", folder)
        _publish(folder, run, recipe, flags)
    return folder


def _arguments(name: str, stage: StageRecipe, flags: Mapping[str, Any], folder: Path) -> TrainingArguments:
    """A stage's arguments, with its batch divided among the processes."""
    own = {k: v for k, v in flags.items() if stage_class(name).parts != ("linker",) or k not in BACKBONE_ONLY}
    settings = DEFAULTS | stage.arguments | own | {"output_dir": str(folder), "push_to_hub": False}
    for end in ("strategy", "steps"):
        if f"eval_{end}" in settings:
            settings.setdefault(f"save_{end}", settings[f"eval_{end}"])
    settings.setdefault("load_best_model_at_end", "no" not in (settings["eval_strategy"], settings["save_strategy"]))
    try:
        args = TrainingArguments(**settings)
    except (TypeError, ValueError) as error:
        raise InputError(f"stage {name}: {error}") from error
    # One GPU a process: a stage makes its own batches, which `DataParallel` cannot split.
    args._n_gpu = min(args.n_gpu, 1)
    size = settings.get("per_device_train_batch_size")
    steps = settings.get("gradient_accumulation_steps") or (stage.batch_size // (size * args.world_size) if size else 1)
    size = size or stage.batch_size // (steps * args.world_size)
    if size * steps * args.world_size != stage.batch_size:
        raise InputError(
            f"stage {name} has a batch of {stage.batch_size}, which is not {args.world_size} processes × {size} "
            f"examples × {steps} accumulated steps; to change the batch, give --set stages.{name}.batch_size=N"
        )
    args.per_device_train_batch_size, args.gradient_accumulation_steps = size, steps
    return args


def _record(run: RunArguments, recipe: Recipe, flags: Mapping[str, Any], data: Data) -> dict[str, Any]:
    """What the model card tells of the run. It may be published, so it names no local folder."""
    public = None if run.start_from or Path(recipe.backbone).exists() else recipe.backbone
    start = (
        {"start_from": Path(run.start_from).name}
        if run.start_from
        else {"backbone": public or Path(recipe.backbone).name}
    )
    settings = {k: v for k, v in asdict(recipe).items() if k != "backbone"}
    return {
        "base_model": public,
        "settings": start | settings | {name: flags[name] for name in EXPERIMENT if name in flags},
        "data": {c.name: f"{len(c.documents)} documents, {len(c.labels())} mentions" for c in data.train},
    }


def _claim(folder: Path, record: dict[str, Any], data: Data) -> None:
    """Make sure that whatever `folder` holds is this very run's."""
    mark, digest = folder / "run.sha256", hashlib.sha256(repr((record, data)).encode()).hexdigest()
    if mark.exists() and mark.read_text() == digest:
        return
    trained = [*folder.glob("*.safetensors"), *folder.glob("stages/**/*.safetensors")]
    if trained or (not mark.exists() and any(folder.glob("*"))):
        raise InputError(f"{folder} holds other files, or a run with other settings or data; name another --output_dir")
    with atomic_path(mark) as scratch:
        scratch.write_text(digest)


def _run_stage(
    name: str, recipe: StageRecipe, args: TrainingArguments, model: CdecrModel, tokenizer: Any, data: Data
) -> None:
    folder, kind = Path(args.output_dir), stage_class(name)
    done = folder / "done.safetensors"
    if done.exists():
        logger.info("Stage %s is done already.", name)
        model.load_state_dict(load_file(done))
        return
    logger.info("Stage %s", name)
    set_seed(args.seed)
    stage = kind(model, tokenizer, data, args, **recipe.options)
    with _trainable(model, kind.parts, recipe.lora_rank):
        StageTrainer(stage, recipe, args).train(resume_from_checkpoint=_last_checkpoint(folder))
    with args.main_process_first(local=False):
        if args.should_save:
            with atomic_path(done) as scratch:
                save_file(model.state_dict(), scratch)
            for checkpoint in folder.glob("checkpoint-*"):
                shutil.rmtree(checkpoint)


@contextmanager
def _trainable(model: CdecrModel, parts: tuple[str, ...], lora_rank: int | None) -> Iterator[None]:
    """Only `parts` learn. With a rank, their backbones learn through adapters, which are merged in afterwards."""
    model.requires_grad_(False)
    modules = [getattr(model, part).requires_grad_(True) for part in parts if getattr(model, part)]
    backbones = [module.backbone for module in modules if lora_rank and hasattr(module, "backbone")]
    adapted = [
        get_peft_model(backbone, LoraConfig(r=lora_rank, lora_alpha=lora_rank, target_modules="all-linear"))
        for backbone in backbones
    ]
    yield
    for backbone in adapted:
        backbone.merge_and_unload()


def _last_checkpoint(folder: Path) -> str | None:
    """The latest one that was written to its end: the trainer's state comes last."""
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1])):
        with suppress(FileNotFoundError, json.JSONDecodeError):
            json.loads((checkpoint / "trainer_state.json").read_bytes())
            return str(checkpoint)
    return None


def _finish(
    resolver: Resolver, recipe: Recipe, data: Data, record: dict, folder: Path, args: TrainingArguments
) -> None:
    scores = calibrate(resolver, data.validation, recipe.thresholds)
    results = {name: score.to_dict() for name, score in scores.items()}
    resolver.config.training = record | {"scores": results}
    if args.should_save:
        resolver.save_pretrained(folder)
        with atomic_path(folder / "results.json") as scratch:
            scratch.write_text(json.dumps({"processes": args.world_size, "validation": results}, indent=2))
        shutil.rmtree(folder / "stages")
        for name, score in scores.items():
            logger.info("%s: CoNLL F1 %.1f at threshold %s", name, 100 * score.conll_f1, resolver.config.threshold)


def _publish(folder: Path, run: RunArguments, recipe: Recipe, flags: Mapping[str, Any]) -> None:
    resolver = Resolver.from_pretrained(folder, device=torch.device("cpu"))
    if run.adapter_dir:
        adapter, rank = Path(run.adapter_dir), sum(stage.lora_rank or 0 for stage in recipe.stages.values())
        save_adapter(resolver.model, resolver.tokenizer, adapter, recipe.backbone, rank)
        model_card(resolver.config, adapter.name).save(adapter / "README.md")
    if flags.get("push_to_hub"):
        address = resolver.push_to_hub(
            flags.get("hub_model_id") or folder.resolve().name,
            private=flags.get("hub_private_repo") is not False,
            token=flags.get("hub_token"),
            revision=flags.get("hub_revision"),
        )
        logger.info("Pushed to %s", address)
