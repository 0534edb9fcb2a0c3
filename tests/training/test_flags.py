import json
import logging
from itertools import count

import numpy as np
import pytest
import torch
from torch.nn import functional
from transformers import TrainingArguments

import train_cdecr
from cdecr_hf import InputError, Resolver
from cdecr_hf.training.data import Corpus, Data
from cdecr_hf.training.linker_stage import LinkerStage
from cdecr_hf.training.retriever_stage import RetrieverStage
from tests import tiny
from tests.training.runs import NO_DROPOUT, distance, evaluations, losses, results, state, weights


def test_help_lists_our_flags_and_the_trainers(capsys):
    with pytest.raises(SystemExit, match="0"):
        train_cdecr.main(["--help"])
    printed = capsys.readouterr().out
    assert all(flag in printed for flag in ("--recipe", "--start_from", "--push_to_hub", "--warmup_steps"))


def test_bad_input_is_one_message_and_exit_2(capsys):
    assert train_cdecr.main(["--recipe", "quick"]) == 2
    assert capsys.readouterr().err.startswith(
        "train_cdecr.py: there is no recipe 'quick': give accurate, cascade, fast, paper"
    )


def test_steps_are_counted_in_each_stage(run):
    folder = run("paper", "--max_steps", 5, "--eval_strategy", "steps", "--eval_steps", 2)
    assert list(evaluations(folder, "retriever")) == list(evaluations(folder, "cross_encoder")) == [2, 4, 5]


def test_a_run_without_evaluations_still_ends_with_scores(run):
    folder = run("fast", "--max_steps", 1, "--eval_strategy", "no")
    assert evaluations(folder, "encoder") == {}
    assert results(folder)["validation"]["validation.jsonl"]["conll_f1"] > 0


@pytest.mark.parametrize("recipe", ["cascade", "paper"])
def test_bf16_runs_the_layers_in_bf16_and_keeps_float32_weights(recipe, run):
    seen = set()

    def note(module, inputs, output):
        if type(module).__name__.endswith("Intermediate"):
            seen.add((module.training, output.dtype))

    with torch.nn.modules.module.register_module_forward_hook(note):
        folder = run(recipe, "--bf16", "--max_steps", 2)
    assert (True, torch.bfloat16) in seen
    assert (True, torch.float32) not in seen
    assert all(tensor.dtype == torch.float32 and tensor.isfinite().all() for tensor in weights(folder).values())


@pytest.mark.filterwarnings("ignore:.*gradient_checkpointing.*:FutureWarning")
@pytest.mark.parametrize("recipe", ["cascade", "paper"])
def test_gradient_checkpointing_recomputes_and_changes_nothing(recipe, run, trained, monkeypatch):
    from transformers import modeling_utils

    calls, checkpoint = [], modeling_utils.checkpoint
    monkeypatch.setattr(modeling_utils, "checkpoint", lambda *a, **k: (calls.append(1), checkpoint(*a, **k))[1])
    assert distance(run(recipe, "--gradient_checkpointing"), trained(recipe)) < 1e-4
    assert calls


def test_batch_flags_split_the_recipes_batch_and_keep_its_loss(run):
    # With every centroid a rival, the retriever's loss does not depend on what else is in the forward pass.
    flags, changes = ["--max_steps", 2, "--logging_steps", 1], [NO_DROPOUT, "stages.retriever.options.rivals=99"]
    whole = run("paper", *flags, changes=changes)
    for split in (["--per_device_train_batch_size", 8], ["--gradient_accumulation_steps", 2]):
        folder = run("paper", *flags, *split, changes=changes)
        for stage in ("retriever", "cross_encoder"):
            assert state(folder, stage)["train_batch_size"] == 8
            assert losses(folder, stage) == pytest.approx(losses(whole, stage), rel=1e-3)


def test_the_retrievers_loss_is_the_papers(trained):
    resolver, corpus = Resolver.from_pretrained(trained("paper"), device="cpu"), Corpus.of("c", tiny.articles(4))
    args = TrainingArguments(use_cpu=True, disable_tqdm=True)
    stage = RetrieverStage(resolver.model, resolver.tokenizer, Data([corpus], []), args, members=50, rivals=2)
    stage.begin_epoch(np.random.default_rng(0))

    vectors = torch.cat([torch.tensor(resolver.encode([d])[1].vectors) for d in corpus.documents]).float()
    labels, batch = torch.from_numpy(corpus.labels()), np.array([0, 13, 20])
    scores = vectors[batch] @ torch.stack([vectors[labels == label].mean(0) for label in range(12)]).T
    in_play = sorted({*labels[batch].tolist(), *scores.topk(2).indices.flatten().tolist()})
    targets = torch.tensor([in_play.index(label) for label in labels[batch].tolist()])
    expected = functional.cross_entropy(scores[:, in_play], targets, reduction="sum")
    assert len(in_play) < 12
    assert stage.loss(batch).item() == pytest.approx(expected.item(), rel=0.01)


@pytest.mark.parametrize("flags", [[], ["--eval_steps", 2], ["--save_steps", 3]])
def test_early_stopping_stops_and_keeps_the_best(flags, run, trained, monkeypatch):
    scores, snapshots = [0.1, 0.5, 0.3, 0.4, 0.9], []

    def validate(stage):
        snapshots.append({key: value.clone() for key, value in stage.model.state_dict().items()})
        return {"score": scores[len(snapshots) - 1]}

    start = ["--start_from", trained("fast"), "--stages", "linker", "--num_train_epochs", 20]
    monkeypatch.setattr(LinkerStage, "validate", validate)
    kept = weights(run("fast", *start, *flags, changes=["stages.linker.patience=2"]))
    assert [all(torch.equal(kept[key], x[key]) for key in kept) for x in snapshots] == [False, True, False, False]


def test_evaluate_prints_the_scores_that_training_ended_with(trained, files, capsys):
    folder = trained("cascade")
    capsys.readouterr()
    assert train_cdecr.main(["--evaluate", str(folder), *files[2:], "--use_cpu"]) == 0
    scores = json.loads(capsys.readouterr().out)["validation"]["validation.jsonl"]
    assert scores["conll_f1"] == pytest.approx(results(folder)["validation"]["validation.jsonl"]["conll_f1"])


def test_a_finished_run_is_not_trained_again_nor_overwritten(run, trained, tmp_path):
    folder = trained("fast")
    written = (folder / "model.safetensors").stat().st_mtime_ns
    run("fast", "--output_dir", folder, "--logging_steps", 7)
    with pytest.raises(InputError, match="other settings or data"):
        run("fast", "--output_dir", folder, "--adam_beta1", 0.5)
    assert (folder / "model.safetensors").stat().st_mtime_ns == written

    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        run("fast", "--output_dir", tmp_path)


def test_a_split_is_scored_on_its_own_files(trained, files, capsys):
    evaluate = ["--evaluate", str(trained("fast")), "--use_cpu"]
    capsys.readouterr()
    assert train_cdecr.main([*evaluate, *files[2:], "--test_file", files[1]]) == 0
    assert list(json.loads(capsys.readouterr().out)["test"]) == ["train.jsonl"]
    assert train_cdecr.main([*evaluate, *files[2:], "--split", "test"]) == 2
    assert "--test_file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "advice"), [("--lerning_rate 1", "did you mean --learning_rate?"), ("--max_steps many", "see --help")]
)
def test_a_mistyped_flag_gets_one_line(flags, advice, capsys):
    with pytest.raises(SystemExit, match="2"):
        train_cdecr.main(flags.split())
    [line] = capsys.readouterr().err.splitlines()
    assert flags.split()[0] in line and line.endswith(advice)


def test_a_long_stage_says_early_how_long_it_will_take(run, monkeypatch, caplog):
    monkeypatch.setattr("cdecr_hf.training.fitting.monotonic", count(step=40 * 60).__next__)
    with caplog.at_level(logging.INFO, "cdecr_hf"):
        run("fast", "--max_steps", 4)
    [forecast] = [message for message in caplog.messages if message.startswith("Stage encoder has")]
    assert "2 more steps, which will take about 1 h 20 min" in forecast
