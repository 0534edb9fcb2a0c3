"""A training run: every stage of a recipe in turn, and then one checkpoint. Started again, it goes on."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import TrainingArguments, set_seed

from cdecr_hf.documents import InputError, atomic_path
from cdecr_hf.models.checkpoint import load_config
from cdecr_hf.models.shards import cooperate
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.arguments import BACKBONE_ONLY, RunArguments, stage_arguments
from cdecr_hf.training.data import Data
from cdecr_hf.training.fitting import main_alone, run_stage
from cdecr_hf.training.preparing import check_recipe, load_data, new_model, trains_backbone
from cdecr_hf.training.publishing import check_access, check_adapter, publish
from cdecr_hf.training.recipe import Recipe, StageRecipe
from cdecr_hf.training.resuming import DONE, RESULTS, claim, named_checkpoint
from cdecr_hf.training.validation import calibrate

logger = logging.getLogger(__name__)

# Flags that decide the result, and so cannot change while a run is resumed.
EXPERIMENT = (
    *("seed", "data_seed", "num_train_epochs", "max_steps", "eval_strategy", "eval_steps", "metric_for_best_model"),
    *("learning_rate", "lr_scheduler_type", "lr_scheduler_kwargs", "warmup_steps", "weight_decay", "max_grad_norm"),
    *("optim", "optim_args", "adam_beta1", "adam_beta2", "adam_epsilon", "bf16", "fp16"),
)


def train(run: RunArguments, flags: Mapping[str, Any]) -> Path:
    """Train, with `flags` as `TrainingArguments` in place of the recipe's. Returns the checkpoint's folder."""
    cooperate()
    recipe = _recipe(run)
    folder = Path(flags.get("output_dir") or Path("runs", Path(run.recipe).stem))
    # Every stage's arguments are checked before the first starts.
    *_, args = (_arguments(name, stage, flags, folder) for name, stage in recipe.stages.items())
    resume_from = named_checkpoint(flags.get("resume_from_checkpoint"), folder)
    if run.adapter_dir:
        check_adapter(Path(run.adapter_dir), recipe, folder)
    # Every process asks, so that all of them stop if the answer is no.
    if flags.get("push_to_hub"):
        check_access(folder, flags)
    with args.main_process_first():
        data = load_data(run, recipe)
        record = _record(run, recipe, flags, data)
        claim(folder, (record, data))

    if not (folder / RESULTS).exists():
        logger.info("Stages: %s.", ", ".join(recipe.stages))
        set_seed(args.seed)
        model, tokenizer = new_model(run, recipe, data)
        for name, stage in recipe.stages.items():
            # Made anew, because making them resets Accelerate, whose precision can differ between stages.
            args = _arguments(name, stage, flags, folder)
            run_stage(name, stage, args, model.to(args.device), tokenizer, data, resume_from)
        _finish(Resolver(model, tokenizer), recipe, data, record, folder, args)
    if args.should_save:
        logger.info("The checkpoint is in %s.", folder)
        if run.adapter_dir or flags.get("push_to_hub"):
            publish(folder, run, recipe, flags)
    return folder


def _recipe(run: RunArguments) -> Recipe:
    """The recipe, with this run's backbone and only this run's stages."""
    recipe = Recipe.load(run.recipe, run.set)
    check_recipe(recipe)
    if unknown := set(run.stages) - set(recipe.stages):
        raise InputError(f"the recipe has no stage {min(unknown)!r}; its stages are {', '.join(recipe.stages)}")
    inherited = load_config(run.start_from).adapter_of if run.start_from else None
    stages = {name: stage for name, stage in recipe.stages.items() if name in (run.stages or recipe.stages)}
    if run.start_from and "linker" in stages:
        stages["linker"] = replace(stages["linker"], options=stages["linker"].options | {"afresh": False})
    return replace(recipe, backbone=run.backbone or inherited or recipe.backbone, stages=stages)


def _arguments(name: str, stage: StageRecipe, flags: Mapping[str, Any], folder: Path) -> TrainingArguments:
    own = {k: v for k, v in flags.items() if trains_backbone(name) or k not in BACKBONE_ONLY}
    return stage_arguments(name, stage.arguments | own, stage.batch_size, folder / "stages" / name)


def _record(run: RunArguments, recipe: Recipe, flags: Mapping[str, Any], data: Data) -> dict[str, Any]:
    """What the model card tells of the run. It may be published, so it names no local folder."""
    public = None if run.start_from or Path(recipe.backbone).exists() else recipe.backbone
    start = (
        {"start_from": Path(run.start_from).name}
        if run.start_from
        else {"backbone": public or Path(recipe.backbone).name}
    )
    settings = {k: v for k, v in asdict(recipe).items() if k != "backbone"}
    if given := {name: flags[name] for name in EXPERIMENT if name in flags}:
        settings["flags that replace the stages' arguments"] = given
    return {
        "base_model": public,
        "settings": start | settings,
        "data": {c.name: f"{len(c.documents)} documents, {len(c.labels())} mentions" for c in data.train},
    }


def _finish(
    resolver: Resolver, recipe: Recipe, data: Data, record: dict, folder: Path, args: TrainingArguments
) -> None:
    scores = calibrate(resolver, data.validation, recipe.thresholds)
    results = {name: score.to_dict() for name, score in scores.items()}
    resolver.config.training = record | {"scores": results}
    with main_alone():
        if args.should_save:
            resolver.save_pretrained(folder)
            with atomic_path(folder / RESULTS) as scratch:
                scratch.write_text(
                    json.dumps({"processes": args.world_size, "singletons": "kept", "validation": results}, indent=2)
                )
            for done in folder.glob(f"stages/*/{DONE}"):
                done.unlink()
    for name, score in scores.items():
        logger.info(
            "%s: CoNLL F1 %.1f with singletons, at threshold %s", name, 100 * score.conll_f1, resolver.config.threshold
        )
