"""What a resolver does that takes torch and transformers. As a program, it exports a checkpoint for `loading`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from cdecr_hf.documents import InputError
from cdecr_hf.models import CdecrModel, FusedEncoderConfig
from cdecr_hf.models.checkpoint import fingerprint, load_tokenizer, quiet_loading
from cdecr_hf.models.exported import ExportedNetworks, Files, cached, write_files
from cdecr_hf.models.model_card import model_card
from cdecr_hf.models.networks import PRECISIONS, Networks
from cdecr_hf.models.runtime import TorchNetworks, default_precision
from cdecr_hf.models.tokens import PlainTokenizer
from cdecr_hf.resolve.encoding import MentionEncoder
from cdecr_hf.resolve.probe import PROBE


def load(name: str | Path, device: Any = "cpu", **options: Any) -> tuple[CdecrModel, Any]:
    """A checkpoint's model and tokenizer. Without a device, it goes to a GPU if there is one."""
    with quiet_loading():
        model = CdecrModel.from_pretrained(name, dtype=torch.float32, **options)
    try:
        model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot use the device {device}: {error}") from error
    return model, load_tokenizer(name, **options)


def save(model: CdecrModel, tokenizer: Any, folder: Path, name: str) -> None:
    with quiet_loading():
        model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    model_card(model.config, name).save(folder / "README.md")


def networks_of(model: CdecrModel, precision: str | None) -> Networks:
    precision = precision or default_precision(model.device, int8=model.config.int8)
    if precision not in PRECISIONS:
        raise InputError(f"precision is one of {', '.join(PRECISIONS)}, not {precision!r}")
    networks = TorchNetworks(model, precision)
    if precision != "int8":
        return networks
    if model.device.type != "cpu":
        raise InputError("int8 runs on a CPU only; use bf16 on a GPU")
    return ExportedNetworks(model.config, networks.idf, networks.no_vectors, partial(_graphs, model))


def _graphs(model: CdecrModel) -> Files:
    from cdecr_hf.models.exporting import export

    # A model that was not loaded from a checkpoint is still being trained, and its export would never be used again.
    if not model.config.name_or_path:
        return export(model)
    return cached([fingerprint(model), model.config.to_json_string()], partial(export, model))


def signature_of(model: CdecrModel, tokenizer: Any) -> dict[str, Any]:
    """What tells a model from others, whatever the device, the precision and the clustering settings."""
    # The number of key words shows in the vectors, and released stores do not record it.
    reading = {key: getattr(model.config, key) for key in FusedEncoderConfig.__annotations__ if key != "key_words"}
    heads = nn.ModuleList(filter(None, (model.encoder.views, model.linker, model.detector)))
    weights = [*model.parameters(), *([model.linker.idf] if model.linker else [])]
    return {
        "hash": fingerprint(heads, tokenizer),
        "reading": {key: value for key, value in reading.items() if isinstance(value, int | float | str)},
        "weights": sorted(map(_projection, weights)),
        "vectors": MentionEncoder(TorchNetworks(model), PlainTokenizer.of(tokenizer))([PROBE])[1].tolist(),
    }


def _projection(weight: Tensor) -> float:
    """One number that moves by about as much as the tensor's entries do."""
    matrix = weight.detach().cpu().double().numpy().reshape(len(weight) if weight.ndim else 1, -1)
    left, right = (np.sin(np.arange(1, size + 1)) / size**0.5 for size in matrix.shape)
    return float(left @ matrix @ right)


def export_checkpoint(name: str | Path, options: dict[str, Any]) -> Files:
    """All that resolving needs of a checkpoint."""
    from cdecr_hf.models.exporting import array_file, export

    model, tokenizer = load(name, **options)
    plain, networks = PlainTokenizer.of(tokenizer), TorchNetworks(model)
    record = {
        "config": _settings(model.config),
        "tokens": [plain.pad, plain.unknown, plain.special],
        "signature": signature_of(model, tokenizer),
    }
    files = {
        "checkpoint.json": json.dumps(record).encode(),
        "tokenizer.json": plain.backend.to_str().encode(),
        "no_vectors.npy": array_file(networks.no_vectors),
    }
    return files | ({} if networks.idf is None else {"idf.npy": array_file(networks.idf)}) | export(model)


def _settings(config: Any) -> dict[str, Any]:
    """The fields that this package's configuration adds to those of transformers."""
    names = config.to_dict().keys() - PreTrainedConfig().to_dict().keys() - {"text_config"}
    settings = {name: getattr(config, name) for name in (*sorted(names), "shares_windows")}
    if pair_config := settings.get("cross_encoder_config"):
        settings["cross_encoder_config"] = _settings(pair_config)
    return settings


if __name__ == "__main__":
    job = json.load(sys.stdin)
    try:
        write_files(export_checkpoint(job["name"], job["options"]), Path(job["output"]))
    except (InputError, OSError) as refusal:
        Path(job["refusal"]).write_text(json.dumps([isinstance(refusal, InputError), str(refusal)]))
