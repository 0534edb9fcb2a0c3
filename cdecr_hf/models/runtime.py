"""Running a backbone for inference: in float32, in bfloat16, or in int8 through ONNX Runtime."""

import logging
import os
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import cached_assets_path
from torch import Tensor, nn

from cdecr_hf.documents import InputError, atomic_path
from cdecr_hf.models.checkpoint import fingerprint

logger = logging.getLogger(__name__)

# ONNX Runtime makes a device id and starts its uploader on import, before any call could stop it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

PRECISIONS = ("fp32", "bf16", "int8")
WAVE = 32

Inputs = dict[str, Tensor]


def default_precision(device: torch.device, *, int8: bool) -> str:
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    return "int8" if int8 and device.type == "cpu" else "fp32"


class Runtime:
    """Token ids to the backbone's last hidden states, in float32."""

    def __init__(self, backbone: nn.Module, precision: str) -> None:
        if precision not in PRECISIONS:
            raise InputError(f"precision is one of {', '.join(PRECISIONS)}, not {precision!r}")
        if precision == "int8" and backbone.device.type != "cpu":
            raise InputError("int8 runs on a CPU only; use bf16 on a GPU")
        self.backbone, self.precision = backbone, precision
        # A CPU is fastest while a batch stays in its cache.
        self.batch_tokens = {"int8": 384}.get(precision, 768) if backbone.device.type == "cpu" else 32_768

    def map(self, batches: Iterable[Inputs]) -> Iterator[tuple[Inputs, Tensor]]:
        """Each batch, on the backbone's device, with its hidden states."""
        if self.precision == "int8":
            yield from self._map_int8(iter(batches))
            return
        device = self.backbone.device
        for batch in batches:
            inputs = {name: tensor.to(device) for name, tensor in batch.items()}
            with torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16"):
                hidden = _HiddenStates(self.backbone)(inputs["input_ids"], inputs["attention_mask"])
            yield inputs, hidden.float()

    def _map_int8(self, batches: Iterator[Inputs]) -> Iterator[tuple[Inputs, Tensor]]:
        """A batch a thread is faster than all threads on one batch. They go in waves, between which torch's own
        threads have the cores."""
        threads = torch.get_num_threads()
        with ThreadPoolExecutor(threads) as pool:
            while wave := list(islice(batches, WAVE * threads)):
                feeds = [{name: inputs[name].numpy() for name in ("input_ids", "attention_mask")} for inputs in wave]
                outputs = list(pool.map(partial(self._session.run, None), feeds))
                yield from zip(wave, (torch.from_numpy(hidden) for (hidden,) in outputs), strict=True)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        path = cached_assets_path("cdecr-hf", "int8") / f"{fingerprint(self.backbone)[:32]}-1.onnx"
        if not path.exists():
            logger.info("Preparing the int8 model; this happens once.")
            _export(self.backbone, path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class _HiddenStates(nn.Module):
    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


@torch.inference_mode(False)
def _export(backbone: nn.Module, path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    ids = torch.full((3, 9), 5)
    mask = (torch.arange(9) < torch.tensor([[9], [7], [4]])).long()
    axes = {0: "batch", 1: "tokens"}
    attention = backbone.config._attn_implementation
    backbone.set_attn_implementation("eager")
    try:
        with _silence(), atomic_path(path) as out:
            module = _HiddenStates(backbone).eval()
            graph = torch.onnx.export(module, (ids, mask), dynamic_shapes=(axes, axes), verbose=False).model_proto
            del graph.graph.value_info[:]
            # Seven-bit weights, because processors without VNNI overflow on eight.
            quantize_dynamic(graph, out, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
    finally:
        backbone.set_attn_implementation(attention)


@contextmanager
def _silence() -> Iterator[None]:
    """The exporter and the quantiser warn at length about their own workings, and give the root logger a handler."""
    handlers, silenced = logging.root.handlers[:], logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(silenced)
        logging.root.handlers = handlers
