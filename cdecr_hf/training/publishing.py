"""A finished run as an adapter, or on the Hub. Both are checked before training starts."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cdecr_hf.documents import InputError
from cdecr_hf.hub import repository
from cdecr_hf.models.checkpoint import check_adapter_folder, load_config, save_adapter
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.arguments import RunArguments
from cdecr_hf.training.preparing import trains_backbone
from cdecr_hf.training.recipe import Recipe

logger = logging.getLogger(__name__)


def check_adapter(adapter: Path, recipe: Recipe, folder: Path) -> None:
    check_adapter_folder(adapter)
    if adapter.resolve() == folder.resolve():
        raise InputError("--adapter_dir must be another folder than --output_dir")
    for name, stage in recipe.stages.items():
        if trains_backbone(name) and not stage.lora_rank:
            raise InputError(f"--adapter_dir: stage {name} trains the whole backbone; --set stages.{name}.lora_rank=16")


def check_access(folder: Path, flags: Mapping[str, Any]) -> None:
    with repository(kind="model", **_destination(folder, flags)) as (_, address):
        logger.info("The finished checkpoint will be pushed to %s", address)


def publish(folder: Path, run: RunArguments, recipe: Recipe, flags: Mapping[str, Any]) -> None:
    resolver = Resolver.from_pretrained(folder, device="cpu", precision="fp32")
    if run.adapter_dir:
        revision = load_config(run.start_from).backbone_revision if run.start_from and not run.backbone else None
        save_adapter(resolver.model, resolver.tokenizer, Path(run.adapter_dir), recipe.backbone, revision)
    if flags.get("push_to_hub"):
        address = resolver.push_to_hub(revision=flags.get("hub_revision"), **_destination(folder, flags))
        logger.info("Pushed to %s", address)


def _destination(folder: Path, flags: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "repo_id": flags.get("hub_model_id") or folder.resolve().name,
        "private": flags.get("hub_private_repo") is not False,
        "token": flags.get("hub_token"),
    }
