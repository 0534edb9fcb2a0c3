"""Loading checkpoints, and storing one as a small difference from its public backbone."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import cached_file, logging

from cdecr_hf.documents import InputError
from cdecr_hf.models.configuration import CdecrConfig
from cdecr_hf.models.modeling import CdecrModel, without_pooler

SHIPPED = Path(__file__).parents[1] / "pretrained"
ADAPTER_FILE = "adapter.safetensors"
_BACKBONES = ("encoder.backbone.", "cross_encoder.backbone.")
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


def locate(name: str | Path) -> str:
    """The folder of a shipped checkpoint such as "fast"; any other name as it is."""
    shipped = {folder.name: folder for folder in SHIPPED.glob("*/") if (folder / "config.json").exists()}
    return str(shipped.get(name, name)) if isinstance(name, str) else str(name)


def load_model(load_full: Callable, name: str | Path, *args: Any, backbone: str | None = None, **options: Any) -> Any:
    """What `CdecrModel.from_pretrained` does; `load_full` is the loader that it inherits."""
    name, hub = locate(name), _hub_options(options)
    stored = load_config(name, **hub)
    if stored.adapter_of is None:
        return load_full(name, *args, **options)
    source = backbone or stored.adapter_of
    base = load_backbone(source, cache_dir=hub.get("cache_dir"))
    if fingerprint(base, load_tokenizer(name, backbone=backbone, **hub)) != stored.backbone_fingerprint:
        raise InputError(
            f"{source} is not the backbone that this checkpoint was trained on: its weights or vocabulary differ. "
            f"Download {stored.adapter_of} afresh, or name a folder that holds the original with --backbone"
        )
    weights = load_file(cached_file(name, ADAPTER_FILE, **hub))
    for prefix in _BACKBONES[: 2 if stored.cross_encoder_config else 1]:
        for key, tensor in base.state_dict().items():
            if f"{prefix}{key}.up" in weights:
                tensor = tensor + weights.pop(f"{prefix}{key}.up").float() @ weights.pop(f"{prefix}{key}.down").float()
            weights.setdefault(prefix + key, tensor.clone())
    config = copy.deepcopy(options.pop("config", None) or stored)
    config.adapter_of = config.backbone_fingerprint = None
    config.name_or_path = name
    options = {key: value for key, value in options.items() if key not in hub}
    loaded = load_full(None, *args, config=config, state_dict={k: v.float() for k, v in weights.items()}, **options)
    (loaded[0] if options.get("output_loading_info") else loaded).config.name_or_path = name
    return loaded


def load_config(name: str | Path, **hub: Any) -> CdecrConfig:
    settings, _ = CdecrConfig.get_config_dict(locate(name), **hub)
    if settings.get("model_type") != CdecrConfig.model_type:
        raise InputError(f"{name} is not a cdecr-hf checkpoint; train_cdecr.py makes one from a backbone")
    return CdecrConfig.from_dict(settings)


def load_tokenizer(name: str | Path, *, backbone: str | None = None, **hub: Any) -> Any:
    """A checkpoint's tokenizer, which for an adapter is its backbone's."""
    config = load_config(name, **hub)
    if config.adapter_of is None:
        return AutoTokenizer.from_pretrained(locate(name), **hub)
    source, cache_dir = backbone or config.adapter_of, hub.get("cache_dir")
    cached = _is_cached(source, "tokenizer.json", cache_dir)
    return AutoTokenizer.from_pretrained(source, cache_dir=cache_dir, local_files_only=cached)


def load_backbone(name: str, cache_dir: str | None = None) -> nn.Module:
    """A bare encoder in float32. Once it is in the cache, the Hub is not asked again."""
    hub = {"cache_dir": cache_dir, "local_files_only": _is_cached(name, "model.safetensors", cache_dir)}
    config = AutoConfig.from_pretrained(name, **hub)
    # Quiet, because the report would only list the pooler and the language-model head as unused.
    with quiet_loading():
        model, report = AutoModel.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **hub, **without_pooler(config)
        )
    if report["missing_keys"]:
        raise InputError(f"{name} lacks weights that its architecture needs, such as {min(report['missing_keys'])}")
    return model


def fingerprint(module: nn.Module, tokenizer: Any = None) -> str:
    """SHA-256 of a module's weights, and of a tokenizer's vocabulary."""
    digest = hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items()) if tokenizer else None).encode())
    # Digests are sorted, not names, so that a library that renames a layer does not change the result.
    tensors = (weight.detach().cpu().float().contiguous().numpy() for weight in module.parameters())
    digest.update(b"".join(sorted(hashlib.sha256(tensor).digest() for tensor in tensors)))
    return digest.hexdigest()


def save_adapter(model: CdecrModel, tokenizer: Any, folder: Path, backbone: str, rank: int) -> None:
    """Save the heads, and the backbones as their difference from `backbone`, which LoRA has left of rank `rank`."""
    base = load_backbone(backbone)
    original = {prefix + key: tensor for prefix in _BACKBONES for key, tensor in base.state_dict().items()}
    weights = {}
    for key, tensor in model.state_dict().items():
        tensor = tensor.cpu()
        if key in original and torch.equal(tensor, original[key]):
            continue
        if key in original and tensor.ndim == 2:
            u, s, v = torch.linalg.svd(tensor - original[key], full_matrices=False)
            if s[rank:].sum() > 0.01 * s.sum():
                raise InputError(f"{key} differs from {backbone} by more than an adapter of rank {rank} can hold")
            weights |= {f"{key}.up": u[:, :rank] * s[:rank], f"{key}.down": v[:rank]}
        else:
            weights[key] = tensor
    config = copy.deepcopy(model.config)
    config.adapter_of, config.backbone_fingerprint = backbone, fingerprint(base, tokenizer)
    config.save_pretrained(folder)
    save_file({key: tensor.half().contiguous() for key, tensor in weights.items()}, folder / ADAPTER_FILE)


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Silence transformers' warnings and its bar for reading weights; a download still shows its own."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _hub_options(options: dict[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in _HUB_OPTIONS if key in options}


def _is_cached(name: str, file: str, cache_dir: str | None) -> bool:
    return Path(name).is_dir() or isinstance(try_to_load_from_cache(name, file, cache_dir), str)
