"""Loading a checkpoint for a CPU from its int8 export, without torch or transformers.

They take seconds to import. And on macOS, torch and FAISS each bring their own OpenMP, and a process that has both can
abort; so even the first run makes the export in a process of its own.
"""

import ctypes
import hashlib
import json
import logging
import os
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

import huggingface_hub
from tokenizers import Tokenizer

from cdecr_hf.documents import InputError
from cdecr_hf.models.exported import ExportedNetworks, Files, array_in, cached, read_files
from cdecr_hf.models.locating import HUB_OPTIONS, locate
from cdecr_hf.models.tokens import PlainTokenizer

logger = logging.getLogger(__name__)

_CHECKPOINT_FILES = (".json", ".safetensors", ".txt", ".model")


class Export(NamedTuple):
    networks: ExportedNetworks
    tokenizer: PlainTokenizer
    signature: dict[str, Any]


def load_export(name: str | Path, device: Any, precision: str | None, options: dict[str, Any]) -> Export | None:
    """The checkpoint's export, if it is to run in int8 on the CPU, as it is stored."""
    if options.keys() - {"backbone", *HUB_OPTIONS}:
        return None
    if precision not in (None, "int8") or (str(device) != "cpu" if device else _has_gpu()):
        return None
    settings, content = _identify(name, options)
    if not settings or not (precision or settings.get("int8")):
        return None
    files = cached(
        [content, Path(__file__).with_name("torch_models.py").read_text("utf-8")], partial(_export, name, options)
    )
    record = json.loads(files["checkpoint.json"])
    config = SimpleNamespace(**record["config"], name_or_path=locate(name))
    config.cross_encoder_config = config.cross_encoder_config and SimpleNamespace(**config.cross_encoder_config)
    idf = array_in(files["idf.npy"]) if config.linker else None
    return Export(
        ExportedNetworks(config, idf, array_in(files["no_vectors.npy"]), lambda: files),
        PlainTokenizer(Tokenizer.from_buffer(files["tokenizer.json"]), *record["tokens"]),
        record["signature"],
    )


def _identify(name: str | Path, options: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A checkpoint's `config.json`, and what changes with any of its files. Nothing, if it is no checkpoint: loading
    it with transformers then says why."""
    folder = Path(locate(name), options.get("subfolder") or "")
    with suppress(OSError, ValueError):
        if folder.is_dir():
            file = folder / "config.json"
            content = [_digest(path) for path in sorted(folder.iterdir()) if path.suffix in _CHECKPOINT_FILES]
        elif isinstance(name, str):
            hub = {key: value for key, value in options.items() if key != "backbone"}
            file = Path(huggingface_hub.hf_hub_download(name, "config.json", **hub))
            content = [str(file)]  # The cache names the folder after the commit.
        else:
            return {}, []
        if isinstance(settings := json.loads(file.read_bytes()), dict):
            return settings, content
    return {}, []


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _export(name: str | Path, options: dict[str, Any]) -> Files:
    if "torch" in sys.modules:
        from cdecr_hf.resolve.torch_models import export_checkpoint

        return export_checkpoint(name, options)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    if not logger.isEnabledFor(logging.WARNING):
        environment["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    with TemporaryDirectory() as folder:
        output, refusal = Path(folder, "export.zip"), Path(folder, "refusal.json")
        # Given on standard input, because the options may hold a token.
        job = {"name": locate(name), "options": options, "output": output, "refusal": refusal}
        if isinstance(name, Path):
            job["name"] = name.absolute()
        command = [sys.executable, "-P", "-m", "cdecr_hf.resolve.torch_models"]
        done = subprocess.run(
            command, input=json.dumps(job, default=str).encode(), stdout=subprocess.DEVNULL, env=environment
        )
        if refusal.exists():
            is_input_error, message = json.loads(refusal.read_bytes())
            raise (InputError if is_input_error else OSError)(message)
        if done.returncode:
            raise OSError(f"preparing {name} for int8 ended with status {done.returncode}; --precision fp32 needs none")
        return read_files(output)


def _has_gpu() -> bool:
    """Only where a GPU's driver is installed is torch imported to be asked."""
    if not any(map(_can_load, ("libcuda.so.1", "nvcuda.dll"))) and not Path("/dev/kfd").exists():
        return False
    import torch

    return torch.cuda.is_available()


def _can_load(library: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(library))
    return False
