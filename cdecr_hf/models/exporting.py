"""Making the files that `exported` runs: each step as an ONNX graph, with the backbones in int8."""

import hashlib
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from cdecr_hf.models.exported import TABLE, Files
from cdecr_hf.models.features import DAY_STEPS
from cdecr_hf.models.modeling import CdecrModel
from cdecr_hf.models.runtime import BACKBONE_STEPS, STEPS

# A float32 table of at least this many bytes, such as the word embeddings, is kept once for all graphs.
LARGE_TABLE = 1 << 20
SMALLEST_SCALE = 1e-6


@torch.inference_mode(False)
def export(model: CdecrModel) -> Files:
    files: Files = {}
    with _silence(), _plain_attention(model):
        for step, inputs in _examples(model).items():
            graph = _graph(model, step, inputs)
            if step in BACKBONE_STEPS:
                graph = _quantized(graph, per_token=model.config.int8_per_token)
            files |= _take_out_tables(graph.graph)
            files[f"{step}.onnx"] = graph.SerializeToString()
    return files


def array_file(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@torch.no_grad()
def _examples(model: CdecrModel) -> dict[str, list[tuple[Tensor, tuple[str, ...]]]]:
    """For each step that the model has, inputs, with names for those of their first axes that vary in size."""
    windows = "batch", "tokens"
    ids, mask = torch.full((3, 9), 5), (torch.arange(9) < torch.tensor([[9], [7], [4]])).long()
    tokens, spans = [(ids, windows), (mask, windows)], (torch.tensor([[1, 2, 3, 1, 1]] * 4), ("spans",))
    hidden = STEPS["read"](model, ids, mask), windows
    examples: dict[str, list[Any]] = {"read": tokens, "pool": [hidden, *tokens, spans]}
    if model.detector:
        examples["detect"] = [hidden]
    if model.linker:
        vectors = STEPS["pool"](model, hidden[0], ids, mask, spans[0])
        features = torch.zeros(len(vectors), len(model.config.features) + len(DAY_STEPS))
        examples["compare"] = [(vectors, ("pairs",)), (vectors.clone(), ("pairs",))]
        examples["link"] = [(STEPS["compare"](model, vectors, vectors), ("pairs",)), (features, ("pairs",))]
    if model.cross_encoder:
        examples["read_pairs"] = tokens
        examples["judge"] = [(STEPS["read_pairs"](model, ids, mask), windows), spans]
    return examples


class _Step(nn.Module):
    def __init__(self, model: CdecrModel, step: str) -> None:
        super().__init__()
        self.model, self.step = model, STEPS[step]

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.step(self.model, *inputs)


def _graph(model: CdecrModel, step: str, inputs: list[tuple[Tensor, tuple[str, ...]]]) -> onnx.ModelProto:
    tensors, axes = tuple(tensor for tensor, _ in inputs), tuple(dict(enumerate(names)) for _, names in inputs)
    graph = torch.onnx.export(_Step(model, step).eval(), tensors, dynamic_shapes=(axes,), verbose=False).model_proto
    del graph.graph.value_info[:]
    return graph


def _quantized(graph: onnx.ModelProto, *, per_token: bool) -> onnx.ModelProto:
    from onnxruntime.quantization import quantize_dynamic

    if per_token:
        _scale_each_token(graph.graph)
    with TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        # Seven-bit weights, because processors without VNNI overflow on eight.
        quantize_dynamic(graph, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def _scale_each_token(graph: onnx.GraphProto) -> None:
    """Divide each token's state by its largest entry before a product with weights, and multiply it back afterwards.

    A whole batch is quantised with one scale. In larger backbones a few tokens have huge entries, which would leave
    the others only a few steps of it.
    """
    weights, scaled, nodes = {tensor.name for tensor in graph.initializer}, set(), []
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            nodes.append(node)
            continue
        (x, weight), y = node.input, node.output[0]
        if x not in scaled:
            scaled.add(x)
            nodes += [
                helper.make_node("Abs", [x], [f"{x}.size"]),
                helper.make_node("ReduceMax", [f"{x}.size", "last_axis"], [f"{x}.largest"]),
                helper.make_node("Add", [f"{x}.largest", "smallest_scale"], [f"{x}.scale"]),
                helper.make_node("Div", [x, f"{x}.scale"], [f"{x}.unit"]),
            ]
        nodes.append(helper.make_node("MatMul", [f"{x}.unit", weight], [f"{y}.unit_product"], node.name))
        nodes.append(helper.make_node("Mul", [f"{y}.unit_product", f"{x}.scale"], [y]))
    graph.initializer.append(numpy_helper.from_array(np.array([-1], np.int64), "last_axis"))
    graph.initializer.append(numpy_helper.from_array(np.array(SMALLEST_SCALE, np.float32), "smallest_scale"))
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))


def _take_out_tables(graph: onnx.GraphProto) -> Files:
    """Turn the large tables that a graph only looks up into further inputs, named by their content."""
    files = {}
    for tensor in list(graph.initializer):
        users = [node for node in graph.node if tensor.name in node.input]
        if len(tensor.raw_data) >= LARGE_TABLE and {node.op_type for node in users} == {"Gather"}:
            content = array_file(numpy_helper.to_array(tensor))
            name = f"{TABLE}{hashlib.sha256(content).hexdigest()[:16]}.npy"
            files[name] = content
            for node in users:
                node.input[0] = name
            graph.input.append(helper.make_tensor_value_info(name, tensor.data_type, tensor.dims))
            graph.initializer.remove(tensor)
    return files


@contextmanager
def _plain_attention(model: CdecrModel) -> Iterator[None]:
    with ExitStack() as restoring:
        for reader in filter(None, (model.encoder, model.cross_encoder)):
            restoring.callback(reader.backbone.set_attn_implementation, reader.backbone.config._attn_implementation)
            reader.backbone.set_attn_implementation("eager")
        yield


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
