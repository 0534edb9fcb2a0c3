import csv
import re
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from cdecr_hf import Resolver, Reviewer, read_documents, score_documents, write_documents
from cdecr_hf.cli import main
from tests import tiny
from tests.review.helpers import MARK, alone, events, resolved
from tests.training.runs import short


@pytest.fixture
def resolve(reviewer, loopback, tiny_checkpoint, tmp_path):
    """Runs the command on raw articles, with the LLM that knows their events."""
    write_documents([replace(d, mentions=None, annotated=None) for d in tiny.articles(4)], tmp_path / "in.jsonl")
    usual = ["resolve", tmp_path / "in.jsonl", "--model", tiny_checkpoint, "--llm", "m", "--base-url", loopback.url]
    return lambda *words: main([str(word) for word in (*usual, *words)])


def test_descriptions_become_labels(resolve, tmp_path):
    assert resolve("--output", tmp_path / "out.csv", "--llm-every-story") == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        labels = {row["label"] for row in csv.DictReader(file)}
    assert len(labels) == 12 and {label.split(" in ")[0] for label in labels} == set(tiny.KINDS)


def test_a_useless_llm_gives_the_local_events_and_status_1(resolve, llm, tiny_checkpoint, tmp_path, capsys):
    llm.always = lambda body: llm.reply("As a language model...")
    assert resolve("--output", tmp_path / "out.jsonl", "--quiet") == 1
    assert "left the local result: 1 (no usable answer)" in capsys.readouterr().err
    local = Resolver.from_pretrained(tiny_checkpoint).resolve(read_documents(tmp_path / "in.jsonl"), progress=False)
    assert events(read_documents(tmp_path / "out.jsonl")) == events(local.documents)


@pytest.mark.parametrize("mode", ["review", "summaries"])
def test_a_dry_run_sends_and_writes_nothing(resolve, llm, tmp_path, capsys, mode):
    assert resolve("--dry-run", "--llm-mode", mode, "--output", tmp_path / "out.jsonl", "--store", tmp_path / "s") == 0
    assert re.match(r"Would send [1-9]\d* requests?: about", capsys.readouterr().out)
    assert not llm.requests and not (tmp_path / "out.jsonl").exists() and not (tmp_path / "s").exists()


def test_a_budget_and_a_limit_of_requests_reach_the_review(resolve, llm):
    words = ["--llm-every-story", "--llm-budget", 0.5, "--llm-pack-marks", 10, "--quiet"]
    assert resolve(*words, "--max-requests", 1) == 1 and len(llm.requests) == 1
    assert resolve(*words) == 0
    assert sum(len(MARK.findall(prompt)) for prompt in llm.prompts) == 18


def test_a_killed_review_pays_again_only_for_the_request_under_way(reviewer, loopback, tmp_path):
    arrived, killed = threading.Event(), threading.Event()

    def hang(body):
        arrived.set()
        killed.wait()

    loopback.script = [lambda body: None] * 3 + [hang]
    documents = resolved(2, 12, alone)
    write_documents(documents, tmp_path / "in.jsonl")
    code = "import sys; from cdecr_hf import Reviewer, read_documents; "
    code += "Reviewer('m', sys.argv[1], pack_marks=10, concurrency=1).review(list(read_documents(sys.argv[2])))"
    with subprocess.Popen([sys.executable, "-c", code, loopback.url, tmp_path / "in.jsonl"]) as run:
        try:
            assert arrived.wait(60)
        finally:
            run.kill()
            killed.set()
    reviewed = Reviewer("m", loopback.url, pack_marks=10, concurrency=1).review(documents)
    assert events(reviewed.documents) == events(resolved(2, 12))
    assert len(loopback.prompts) == len(set(loopback.prompts)) + 1


def test_examples_and_guidelines_reach_the_llm(resolve, llm, labelled, tmp_path):
    (tmp_path / "rules.txt").write_text("A goal counts as its match.")
    assert resolve("--llm-examples", labelled[1], "--llm-guidelines", tmp_path / "rules.txt", "--quiet") == 0
    sent = llm.requests[0].content.decode()
    assert "A goal counts as its match." in sent and next(read_documents(labelled[1])).text[:17] in sent


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--llm-examples x", "--llm-examples needs --llm MODEL"),
        ("--dry-run", "--dry-run needs --llm MODEL"),
        ("--llm m --workflow two-step --llm-context 9000", "--llm-context is for a review"),
        ("--llm m --llm-mode review --workflow two-step", "--workflow is for summaries"),
        ("--llm m --llm-budget nan", "share from 0 to 1"),
        ("--llm m --llm-guidelines absent.txt", "absent.txt"),
        ("--llm m --llm-examples absent.jsonl", "absent.jsonl"),
    ],
)
def test_options_that_do_not_go_together_are_refused(words, message, capsys):
    assert main(["resolve", "in.jsonl", *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_python_gets_the_reviews_counts(reviewer, tiny_checkpoint):
    resolver = Resolver.from_pretrained(tiny_checkpoint)
    result = resolver.resolve(tiny.articles(2), reviewer=reviewer(every_story=True), progress=False)
    assert (result.review.mentions, result.review.failed) == (18, 0)
    assert len(result.events) == 6
    assert all(event.label == event.mentions[0].mention.description for event in result.events)


def test_a_model_learns_the_conventions_of_its_reviewed_output(resolve, llm, tiny_checkpoint, tmp_path):
    from cdecr_hf.training import parse_arguments, train

    def merged(documents):
        """To this LLM, a quake and the fire after it are one event."""
        return [
            replace(d, mentions=tuple(replace(m, cluster=m.cluster.replace("fire", "quake")) for m in d.mentions))
            for d in documents
        ]

    right = llm.answer
    llm.answer = lambda body: right({"messages": [{"content": _fires_as_quakes(body["messages"][-1]["content"])}]})
    for name, articles in (("train", tiny.articles(12)), ("dev", tiny.articles(4, seed=1))):
        write_documents([replace(d, mentions=None, annotated=None) for d in articles], tmp_path / "in.jsonl")
        assert resolve("--output", tmp_path / f"{name}.jsonl", "--llm-every-story", "--quiet") == 0
    flags = ["--train_file", tmp_path / "train.jsonl", "--validation_file", tmp_path / "dev.jsonl"]
    flags += ["--start_from", tiny_checkpoint, "--output_dir", tmp_path / "mine", "--learning_rate", 5e-3]
    flags += ["--num_train_epochs", 24, "--eval_strategy", "no"]
    mine = train(
        *parse_arguments([str(word) for word in (*short("fast", "stages.linker.arguments.learning_rate=6e-3"), *flags)])
    )

    rest = merged(tiny.articles(4, seed=2))
    before, after = (
        score_documents(rest, Resolver.from_pretrained(model).resolve(rest, summaries=False).documents).conll_f1
        for model in (tiny_checkpoint, mine)
    )
    assert after > before + 0.05


def _fires_as_quakes(prompt):
    return prompt.replace("[fire|", "[quake|").replace("[blaze|", "[quake|")
