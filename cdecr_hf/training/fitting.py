"""Training one stage of a run to its end, and keeping its weights."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from time import monotonic
from typing import Any

from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import TrainerCallback, TrainingArguments, set_seed

from cdecr_hf.documents import atomic_path
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.checkpoint import layer_of
from cdecr_hf.models.shards import wait_for_everyone
from cdecr_hf.training.data import Data
from cdecr_hf.training.preparing import stage_class
from cdecr_hf.training.recipe import StageRecipe
from cdecr_hf.training.resuming import DONE, latest_checkpoint
from cdecr_hf.training.stage import Stage, StageTrainer

logger = logging.getLogger(__name__)

FORECAST_AFTER_SECONDS = 20


def run_stage(
    name: str,
    recipe: StageRecipe,
    args: TrainingArguments,
    model: CdecrModel,
    tokenizer: Any,
    data: Data,
    resume_from: Path | None,
) -> None:
    folder = Path(args.output_dir)
    if (folder / DONE).exists():
        logger.info("Stage %s is done already.", name)
        model.load_state_dict(load_file(folder / DONE))
        return
    if resume_from is None or resume_from.parent != folder.resolve():
        resume_from = latest_checkpoint(folder)
    logger.info("Stage %s%s", name, f", from {resume_from.name}" if resume_from else "")
    set_seed(args.seed)
    stage = stage_class(name)(model, tokenizer, data, args, **recipe.options)
    with _trainable(stage, recipe):
        trainer = StageTrainer(stage, recipe, args)
        trainer.add_callback(_Forecast(name))
        trainer.train(resume_from_checkpoint=resume_from and str(resume_from))
    trainer.save_state()
    with main_alone():
        if args.should_save:
            with atomic_path(folder / DONE) as scratch:
                save_file(model.state_dict(), scratch)
            for checkpoint in folder.glob("checkpoint-*"):
                shutil.rmtree(checkpoint)


class _Forecast(TrainerCallback):
    """Says once how long a stage will take, from the pace of its first steps."""

    def __init__(self, stage: str) -> None:
        self.stage, self.told = stage, False
        # The first step's number and end. It is left out of the pace, because it also warms up.
        self.first: tuple[int, float] | None = None

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        now = monotonic()
        self.first = self.first or (state.global_step, now)
        steps, seconds = state.global_step - self.first[0], now - self.first[1]
        if seconds >= FORECAST_AFTER_SECONDS and not self.told:
            self.told, left = True, state.max_steps - state.global_step
            hours, minutes = divmod(ceil(left * seconds / steps / 60), 60)
            message = "Stage %s has up to %d more steps, which will take about %d h %d min, not counting evaluations."
            logger.info(message, self.stage, left, hours, minutes)


@contextmanager
def main_alone() -> Iterator[None]:
    """The main process changes files: after the others have read the old ones, and before they read the new."""
    wait_for_everyone()
    yield
    wait_for_everyone()


@contextmanager
def _trainable(stage: Stage, recipe: StageRecipe) -> Iterator[None]:
    """Only the stage's parts learn. With a rank, their backbones learn through adapters, merged in afterwards."""
    for name, part in stage.model.named_children():
        part.requires_grad_(name in stage.parts)
    adapted = []
    for backbone in stage.backbones() if recipe.lora_rank else ():
        first = backbone.config.num_hidden_layers - recipe.lora_layers if recipe.lora_layers else -1
        linear = [name for name, x in backbone.named_modules() if isinstance(x, nn.Linear) and layer_of(name) >= first]
        lora = LoraConfig(r=recipe.lora_rank, lora_alpha=recipe.lora_rank, target_modules=linear)
        adapted.append(get_peft_model(backbone, lora))
    yield
    for backbone in adapted:
        backbone.merge_and_unload()
