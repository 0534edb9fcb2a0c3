"""Loading checkpoints, and storing one as a small difference from its public backbone."""

import copy
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import MODEL_MAPPING, AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import cached_file, logging

from cdecr_hf.documents import InputError, atomic_path
from cdecr_hf.models.configuration import CdecrConfig
from cdecr_hf.models.locating import HUB_OPTIONS, locate
from cdecr_hf.models.model_card import model_card

ADAPTER_FILE = "adapter.safetensors"
_BACKBONES = ("encoder.backbone.", "cross_encoder.backbone.")
# Adapters of version 0.1 record no revision. These are those of its recipes' backbones, by their fingerprints.
_EARLIER_REVISIONS = {
    "c2bcfe3769ee8a75b3c47e3ac7c5638061b2163be779e798f5a2f253a8d8b8e3": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "12f121efa25173ea448fa80d3ed32166d35332793e1f24d13a310130df96428e": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
}


def load_model(load_full: Callable, name: str | Path, *args: Any, backbone: str | None = None, **options: Any) -> Any:
    """What `CdecrModel.from_pretrained` does; `load_full` is the loader that it inherits.

    The model's `load_tokenizer()` loads the tokenizer from the same place, revision and backbone.
    """
    name, hub = locate(name), _hub_options(options)
    stored, wants_report = load_config(name, **hub), options.get("output_loading_info")
    # On a GPU, transformers would otherwise fetch code for kernels from the Hub.
    options = {"use_kernels": False} | options | {"output_loading_info": True}
    try:
        if stored.adapter_of is None:
            model, report = load_full(name, *args, **options | {"use_safetensors": True})
        else:
            config = copy.deepcopy(options.pop("config", None) or stored)
            config.adapter_of = config.backbone_revision = config.backbone_fingerprint = None
            weights = _adapted_weights(name, stored, backbone, hub)
            options = {key: value for key, value in options.items() if key not in hub}
            model, report = load_full(None, *args, config=config, state_dict=weights, **options)
    except SafetensorError as error:
        raise InputError(f"the weights of {name} are damaged ({error}); copy or download them again") from error
    # transformers would put random weights in their place.
    if report["missing_keys"] and not wants_report and not options.get("ignore_mismatched_sizes"):
        raise InputError(f"{name} lacks weights that its config.json calls for, such as {min(report['missing_keys'])}")
    model.config.name_or_path = name
    model.load_tokenizer = partial(load_tokenizer, name, backbone=backbone, **hub)
    return (model, report) if wants_report else model


def _adapted_weights(name: str, stored: CdecrConfig, backbone: str | None, hub: dict[str, Any]) -> dict[str, Any]:
    source = backbone or str(stored.adapter_of)
    base = load_backbone(source, stored.backbone_revision, **_backbone_options(hub))
    if fingerprint(base, load_tokenizer(name, backbone=backbone, **hub)) != stored.backbone_fingerprint:
        raise InputError(
            f"{source} is not the backbone that this checkpoint was trained on: its weights or vocabulary differ. "
            f"Download {stored.adapter_of} afresh, or name a folder that holds the original with --backbone"
        )
    weights = load_file(cached_file(name, ADAPTER_FILE, **hub))
    readers: list[Any] = [stored, stored.cross_encoder_config] if stored.cross_encoder_config else [stored]
    for prefix, reader in zip(_BACKBONES, readers, strict=False):
        for key, tensor in first_layers(base, reader.text_config.num_hidden_layers).items():
            if f"{prefix}{key}.up" in weights:
                tensor = tensor + weights.pop(f"{prefix}{key}.up").float() @ weights.pop(f"{prefix}{key}.down").float()
            weights.setdefault(prefix + key, tensor.clone())
    return {key: tensor.float() for key, tensor in weights.items()}


def load_config(name: str | Path, **hub: Any) -> CdecrConfig:
    folder = Path(locate(name))
    is_local = isinstance(name, Path) or folder.is_absolute() or folder.exists() or str(name).startswith(".")
    if is_local and not (folder / hub.get("subfolder", "") / "config.json").is_file():
        raise InputError(f"{name} is not a checkpoint's folder: it has no config.json")
    settings, _ = CdecrConfig.get_config_dict(locate(name), **hub)
    if settings.get("model_type") != CdecrConfig.model_type:
        raise InputError(f"{name} is not a cdecr-hf checkpoint; train_cdecr.py makes one from a backbone")
    settings.setdefault("backbone_revision", _EARLIER_REVISIONS.get(settings.get("backbone_fingerprint")))
    return CdecrConfig.from_dict(settings)


def load_tokenizer(name: str | Path, *, backbone: str | None = None, **hub: Any) -> Any:
    """A checkpoint's tokenizer, which for an adapter is its backbone's."""
    config = load_config(name, **hub)
    if config.adapter_of is None:
        return AutoTokenizer.from_pretrained(locate(name), **hub)
    options = _backbone_options(hub) | {"revision": config.backbone_revision}
    source = _cached_or_named(backbone or config.adapter_of, "tokenizer.json", options)
    return AutoTokenizer.from_pretrained(source, **options)


def load_backbone(name: str, revision: str | None = None, **hub: Any) -> nn.Module:
    """A bare encoder in float32. Once it is in the cache, the Hub is not asked again."""
    options = hub | {"revision": revision}
    source = _cached_or_named(name, "model.safetensors", options)
    options |= without_pooler(AutoConfig.from_pretrained(source, **options))
    # Quiet, because the report would only list the pooler and the language-model head as unused.
    with quiet_loading():
        model, report = AutoModel.from_pretrained(
            source, dtype=torch.float32, use_safetensors=True, use_kernels=False, output_loading_info=True, **options
        )
    if report["missing_keys"]:
        raise InputError(f"{name} lacks weights that its architecture needs, such as {min(report['missing_keys'])}")
    return model


def without_pooler(backbone_config: Any) -> dict[str, bool]:
    """Arguments that leave a backbone's pooler out: it is never used, which breaks distributed training."""
    takes_it = "add_pooling_layer" in inspect.signature(MODEL_MAPPING[type(backbone_config)].__init__).parameters
    return {"add_pooling_layer": False} if takes_it else {}


def layer_of(name: str) -> int:
    """The number of the layer that a backbone's weight or module belongs to, or -1."""
    found = re.search(r"\blayers?\.(\d+)\.", name)
    return int(found[1]) if found else -1


def first_layers(backbone: nn.Module, layers: int) -> dict[str, torch.Tensor]:
    """A backbone's weights, without those of the layers after the first `layers`."""
    return {key: tensor for key, tensor in backbone.state_dict().items() if layer_of(key) < layers}


def fingerprint(module: nn.Module, tokenizer: Any = None) -> str:
    """SHA-256 of a module's weights, and of a tokenizer's vocabulary."""
    digest = hashlib.sha256(json.dumps(sorted(tokenizer.get_vocab().items()) if tokenizer else None).encode())
    # Digests are sorted, not names, so that a library that renames a layer does not change the result.
    tensors = (weight.detach().cpu().float().contiguous().numpy() for weight in module.parameters())
    digest.update(b"".join(sorted(hashlib.sha256(tensor).digest() for tensor in tensors)))
    return digest.hexdigest()


def save_adapter(
    model: PreTrainedModel, tokenizer: Any, folder: Path, backbone: str, revision: str | None = None
) -> None:
    """Save the heads, a card, and the backbones as their difference from `backbone`: small if LoRA made it."""
    check_adapter_folder(folder)
    base = load_backbone(backbone, revision)
    layers = model.encoder.backbone.config.num_hidden_layers
    shapes = [{k: v.shape for k, v in first_layers(net, layers).items()} for net in (base, model.encoder.backbone)]
    if shapes[0] != shapes[1]:
        raise InputError(f"{backbone} is not the backbone that this model was trained from; name it with --backbone")
    original = {prefix + key: tensor for prefix in _BACKBONES for key, tensor in base.state_dict().items()}
    weights: dict[str, torch.Tensor] = {}
    for key, tensor in model.state_dict().items():
        weights |= _difference(key, tensor.cpu(), original[key]) if key in original else {key: tensor.cpu()}
    config = copy.deepcopy(model.config)
    config.adapter_of = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    # The cache names each of a repository's folders after its commit.
    cached = _cached_or_named(backbone, "config.json", {"revision": revision})
    config.backbone_revision = None if cached == backbone else Path(cached).name
    config.backbone_fingerprint = fingerprint(base, tokenizer)
    with atomic_path(folder / ADAPTER_FILE) as scratch:
        save_file({key: tensor.half().contiguous() for key, tensor in weights.items()}, scratch)
    config.save_pretrained(folder)
    model_card(config, folder.resolve().name).save(folder / "README.md")


def check_adapter_folder(folder: Path) -> None:
    """An adapter's config and card must not replace those of anything else."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / ADAPTER_FILE).exists()):
        raise InputError(f"{folder} holds something other than an adapter; name a new or empty folder")


def _difference(key: str, tensor: torch.Tensor, original: torch.Tensor) -> dict[str, torch.Tensor]:
    """The least that restores `tensor` from `original`: nothing, two thin factors, or itself."""
    if torch.equal(tensor, original):
        return {}
    if tensor.ndim == 2:
        u, s, v = torch.linalg.svd(tensor - original, full_matrices=False)
        # Smaller singular values are what rounding left when the adapters were merged in.
        rank = int((s > 2 * torch.finfo(tensor.dtype).eps * tensor.norm()).sum())
        if rank * sum(tensor.shape) < tensor.numel():
            return {f"{key}.up": u[:, :rank] * s[:rank], f"{key}.down": v[:rank]}
    return {key: tensor}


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
    return {key: options[key] for key in HUB_OPTIONS if key in options}


def _backbone_options(hub: dict[str, Any]) -> dict[str, Any]:
    """Those of an adapter's options that also hold for its backbone, which is another repository."""
    return {key: hub[key] for key in ("cache_dir", "local_files_only", "token") if key in hub}


def _cached_or_named(name: str, file: str, hub: dict[str, Any]) -> str:
    """The cached folder that has `file`, if any. By name, transformers asks the Hub despite `local_files_only`."""
    cached = None if Path(name).is_dir() else try_to_load_from_cache(name, file, hub.get("cache_dir"), hub["revision"])
    return str(Path(cached).parent) if isinstance(cached, str) else name
