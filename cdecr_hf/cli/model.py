"""The arguments that choose a checkpoint, shared by the commands that run one."""

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model options").add_argument
    add("--model", default="fast", metavar="NAME_OR_PATH", help="fast (default), accurate, a folder or a Hub name")
    add("--backbone", metavar="DIR", help="a local copy of the shipped checkpoint's backbone")
    add("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")
    add("--precision", choices=("fp32", "bf16", "int8"), help="(default: the fastest that device and model allow)")


def processes() -> tuple[int, int]:
    """This process's rank under `accelerate launch`, and how many there are."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def resolver_from(args: argparse.Namespace) -> "Resolver":
    from cdecr_hf.models.shards import cooperate
    from cdecr_hf.resolve.resolver import Resolver

    if args.quiet:
        from huggingface_hub.utils import disable_progress_bars

        disable_progress_bars()
    device = args.device
    if processes()[1] > 1:
        import torch
        from accelerate import PartialState

        cooperate()
        device = PartialState(cpu=device == "cpu" or not torch.cuda.is_available()).device
    return Resolver.from_pretrained(args.model, device=device, precision=args.precision, backbone=args.backbone)
