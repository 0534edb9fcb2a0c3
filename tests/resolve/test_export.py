"""The int8 export, which resolves without torch."""

import json
import logging
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper

from cdecr_hf import InputError, Resolver, read_documents, write_documents
from cdecr_hf.models import CdecrModel, exporting
from cdecr_hf.models.exported import ExportedNetworks, cached, read_files
from cdecr_hf.models.runtime import TorchNetworks
from cdecr_hf.resolve import loading
from cdecr_hf.resolve import resolver as resolving
from tests import tiny

MARKED = tiny.articles(3, seed=7)
RAW = [replace(document, mentions=None) for document in MARKED]
FIRST_RUN = """
import json, sys
from cdecr_hf import Resolver
from cdecr_hf.cli import main

def heavy():
    return sorted({"torch", "transformers", "faiss"} & set(sys.modules))

folder, model = sys.argv[1:]
words = ["resolve", f"{folder}/in.jsonl", "--model", model, "--precision", "int8", "--device", "cpu", "--quiet"]
assert main([*words, "--output", f"{folder}/out.jsonl"]) == 0
plain = heavy()
assert main([*words, "--output", f"{folder}/stored.jsonl", "--store", f"{folder}/store"]) == 0
stored = heavy()

from transformers import AutoModel
from transformers.pipelines import get_supported_tasks
print(json.dumps([plain, stored, type(AutoModel.from_pretrained(model)).__name__, get_supported_tasks()]))
"""


@pytest.fixture(scope="module")
def first_run(tiny_checkpoint, tmp_path_factory):
    """The folder of a process that starts with an empty cache, and what it printed."""
    folder = tmp_path_factory.mktemp("first-run")
    write_documents(RAW, folder / "in.jsonl")
    command = [sys.executable, "-c", FIRST_RUN, folder, tiny_checkpoint]
    environment = os.environ | {"HF_ASSETS_CACHE": str(folder / "cache")}
    return folder, json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


@pytest.fixture
def exported(first_run, tiny_checkpoint, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", first_run[0] / "cache")
    with monkeypatch.context() as patch:
        patch.setattr(loading, "_export", lambda *_: pytest.fail("it was exported again"))
        return Resolver.from_pretrained(tiny_checkpoint, precision="int8", device="cpu")


@pytest.fixture(scope="module")
def exact(tiny_checkpoint):
    return Resolver.from_pretrained(tiny_checkpoint, precision="fp32", device="cpu")


def events(documents):
    clusters = {}
    for document in documents:
        for mention in document.mentions:
            clusters.setdefault(mention.cluster, set()).add((document.id, mention.start, mention.end))
    return {frozenset(cluster) for cluster in clusters.values()}


def test_even_the_first_run_imports_no_torch_and_only_a_store_imports_faiss(first_run):
    assert first_run[1][:2] == [[], ["faiss"]]


def test_transformers_knows_our_classes_though_it_is_imported_later(first_run):
    *_, auto, tasks = first_run[1]
    assert auto == "CdecrModel" and "cross-document-event-coreference" in tasks


def test_the_export_and_torch_give_the_same_clusters(first_run, exported, exact):
    expected = events(exact.resolve(RAW).documents)
    assert max(map(len, expected)) > 1
    assert events(read_documents(first_run[0] / "out.jsonl")) == expected
    assert events(exported.resolve(MARKED).documents) == events(exact.resolve(MARKED).documents)
    assert exported.signature() == exact.signature()


def test_each_exported_step_computes_what_torch_does(exported, exact, monkeypatch):
    run, seen = exported.networks.run, set()

    def checked(step, *inputs):
        found = run(step, *inputs)
        expected = np.asarray(TorchNetworks(exact.model).run(step, *map(np.array, inputs)), float)
        # ONNX Runtime's sigmoid is exact only to about 1e-7, which shows in a batch of tiny probabilities.
        assert np.linalg.norm(found - expected) <= (0.1 if step == "read" else 1e-3) * np.linalg.norm(expected) + 1e-6
        seen.add(step)
        return found

    monkeypatch.setattr(exported.networks, "run", checked)
    for documents in (RAW, MARKED, ["quake"], [""]):
        exported.resolve(documents)
    assert seen == {"read", "detect", "pool", "compare", "link"}


def test_threads_change_no_result(exported, monkeypatch):
    monkeypatch.setattr(resolving, "CHUNK_CHARACTERS", 500)
    found = []
    for exported.networks.threads in (1, 3):
        found.append(exported.resolve(RAW).documents)
    assert found[0] == found[1]


def test_the_model_loads_when_asked_for_and_keeps_changed_settings(exported, tmp_path):
    exported.config.threshold = 0.77
    assert isinstance(exported.model, CdecrModel)
    exported.config.neighbours = 3
    exported.save_pretrained(tmp_path)
    saved = Resolver.from_pretrained(tmp_path, precision="fp32")
    assert (saved.config.threshold, saved.config.neighbours) == (0.77, 3)
    assert saved.signature() == exported.signature()


def test_a_changed_checkpoint_is_exported_again(exported, tiny_checkpoint, tmp_path):
    shutil.copytree(tiny_checkpoint, folder := tmp_path / "changed")
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        Resolver.from_pretrained(folder, precision="int8", device="cpu")


@pytest.mark.parametrize("damage", [lambda x: b"", lambda x: x[:-30], lambda x: x.replace(b"weights", b"weighds")])
def test_a_damaged_copy_is_made_again(damage, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path)
    files = cached(["key"], lambda: {"graph": b"weights"})
    [path] = tmp_path.rglob("*.zip")
    path.write_bytes(damage(path.read_bytes()))
    assert cached(["key"], lambda: files) == read_files(path) == files


def test_a_cache_that_cannot_be_written_is_survived(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path / "file")
    with caplog.at_level(logging.WARNING, "cdecr_hf"):
        assert cached(["key"], lambda: {"graph": b"weights"}) == {"graph": b"weights"}
    assert "HF_ASSETS_CACHE" in caplog.text


def test_training_in_int8_leaves_no_copy(first_run, labelled, tiny_backbone, tmp_path, monkeypatch):
    from cdecr_hf.training import parse_arguments, train

    [path], exports = first_run[0].glob("cache/**/*.zip"), []
    monkeypatch.setattr(exporting, "export", lambda model: exports.append(model) or read_files(path))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path / "cache")
    files = ["--train_file", labelled[1], "--validation_file", labelled[1], "--backbone", tiny_backbone]
    flags = ["--max_steps", 1, "--use_cpu", "--output_dir", tmp_path / "run", "--adapter_dir", tmp_path / "adapter"]
    train(*parse_arguments([str(word) for word in (*files, *flags, "--set", "model.view_size=16")]))
    assert exports and not (tmp_path / "cache").exists()


def test_scaling_each_token_keeps_small_ones_beside_a_huge_one(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    random = np.random.default_rng(0)
    weights, states = random.normal(size=(2, 16, 16)).astype(np.float32)
    states[0] *= 1000

    def error(per_token):
        sides = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [16, 16])] for name in "xy"]
        product = helper.make_node("MatMul", ["x", "w"], ["y"], "product")
        graph = helper.make_graph([product], "g", *sides, [numpy_helper.from_array(weights, "w")])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
        with exporting._silence():
            files = {"read.onnx": exporting._quantized(model, per_token=per_token).SerializeToString()}
        found = ExportedNetworks(None, None, None, lambda: files).run("read", states)
        return np.linalg.norm((found - states @ weights)[1:]) / np.linalg.norm(states[1:] @ weights)

    assert error(per_token=True) < 0.02 < 0.5 < error(per_token=False)
    assert logging.root.handlers == [], "the export would have every later message printed twice"
