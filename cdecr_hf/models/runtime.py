"""The steps of inference, defined once and in torch, and running them in float32 or bfloat16."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cdecr_hf.models.modeling import CdecrModel

# A CPU is fastest while a batch stays in its cache.
CPU_TOKENS, CPU_PAIRS = 768, 256
GPU_TOKENS, GPU_PAIRS = 32_768, 16_384


def read(model: Any, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
    return model.encoder.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def detect(model: Any, hidden: Tensor) -> Tensor:
    return model.detector(hidden).softmax(-1)


def pool(model: Any, hidden: Tensor, input_ids: Tensor, segments: Tensor, spans: Tensor) -> Tensor:
    return model.encoder.pack(model.encoder.vectors(hidden, input_ids, segments, spans))


def compare(model: Any, a: Tensor, b: Tensor) -> Tensor:
    return model.linker.compare(model.encoder.views.unpack(a), model.encoder.views.unpack(b))


def link(model: Any, comparison: Tensor, features: Tensor) -> Tensor:
    return model.linker(comparison, features).sigmoid()


def read_pairs(model: Any, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
    return model.cross_encoder.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def judge(model: Any, hidden: Tensor, spans: Tensor) -> Tensor:
    return model.cross_encoder.judge(hidden, spans)


STEPS: dict[str, Callable[..., Tensor]] = {
    step.__name__: step for step in (read, detect, pool, compare, link, read_pairs, judge)
}
# Only these run at a lower precision.
BACKBONE_STEPS = ("read", "read_pairs")


def default_precision(device: torch.device, *, int8: bool) -> str:
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    return "int8" if int8 and device.type == "cpu" else "fp32"


class TorchNetworks:
    """A model's `Networks`, on its device."""

    threads = 1  # torch has its own.

    def __init__(self, model: CdecrModel, precision: str = "fp32") -> None:
        self.model, self.config, self.precision = model, model.config, precision
        on_cpu = model.device.type == "cpu"
        self.batch_tokens, self.batch_pairs = (CPU_TOKENS, CPU_PAIRS) if on_cpu else (GPU_TOKENS, GPU_PAIRS)

    @property
    def idf(self) -> np.ndarray | None:
        return self.model.linker.idf.cpu().numpy() if self.model.linker else None

    @property
    def no_vectors(self) -> np.ndarray:
        return self.model.encoder.pack(torch.empty(0, self.model.encoder.vector_size)).numpy()

    @torch.inference_mode()
    def run(self, step: str, *inputs: Any) -> Any:
        device = self.model.device
        tensors = [torch.as_tensor(values, device=device) for values in inputs]
        if step not in BACKBONE_STEPS:
            return STEPS[step](self.model, *tensors).cpu().numpy()
        with torch.autocast(device.type, torch.bfloat16, enabled=self.precision == "bf16"):
            return STEPS[step](self.model, *tensors).float()
