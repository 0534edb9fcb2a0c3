import json
import re
from dataclasses import replace
from functools import partial

import pytest

from benchmarks import llm_clustering
from cdecr_hf.documents import Document, Mention, read_documents, write_documents
from cdecr_hf.llm import LLM


@pytest.fixture
def cluster(llm, article, tmp_path, monkeypatch):
    """Runs the script with a model that clusters equal words. Gives the exit status and each document's clusters."""

    def by_words(body):
        task = body["messages"][1]["content"].rpartition("Your task")[2]
        return llm.reply(json.dumps({tag: words for words, tag in re.findall(r"\[(\w+)\]\((m\d+)\)", task)}))

    def run(*options):
        status = llm_clustering.main([str(source), "--llm", "m", "--output", str(output), *options])
        return status, output.exists() and [m.cluster for d in read_documents(output) for m in d.mentions]

    llm.always = by_words
    monkeypatch.setattr(llm_clustering, "LLM", partial(LLM, http_client=llm.http_client))
    monkeypatch.chdir(tmp_path)
    documents = [
        article(f"A {{flood}} came on day {n}. Nobody knew.", f"secret{n}", topic=f"t{n // 2}") for n in range(3)
    ]
    labelled = [replace(d, mentions=(replace(d.mentions[0], cluster="secret"),)) for d in documents]
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    write_documents(labelled, source)
    return run


def test_by_default_one_request_shows_everything_but_ids_and_labels(cluster, llm):
    assert cluster() == cluster() == (0, ["0-flood"] * 3)
    [prompt] = llm.prompts
    assert prompt.count("Nobody knew") == 3 and "secret" not in prompt and "example" not in prompt


def test_topics_are_asked_and_clustered_apart(cluster):
    _, (a, b, c) = cluster("--by-topic")
    assert a == b != c


def test_demonstrations_and_sentence_context(cluster, llm):
    cluster("--demonstrations", "in.jsonl", "--shots", "2", "--context", "sentences")
    [prompt] = llm.prompts
    assert prompt.count("Document:") == 5 and 'Output: {"m1":1,"m2":1}' in prompt and "Nobody" not in prompt


def test_input_that_does_not_fit_is_cut_only_when_asked(cluster, llm, capsys):
    limit = str((len(llm_clustering.SYSTEM) + 150) // 4)
    assert cluster("--max-input-tokens", limit) == (2, False)
    assert not llm.requests
    _, clusters = cluster("--max-input-tokens", limit, "--truncate")
    assert sorted(clusters) == ["0-flood", "0-flood", "alone-0"]
    assert "1 of 3 documents are left out" in capsys.readouterr().err


def test_a_cut_reply_is_used_only_when_asked(cluster, llm):
    llm.always = lambda body: llm.reply('{"m1":7,"m2":7,"m3":7', "length")
    assert cluster() == (2, False)
    assert sorted(cluster("--truncate")[1]) == ["0-7", "0-7", "alone-0"]


@pytest.mark.parametrize("name", ["in.jsonl", "gold.jsonl"])
def test_gold_labels_are_not_replaced(cluster, llm, tmp_path, name):
    gold = (tmp_path / "in.jsonl").read_bytes()
    (tmp_path / name).write_bytes(gold)
    assert cluster("--output", name)[0] == 2
    assert (tmp_path / name).read_bytes() == gold and not llm.requests


def test_nested_mentions_keep_their_own_tags():
    document = Document("a", "A flash flood.", mentions=(Mention("inner", 8, 13), Mention("outer", 2, 13)))
    lines, mentions = llm_clustering.tagged([document], "full")
    assert lines == ["Document: A [flash [flood](m2)](m1).\n"]
    assert mentions == {"m1": ("a", "outer"), "m2": ("a", "inner")}
