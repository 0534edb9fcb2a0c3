import json
import re
import shutil

import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from cdecr_hf import InputError, Resolver
from cdecr_hf.documents import to_record
from cdecr_hf.models import CdecrConfig, CdecrModel
from cdecr_hf.models.checkpoint import load_backbone, load_config, save_adapter
from cdecr_hf.models.locating import SHIPPED
from cdecr_hf.resolve.pipeline import TASK
from tests import tiny

ARTICLES = tiny.articles(2, seed=2)


@pytest.fixture(scope="module")
def saved(tiny_backbone, tmp_path_factory):
    """One model, whose backbone has changed by rank 2 in one layer and wholly in another, in both forms."""
    folder, base = tmp_path_factory.mktemp("saved"), load_backbone(str(tiny_backbone))
    torch.manual_seed(0)
    model = CdecrModel(CdecrConfig(text_config=base.config, view_size=16, linker=True))
    model.encoder.backbone.load_state_dict(base.state_dict())
    attention = model.encoder.backbone.encoder.layer[0].attention.self
    attention.query.weight.data += torch.randn(32, 2) @ torch.randn(2, 32) / 100
    attention.key.weight.data += torch.randn(32, 32) / 100
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    Resolver(model, tokenizer).save_pretrained(folder / "full")
    save_adapter(model, tokenizer, folder / "fast", str(tiny_backbone))
    return folder


def records(resolver):
    return [to_record(document) for document in resolver.resolve(ARTICLES).documents]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_an_adapter_stores_only_what_changed_and_loads_as_the_whole(saved):
    stored = load_file(saved / "fast" / "adapter.safetensors")
    changed = {key.split("self.")[1]: tuple(value.shape) for key, value in stored.items() if "backbone" in key}
    assert changed == {"query.weight.up": (32, 2), "query.weight.down": (2, 32), "key.weight": (32, 32)}
    whole, adapted = (AutoModel.from_pretrained(saved / name).state_dict() for name in ("full", "fast"))
    torch.testing.assert_close(adapted, whole, atol=1e-4, rtol=1e-3)


def test_a_loaded_adapter_saves_as_a_checkpoint_that_needs_no_backbone(saved, tmp_path):
    resolver = Resolver.from_pretrained(saved / "fast")
    resolver.save_pretrained(tmp_path)
    assert load_config(tmp_path).adapter_of is None
    assert records(Resolver.from_pretrained(tmp_path)) == records(resolver)


def test_a_shipped_adapter_is_the_default_of_resolver_and_pipeline(saved, monkeypatch):
    default = PIPELINE_REGISTRY.check_task(TASK)[1]["default"]
    assert default["model"][0] == str(SHIPPED / "fast")
    monkeypatch.setattr("cdecr_hf.models.locating.SHIPPED", saved)
    monkeypatch.setitem(default, "model", (str(saved / "fast"), default["model"][1]))
    assert pipeline(TASK)(ARTICLES) == records(Resolver.from_pretrained())


def test_the_pipelines_default_is_the_shipped_checkpoint():
    if not (SHIPPED / "fast").is_dir():
        pytest.skip("no checkpoint is shipped")
    config = load_config("fast")
    if not try_to_load_from_cache(config.adapter_of, "model.safetensors", revision=config.backbone_revision):
        pytest.skip("the shipped checkpoint's backbone has not been downloaded")
    assert pipeline(TASK, precision="fp32")(ARTICLES) == records(Resolver.from_pretrained(precision="fp32"))


def test_the_pipeline_takes_a_local_backbone_and_a_precision(saved, tiny_backbone, tmp_path):
    shutil.copytree(saved / "fast", moved := tmp_path / "moved")
    edit_json(moved / "config.json", adapter_of=str(tmp_path / "gone"))
    piped = pipeline(TASK, str(moved), model_kwargs={"backbone": str(tiny_backbone)}, precision="bf16")
    assert piped(ARTICLES) == records(Resolver.from_pretrained(saved / "fast", precision="bf16"))


@pytest.mark.parametrize("part", ["weights", "vocabulary"])
def test_an_adapter_refuses_a_changed_backbone(part, saved, tiny_backbone, tmp_path):
    shutil.copytree(tiny_backbone, other := tmp_path / "other")
    Resolver.from_pretrained(saved / "fast", backbone=str(other))
    if part == "weights":
        tensors = {key: value.clone() for key, value in load_file(other / "model.safetensors").items()}
        tensors["embeddings.word_embeddings.weight"][7, 7] += 1e-3
        save_file(tensors, other / "model.safetensors", {"format": "pt"})
    else:
        (other / "tokenizer.json").write_text((other / "tokenizer.json").read_text().replace('"quake"', '"quack"'))
    with pytest.raises(InputError, match="not the backbone that this checkpoint was trained on"):
        Resolver.from_pretrained(saved / "fast", backbone=str(other))


@pytest.mark.parametrize("form", ["full", "fast"])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 99}, "format version 99.*upgrade cdecr-hf"),
        ({"detector": True}, "lacks weights .* detector"),
        ({}, "damaged"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_is_refused(form, changes, cause, saved, tmp_path):
    shutil.copytree(saved / form, folder := tmp_path / form)
    edit_json(folder / "config.json", **changes)
    if not changes:
        file = next(folder.glob("*.safetensors"))
        file.write_bytes(file.read_bytes()[:-100])
    for load in (Resolver.from_pretrained, AutoModel.from_pretrained):
        with pytest.raises(InputError, match=cause):
            load(folder)


def test_what_is_no_checkpoint_is_refused(tiny_backbone, tmp_path):
    with pytest.raises(InputError, match="not a cdecr-hf checkpoint"):
        Resolver.from_pretrained(tiny_backbone)
    with pytest.raises(InputError, match=r"no config\.json"):
        Resolver.from_pretrained(tmp_path)


def test_an_adapter_keeps_to_the_revision_of_its_backbone(saved, tiny_backbone, tmp_path, monkeypatch):
    repository, old, new = tmp_path / "cache" / "models--owner--backbone", "a" * 40, "b" * 40
    shutil.copytree(tiny_backbone, repository / "snapshots" / old)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(old)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    resolver = Resolver.from_pretrained(saved / "full")
    save_adapter(resolver.model, resolver.tokenizer, tmp_path / "adapter", "owner/backbone")
    assert load_config(tmp_path / "adapter").backbone_revision == old

    shutil.copytree(tiny_backbone, changed := repository / "snapshots" / new)
    (changed / "model.safetensors").write_bytes(b"changed")
    (changed / "tokenizer.json").write_bytes(b"changed")
    (repository / "refs" / "main").write_text(new)
    assert records(Resolver.from_pretrained(tmp_path / "adapter")) == records(Resolver.from_pretrained(saved / "fast"))


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_the_shipped_checkpoints_pin_their_backbones(name):
    assert re.fullmatch("[0-9a-f]{40}", load_config(name).backbone_revision)
