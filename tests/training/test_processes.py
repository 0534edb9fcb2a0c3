import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from cdecr_hf import read_documents, write_documents
from cdecr_hf.cli import main
from cdecr_hf.resolve.resolver import CHUNK_CHARACTERS
from cdecr_hf.training import evaluate, parse_arguments
from tests import tiny
from tests.training.runs import ENVIRONMENT, NO_DROPOUT, clusters, distance, losses, results, state

STAGES = {"cascade": ("encoder", "linker", "cross_encoder"), "paper": ("retriever", "cross_encoder")}
FLAGS = ["--max_steps", 6, "--logging_steps", 1, "--learning_rate", 1e-3, "--set", NO_DROPOUT]


def launch(*arguments):
    """What `accelerate launch` prints with two CPU processes. Its `--cpu` would silently start only one."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = ["--main_process_ip", "127.0.0.1", "--main_process_port", free.getsockname()[1]]
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, *place]
    env = os.environ | ENVIRONMENT | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run([*map(str, [*command, *arguments])], env=env, text=True, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Articles that fill three chunks, so that the processes get unequal shares."""
    articles = tiny.articles(4, seed=5)
    padding = "\n" + " " * int(2.5 * CHUNK_CHARACTERS / len(articles))
    path = tmp_path_factory.mktemp("large") / "large.jsonl"
    write_documents([replace(d, text=d.text + padding) for d in articles], path)
    return path


@pytest.fixture(scope="module")
def in_two(command, trained, large, tmp_path_factory):
    folders = {recipe: tmp_path_factory.mktemp("two") for recipe in STAGES}
    scoring = ["--evaluate", str(trained("paper", *FLAGS)), "--validation_file", str(large), "--use_cpu"]
    runs = [command(recipe, *FLAGS, "--output_dir", folder) for recipe, folder in folders.items()]
    printed = launch("-m", "tests.training.in_turn", json.dumps([*runs, scoring]))
    return folders, scoring, json.loads(printed[printed.index('{\n  "processes"') :])


@pytest.mark.parametrize("recipe", STAGES)
def test_two_processes_train_as_one_does(recipe, in_two, trained):
    one, two = trained(recipe, *FLAGS), in_two[0][recipe]
    assert (results(one)["processes"], results(two)["processes"]) == (1, 2)
    for stage in STAGES[recipe]:
        assert losses(two, stage) == pytest.approx(losses(one, stage), rel=0.01)
        norms = [[line.get("grad_norm", 0) for line in state(x, stage)["log_history"]] for x in (one, two)]
        assert norms[1] == pytest.approx(norms[0], rel=0.02), "Adam hides a gradient's scale from the weights"
    other_order = trained(recipe, *FLAGS, "--data_seed", 1)
    assert distance(one, two) < distance(one, other_order) / 20


def test_two_processes_evaluate_to_the_same_scores(in_two):
    _, scoring, scores = in_two
    assert scores == evaluate(*parse_arguments(scoring)) | {"processes": 2}


def test_two_processes_resolve_to_the_same_clusters_and_leave_cleanly(trained, large, tmp_path):
    arguments = ["resolve", str(large), "--model", str(trained("cascade", *FLAGS)), "--device", "cpu", "--quiet"]
    assert main([*arguments, "--output", str(tmp_path / "one.jsonl")]) == 0
    printed = launch("-m", "tests.training.leaving", *arguments)
    (tmp_path / "two.jsonl").write_text(printed[printed.index("{") :])
    one, two = (clusters(read_documents(tmp_path / name)) for name in ("one.jsonl", "two.jsonl"))
    assert [mention[:3] for mention in one] == [mention[:3] for mention in two]
    assert [mention[3] for mention in one] == pytest.approx([mention[3] for mention in two], abs=0.002)
