"""Whole runs, and the command, against a loopback server."""

import argparse
import json
import socket
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchmarks.summarize_replay import (
    FAULTS,
    ReplayServer,
    agreement,
    kill_and_resume,
    released_answers,
    without_summaries,
)
from cdecr_hf.cli import main
from cdecr_hf.cli.llm import add_llm_arguments, add_review_arguments, llm_from
from cdecr_hf.documents import InputError, read_documents, write_documents
from cdecr_hf.summarize import Summarizer


@pytest.fixture(scope="module")
def ecb(data):
    return list(read_documents(data / "corpora" / "ecb_plus.test.jsonl.gz"))[::5], released_answers(data)


@pytest.mark.parametrize("faults", [(), FAULTS])
def test_the_released_summaries_land_on_their_mentions_and_a_second_run_is_free(ecb, faults):
    documents, answers = ecb
    with ReplayServer(documents, answers, faults=faults, stall=0.6) as server:
        summarizer = Summarizer("replay", server.url, timeout=0.5 if faults else 60)
        first, second = (summarizer.summarize(without_summaries(documents)) for _ in range(2))
    assert set(agreement(documents, first.documents)) == {"right"}
    assert set(server.injected) == {"none", *faults}
    assert faults or first.requests <= 2.2 * len(documents)
    assert (second.documents, second.requests) == (first.documents, 0)


def test_a_killed_run_resumes(ecb, tmp_path):
    documents, answers = ecb
    right, (before, resumed, third) = kill_and_resume(documents, answers, tmp_path)
    assert set(right) == {"right"}
    assert before and resumed and not third
    assert before + resumed <= 2.2 * len(documents) + 8  # Only the requests in flight are lost.


@pytest.fixture
def command(news, tmp_path):
    """Runs `cdecr summarize` on `news`, with a server that has no good answer for the last mention."""
    answers = {m.id: f"#{d.text[m.start : m.end]}# refers to {m.id}." for d in news for m in d.mentions} | {"b1": "No."}
    write_documents(news, tmp_path / "in.jsonl")
    with ReplayServer(news, {"step1": answers, "step2": answers}) as server:
        usual = ["summarize", str(tmp_path / "in.jsonl"), "--llm", "m", "--base-url", server.url]
        yield SimpleNamespace(run=lambda *more: main([*usual, *map(str, more)]), server=server)


def test_failed_mentions_are_counted_the_rest_is_written_and_the_exit_is_1(command, capsys):
    assert command.run("--quiet") == 1
    out, err = capsys.readouterr()
    good, bad = json.loads(out.splitlines()[1])["mentions"]
    assert (good["summary"], good["summary_model"], "summary" in bad) == ("reopened refers to b0.", "m", False)
    assert "5 summarised" in err and "1 failed" in err and "output tokens" in err


def test_a_dry_run_prints_the_requests_and_sends_and_writes_nothing(command, capsys, tmp_path):
    assert command.run("--dry-run", "--output", tmp_path / "out.jsonl") == 0
    out = capsys.readouterr().out
    assert "The mill #reopened# after" in out and "Would send 4 requests" in out
    assert not command.server.requests and not (tmp_path / "out.jsonl").exists()


def test_a_dead_server_exits_2_and_leaves_the_output_whole(command, capsys, tmp_path):
    command.run("--output", output := tmp_path / "out.jsonl")
    earlier = output.read_text()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert command.run("--output", output, "--base-url", f"http://127.0.0.1:{closed.getsockname()[1]}/v1") == 2
    assert "cannot reach" in capsys.readouterr().err
    assert output.read_text() == earlier


def test_mentions_are_detected_first_where_none_are_given(command, news, tmp_path, monkeypatch):
    def detect(documents, progress):
        return [replace(d, mentions=news[0].mentions[:1]) if d.mentions is None else d for d in documents]

    resolvers = {"mine": SimpleNamespace(detect=detect)}
    monkeypatch.setattr("cdecr_hf.cli.summarize.resolver_from", lambda args: resolvers[args.model])
    write_documents([replace(news[1], mentions=()), replace(news[0], mentions=None)], tmp_path / "in.jsonl")
    assert command.run("--output", tmp_path / "out.jsonl", "--model", "mine") == 0
    found = [[m.summary.text for m in d.mentions] for d in read_documents(tmp_path / "out.jsonl")]
    assert found == [[], ["flood refers to a0."]]


def test_llm_options_need_an_llm_and_a_key_variable_that_is_set():
    add_llm_arguments(parser := argparse.ArgumentParser(), required=False)
    add_review_arguments(parser)
    assert llm_from(parser.parse_args([])) == (None, None)
    with pytest.raises(InputError, match="--max-requests needs --llm"):
        llm_from(parser.parse_args(["--max-requests", "0"]))
    with pytest.raises(InputError, match="environment variable"):
        llm_from(parser.parse_args(["--llm", "m", "--api-key-env", "CDECR_NOT_SET"]))
