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


def test_json_holds_the_metrics_and_their_rule_and_detection_goes_to_standard_error(run):
    status, out, err = run("score", "quake/1\njolt/1 said", "quake/1\njolt/1 said/2", "--json", "--no-singletons")
    perfect = {"recall": 1, "precision": 1, "f1": 1}
    assert status == 0
    assert json.loads(out) == dict.fromkeys(["muc", "b_cubed", "ceafe", "lea"], perfect) | {
        "conll_f1": 1,
        "singletons": "dropped by each side",
    }
    assert '"f1": 0.8' in err


def test_the_table_shows_detection_only_when_the_mentions_differ(run):
    assert "Mentions" not in run("score", "quake/1 jolt/1", "quake/1 jolt/2")[1]
    lines = run("score", "quake/1 jolt/1", "quake/1 jolt")[1].splitlines()
    assert lines[0].endswith("(singletons kept)")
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


@pytest.fixture
def printed(tmp_path, capsys, monkeypatch):
    """Runs a command on two files with these contents."""
    monkeypatch.setattr(logging.getLogger("cdecr_hf"), "handlers", [])

    def printed(command, key, response, *options, ending="conll"):
        paths = [tmp_path / f"{side}.{ending}" for side in ("key", "response")]
        for path, content in zip(paths, (key, response), strict=True):
            path.write_text(content)
        main([command, *map(str, paths), *options])
        return "".join(capsys.readouterr())

    return printed


def block(name, *rows):
    return "\n".join([f"#begin document ({name}); part 000", *rows, "#end document\n"])


def test_a_number_in_several_blocks_is_scored_by_a_rule_that_is_named(printed):
    first = block("a", "a 0 0 Fire (1)", "a 0 1 blaze (1)")
    key, response = (first + block("b", f"b 0 0 Inferno ({n})", f"b 0 1 fire ({n})") for n in (1, 2))
    for command in ("score", "analyze"):
        assert "within each block, as in the official scorer; --across-blocks" in printed(command, key, response)
    assert json.loads(printed("score", key, response, "--json"))["conll_f1"] == 1
    across = json.loads(printed("score", key, response, "--json", "--across-blocks"))
    assert (across["muc"]["recall"], across["cluster_numbers"]) == (pytest.approx(2 / 3), "across blocks")
    assert "block" not in printed("score", response, response)


@pytest.mark.parametrize("row", ["1 1_0 1_1ecb 0 {n} {word} True ({cluster})", "a {n} {word} ({cluster})"])
def test_the_words_are_found_in_other_layouts(printed, row):
    words = ["Fire", "spread", "Blaze", "grew"]
    key, response = (
        block("events", *(row.format(n=n, word=word, cluster=clusters[n]) for n, word in enumerate(words)))
        for clusters in ("1212", "1112")
    )
    assert "[Fire] spread" in printed("analyze", key, response)
    analysis = json.loads(printed("analyze", key, response, "--json"))
    assert [analysis[kind]["count"] for kind in ("fpa", "fpt", "fn")] == [0, 2, 1]


def test_a_bare_number_is_passed_over(printed):
    key = block("a", "a 1 set (7", "a 2 on -", "a 3 fire 7)", "a 4 blaze (7)")
    response = block("a", "a 1 set (7", "a 2 on 7", "a 3 fire 8|7)", "a 4 blaze (7)|8")
    assert json.loads(printed("score", key, response, "--json"))["conll_f1"] == 1


@pytest.mark.parametrize(("ending", "content"), [("json", '[{"tokens_str": "fire"}]'), ("conllu", "# newdoc id = a")])
def test_another_format_is_refused_with_those_that_are_read(printed, ending, content):
    message = printed("score", content, content, ending=ending)
    assert "JSON Lines" in message and "CoNLL-2012" in message and " --" not in message
