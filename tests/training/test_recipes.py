import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import expit, logit
from transformers import AutoModel, AutoTokenizer, pipeline

from cdecr_hf import InputError, Resolver, read_documents, write_documents
from cdecr_hf.documents import as_documents
from cdecr_hf.linking import Pairs
from cdecr_hf.linking.networks import CrossEncoderScorer
from cdecr_hf.models import CdecrConfig
from cdecr_hf.models.checkpoint import layer_of
from cdecr_hf.models.pairing import pair_keys
from cdecr_hf.training import RunArguments, parse_arguments, preparing, train
from cdecr_hf.training import run as running
from cdecr_hf.training.preparing import check_recipe, load_data
from cdecr_hf.training.recipe import Recipe
from tests import tiny
from tests.training.runs import ROOT, SMALL, clusters, distance, evaluations, results, state, weights

ARTICLES = tiny.articles(2, seed=2)


@pytest.mark.parametrize("recipe", SMALL)
def test_a_recipe_reloads_with_equal_predictions(recipe, run, monkeypatch):
    finish, seen = running._finish, []
    monkeypatch.setattr(running, "_finish", lambda resolver, *rest: (finish(resolver, *rest), seen.append(resolver)))
    folder = run(recipe)
    expected = clusters(Resolver(seen[0].model, seen[0].tokenizer).resolve(ARTICLES).documents)
    assert len({confidence for *_, confidence in expected}) > 1

    auto = Resolver(AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder))
    assert clusters(auto.resolve(ARTICLES).documents) == expected
    assert clusters(Resolver.from_pretrained(folder, device="cpu").resolve(ARTICLES).documents) == expected
    piped = pipeline("cross-document-event-coreference", model=str(folder), device="cpu")(ARTICLES)
    assert clusters(as_documents(piped)) == expected


def test_the_paper_recipe_holds_table_8():
    recipe = Recipe.load("paper")
    table = {
        name: (s.arguments["learning_rate"], s.batch_size, s.arguments["num_train_epochs"], s.patience)
        for name, s in recipe.stages.items()
    }
    assert table == {"retriever": (1e-5, 16, 50, 10), "cross_encoder": (6e-6, 16, 20, 5)}
    assert (recipe.stages["cross_encoder"].options["neighbours"], recipe.model["neighbours"]) == (20, 10)
    assert recipe.backbone == "FacebookAI/roberta-large"


def test_the_papers_cross_encoder_starts_from_the_fresh_backbone(run, backbones):
    rates = ["stages.retriever.arguments.learning_rate=1e-2", "stages.cross_encoder.arguments.learning_rate=0.0"]
    got = weights(run("paper", "--max_steps", 3, changes=rates))
    original = {key: value for key, value in weights(backbones["paper"]).items() if "pooler" not in key}
    assert all(torch.equal(got[f"cross_encoder.backbone.{key}"], value) for key, value in original.items())
    moved = [(got[f"encoder.backbone.{key}"] - value).abs().max() for key, value in original.items()]
    assert 0 < max(moved) < 0.03


def test_parts_keep_the_first_layers_and_adapt_the_last(run, backbones, tmp_path):
    changes = ["model.layers=1", "stages.cross_encoder.lora_layers=1"]
    got = weights(folder := run("cascade", "--adapter_dir", tmp_path / "adapter", changes=changes))
    original = {key: value for key, value in weights(backbones["cascade"]).items() if "pooler" not in key}

    def layers(part, changed):
        mine = {key: got[name] for key in original if (name := f"{part}.backbone.{key}") in got}
        return {layer_of(key) for key, value in mine.items() if torch.equal(value, original[key]) != changed}

    assert layers("encoder", False) == {-1, 0} and layers("encoder", True) == {0}
    assert layers("cross_encoder", False) == {-1, 0, 1} and layers("cross_encoder", True) == {1}
    adapted, report = AutoModel.from_pretrained(tmp_path / "adapter", output_loading_info=True)
    assert not report["unexpected_keys"]
    torch.testing.assert_close(adapted.state_dict(), got, atol=1e-4, rtol=1e-3)
    further = run("cascade", "--start_from", folder, "--learning_rate", 0, "--stages", "cross_encoder")
    assert distance(folder, further) == 0, "a checkpoint's parts keep their own numbers of layers"


def test_a_cross_encoder_added_to_a_checkpoint_starts_from_its_encoder(run, trained):
    got = weights(run("cascade", "--start_from", trained("fast"), "--stages", "cross_encoder", "--learning_rate", 0))
    backbone = {key: value for key, value in weights(trained("fast")).items() if key.startswith("encoder.backbone")}
    assert backbone and all(torch.equal(got[f"cross_{key}"], value) for key, value in backbone.items())


def test_only_unsure_pairs_get_the_blend(trained):
    resolver = Resolver.from_pretrained(trained("cascade"))
    assert list(resolver.config.blend) != list(CdecrConfig.blend), "validation has chosen it"
    table, (a, b) = resolver.encode(ARTICLES)[1], np.triu_indices(18, 1)
    pairs, slow = Pairs(table, a, b), resolver.scorer.second
    linked = resolver.scorer.first(pairs)
    low, high = np.quantile(linked, [0.8, 0.95])
    found = replace(resolver.scorer, unsure=(low, high), blend=(0.5, 2, -1))(pairs)
    unsure = (low <= linked) & (linked <= high)
    assert sorted(slow.known[table]) == pair_keys(a, b)[unsure].tolist()
    judged = logit(slow(pairs[unsure]))
    np.testing.assert_allclose(found[unsure], expit(0.5 * logit(linked[unsure]) + 2 * judged - 1), atol=1e-4)
    assert (found[~unsure] == linked[~unsure]).all()


def test_no_stage_asks_a_cross_encoder_that_has_not_been_trained(run, monkeypatch):
    monkeypatch.setattr(CrossEncoderScorer, "__call__", lambda *_: pytest.fail("a pair was judged"))
    monkeypatch.setattr(running, "_finish", lambda *_: None)
    folder = run("cascade", changes=["model.unsure=[0, 1]", "stages.linker.arguments.eval_strategy=epoch"])
    assert evaluations(folder, "encoder") and evaluations(folder, "linker")


def test_the_cross_encoder_draws_as_many_pairs_as_the_recipe_says(run):
    changes = ["stages.cross_encoder.options.pairs=24", "stages.cross_encoder.batch_size=8"]
    assert state(run("cascade", changes=changes), "cross_encoder")["global_step"] == 3


def test_data_without_summaries_gives_the_baseline(run, trained, files, tmp_path):
    plain = [replace(d, mentions=tuple(replace(m, summary=None) for m in d.mentions)) for d in tiny.articles(3)]
    write_documents(plain, tmp_path / "plain.jsonl")
    baseline = run("paper", "--max_steps", 1, data=["--train_file", tmp_path / "plain.jsonl", *files[2:]])
    for folder, spans in ((baseline, 2), (trained("paper"), 4)):
        resolver = Resolver.from_pretrained(folder)
        assert resolver.encode(ARTICLES)[1].vectors.shape == (18, spans * 32)
        assert resolver.model.cross_encoder.classifier[0].weight.shape == (spans * 32, 3 * spans * 32)


def test_paraphrases_get_their_own_prefix_and_a_files_name_changes_nothing(run, files, tmp_path, monkeypatch):
    def prefixes(*data):
        config = Resolver.from_pretrained(run("paper", "--max_steps", 1, data=data)).config
        return {config.summary_prefix, config.cross_encoder_config.summary_prefix}

    shutil.copy(files[1], file := tmp_path / "gvc_paraphrased.train.jsonl")
    assert prefixes("--train_file", file, *files[2:]) == {"Elaboration: "}
    documents = [Path(file) for file in files[1::2]]
    monkeypatch.setattr(
        preparing, "load_split", lambda _, split, **__: list(read_documents(documents[split != "train"]))
    )
    assert prefixes("--dataset", "gvc_paraphrased") == {"Paraphrase: "}


def test_labels_are_ignored_in_a_corpus_configs_and_in_a_file_that_is_named(files, tmp_path):
    for name in ("gvc.train.jsonl", "gvc.validation.jsonl", "gvc_mine.jsonl", "named.jsonl"):
        shutil.copy(files[1], tmp_path / name)
    run = RunArguments(
        dataset=["gvc_summarized"],
        dataset_dir=str(tmp_path / "built"),
        source=[str(tmp_path / "gvc.train.jsonl"), str(tmp_path / "gvc.validation.jsonl")],
        train_file=[str(tmp_path / "gvc_mine.jsonl"), str(tmp_path / "named.jsonl")],
    )
    data = load_data(run, Recipe.load("fast", ["ignore_labels={named.jsonl: [misc]}", "look_alikes=0"]))
    assert [list(corpus.ignore) for corpus in data.train] == [["0"], [], ["misc"]]


def test_a_start_keeps_its_cross_encoder_unless_the_recipe_drops_it(run, trained):
    start = trained("cascade")
    kept = run("fast", "--start_from", start, "--max_steps", 1)
    assert distance(start, kept, "cross_encoder") == 0
    assert Resolver.from_pretrained(kept).config.unsure == Resolver.from_pretrained(start).config.unsure
    dropped = run("fast", "--start_from", start, "--max_steps", 1, changes=["model.cross_encoder_config=null"])
    assert not any(key.startswith("cross_encoder") for key in weights(dropped))
    assert parse_arguments(["--start_from", "accurate"])[0].recipe == "accurate"


@pytest.mark.parametrize("recipe", ["paper", "cascade"])
def test_no_pair_is_judged_twice(recipe, trained, monkeypatch):
    loaded, judged, judge = Resolver.from_pretrained(trained(recipe)), Counter(), CrossEncoderScorer.__call__

    def counting(self, pairs):
        judged.update(pair_keys(pairs.a, pairs.b).tolist())
        return judge(self, pairs)

    monkeypatch.setattr(CrossEncoderScorer, "__call__", counting)
    loaded.config.threshold, loaded.config.neighbours, loaded.config.unsure = 0.01, 3, (0, 1)
    resolver = Resolver(loaded.model, loaded.tokenizer)
    links = resolver.cluster(resolver.encode(ARTICLES)[1])
    assert len(judged) > len(links.a), "merges were checked on further pairs"
    assert set(judged.values()) == {1}


def test_starting_from_a_checkpoint_keeps_its_detector_on_data_without_annotated(run, trained, files, tmp_path):
    write_documents([replace(d, annotated=None) for d in tiny.articles(3, seed=3)], tmp_path / "own.jsonl")
    own = ["--train_file", tmp_path / "own.jsonl", *files[2:]]
    start, fresh = trained("fast"), run("fast", "--max_steps", 1, data=own)
    assert not Resolver.from_pretrained(fresh).config.detector
    folder = run("fast", "--start_from", start, "--seed", 1, "--learning_rate", 1e-5, data=own)
    assert Resolver.from_pretrained(folder).config.detector
    assert 0 < distance(start, folder, "detector") < 0.02
    assert 0 < distance(start, folder, "encoder") < 0.02
    assert distance(start, folder, "linker.idf") == 0


def test_stages_leave_the_other_parts_as_they_were(run, trained):
    start = trained("cascade")
    folder = run("cascade", "--start_from", start, "--stages", "linker")
    assert distance(start, folder, "encoder") == distance(start, folder, "cross_encoder") == 0
    assert distance(start, folder, "linker") > 0
    further = run("cascade", "--start_from", start, "--stages", "cross_encoder", "--learning_rate", 0)
    assert distance(start, further) == 0, "a trained cross-encoder is not started afresh"


def test_without_arguments_fast_trains_on_ecb_plus_in_the_working_folder(tiny_backbone, tmp_path, monkeypatch):
    (source := tmp_path / "source").mkdir()
    for seed, split in enumerate(("train", "validation", "test")):
        write_documents(tiny.articles(3, seed=seed), source / f"ecb_plus.{split}.jsonl")
    load, asked = Recipe.load, []

    def small(name, changes):
        asked.append(name)
        return replace(load(name, SMALL["fast"]), backbone=str(tiny_backbone))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Recipe, "load", small)
    built_on_the_way = train(*parse_arguments(["--source", "source", "--max_steps", "1", "--output_dir", "first"]))
    assert "ecb_plus_summarized" in results(built_on_the_way)["validation"]
    assert Path("cdecr/ecb_plus_summarized").is_dir()

    monkeypatch.setattr("cdecr_hf.corpora.building.build", None)
    assert train(*parse_arguments([])) == Path("runs/fast")
    assert asked == ["fast", "fast"]
    assert list(Resolver.from_pretrained("runs/fast").config.training["data"]) == ["ecb_plus_summarized"]


def test_a_recipe_extends_another_key_by_key(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: cascade\nstages: {linker: null, encoder: {batch_size: 8}}")
    (tmp_path / "mine.yaml").write_text("extends: base.yaml\nmodel: {neighbours: 3}")
    mine, base = Recipe.load(str(tmp_path / "mine.yaml"), ["stages.encoder.patience=7"]), Recipe.load("cascade")
    assert list(mine.stages) == ["encoder", "cross_encoder"]
    assert mine.stages["encoder"] == replace(base.stages["encoder"], batch_size=8, patience=7)
    assert (mine.backbone, mine.model["neighbours"], mine.model["linker"]) == (base.backbone, 3, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no settings"),
        ("extends: mine.yaml", "mine.yaml extends itself"),
        ("extends: fats", "there is no recipe 'fats'"),
        ("model: [", "is not a recipe"),
        ("backbone: b\nmodel: {}", "it has no stages"),
        ("extends: fast\nepochs: 3", "Key 'epochs' not in"),
        ("extends: fast\nignore_labels: {gvc: other}", "ignore_labels.gvc"),
        ("extends: fast\nstages: {encoder: 3}", "is not a recipe"),
        ("extends: fast\nmodel: {summary_prefix: '${oc.env:HOME}'}", "taken as written"),
        ('extends: "\\x24{oc.env:HOME}"', "taken as written"),
    ],
)
def test_a_bad_recipe_file_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Recipe.load(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(
    ("recipe", "flags", "cause"),
    [
        ("fast", "--set model.neighbors=3", "no setting 'neighbors'"),
        ("fast", "--set model.neighbours=many", "neighbours cannot be 'many'"),
        ("fast", "--set model.layers=0", "layers cannot be 0"),
        ("fast", "--set model.linker=false", "nothing scores its pairs"),
        ("fast", "--set model.rules=[footers]", "no rule 'footers'"),
        ("fast", "--set model.summary_prefix=${oc.env:HOME}", "taken as written"),
        ("fast", "--set neighbours", "NAME=VALUE"),
        ("fast", "--set thresholds=[50]", "between 0 and 1"),
        ("fast", "--set stages.linker.batch_size=big", "stages.linker.batch_size: Value 'big'"),
        ("fast", "--set stages.linker.batch_size=0", "at least 1"),
        ("fast", "--set stages.linker.options.k=3", "options of stage linker"),
        ("fast", "--set stages.linker.arguments.epochs=3", "stage linker: .*'epochs'"),
        ("fast", "--set stages.tuner.batch_size=3", "no stage 'tuner'"),
        ("fast", "--stages retriever", "no stage 'retriever'"),
        ("fast", "--stages linker", "no stage of this run trains the detector"),
        ("fast", "--start_from /nowhere", "no config.json"),
        ("fast", "--per_device_train_batch_size 7", "batch of 24"),
        ("fast", "--test_file test.jsonl", "goes with --evaluate"),
        ("fast", "--auto_find_batch_size", "cannot be used"),
        ("fast", "--resume_from_checkpoint elsewhere", "not a checkpoint of this run"),
        ("paper", "--set stages.cross_encoder.options.choose_by=b3", "choose_by is one of"),
        ("paper", "--set stages.linker.batch_size=8 stages.linker.options.neighbours=3", "stage linker"),
        ("paper", "--adapter_dir adapter", "trains the whole backbone"),
    ],
)
def test_bad_settings_are_refused_before_any_training(recipe, flags, cause, run, monkeypatch):
    monkeypatch.setattr(running, "run_stage", None)
    with pytest.raises(InputError, match=cause):
        run(recipe, *flags.split())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda d: replace(d, mentions=None), 'has no "mentions"'),
        (lambda d: replace(d, mentions=()), "fewer than two mentions"),
        (lambda d: replace(d, mentions=(replace(d.mentions[0], cluster=None),)), 'has no "cluster"'),
        (lambda d: replace(d, mentions=(replace(d.mentions[0], cluster=d.id),)), "no two mentions share"),
    ],
)
def test_bad_data_is_refused_with_the_files_name(spoil, cause, run, files, tmp_path):
    write_documents(map(spoil, ARTICLES), tmp_path / "bad.jsonl")
    with pytest.raises(InputError, match=f"bad.jsonl.*{cause}"):
        run("fast", data=["--train_file", tmp_path / "bad.jsonl", *files[2:]])


def test_training_files_need_validation_files(run, files):
    with pytest.raises(InputError, match="needs --validation_file"):
        run("fast", data=files[:2])


def test_the_benchmarks_recipes_are_valid():
    recipes = {path.stem: Recipe.load(str(path)) for path in (ROOT / "benchmarks" / "recipes").glob("*.yaml")}
    assert "paper_small" in recipes
    for recipe in recipes.values():
        check_recipe(recipe)
