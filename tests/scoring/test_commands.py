import json
import logging

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import write_documents
from cdecr_hf.documents.conll import write_conll


@pytest.fixture
def run(tmp_path, capsys, marked, monkeypatch):
    monkeypatch.setattr(logging.getLogger("cdecr_hf"), "handlers", [])

    def run(command, key, response, *options):
        write_documents(marked(a=key), tmp_path / "key.jsonl")
        with (tmp_path / "response").open("w") as file:
            write_conll(marked(a=response), file)
        status = main([command, str(tmp_path / "key.jsonl"), str(tmp_path / "response"), *options])
        return status, *capsys.readouterr()

    return run


def test_json_holds_the_metrics_alone_and_detection_goes_to_standard_error(run):
    status, out, err = run("score", "quake/1\njolt/1 said", "quake/1\njolt/1 said/2", "--json", "--no-singletons")
    perfect = {"recall": 1, "precision": 1, "f1": 1}
    assert status == 0
    assert json.loads(out) == dict.fromkeys(["muc", "b_cubed", "ceafe", "lea"], perfect) | {"conll_f1": 1}
    assert '"f1": 0.8' in err


def test_the_table_shows_detection_only_when_the_mentions_differ(run):
    assert "Mentions" not in run("score", "quake/1 jolt/1", "quake/1 jolt/2")[1]
    lines = run("score", "quake/1 jolt/1", "quake/1 jolt")[1].splitlines()
    assert lines[1].split() == ["Mentions", "50.00", "100.00", "66.67"]
    assert lines[-1].split() == ["CoNLL", "35.56"]


@pytest.mark.parametrize("command", ["score", "analyze"])
def test_files_that_do_not_belong_together_exit_2(run, command):
    status, out, err = run(command, "quake/1", "flood/1")
    assert (status, out) == (2, "")
    assert "different text" in err


def test_analyze_shows_examples_without_control_characters(run):
    texts = "quake/1 \x1b[2J\njolt/1", "quake/1 \x1b[2J\njolt/2"
    assert "  a: [quake] \\x1b[2J jolt\n  a: quake \\x1b[2J [jolt]\n" in run("analyze", *texts)[1]
    assert json.loads(run("analyze", *texts, "--json", "--examples", "0")[1])["fn"] == {"count": 1, "examples": []}
