import json
import os
import random
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from cdecr_hf import InputError, Resolver
from cdecr_hf.cli import main
from cdecr_hf.documents import Document, Mention, read_documents, to_record, write_documents
from cdecr_hf.linking import Pairs, Rules, rules
from cdecr_hf.resolve import resolver as resolver_module
from cdecr_hf.scoring import score_documents
from tests import tiny


@pytest.fixture(scope="module")
def resolver(tiny_checkpoint):
    return Resolver.from_pretrained(tiny_checkpoint)


def resolved(resolver, documents, **options):
    return resolver.resolve(documents, progress=False, **options).documents


def scored(resolver, documents, a, b):
    return resolver.scorer(Pairs(resolver.table_of(*resolver.encoder(documents)), a, b))


def verdicts(documents):
    return {(d.text, m.start): (m.cluster, m.confidence) for d in documents for m in d.mentions}


def keeping_summaries(documents, share):
    pick = random.Random(0)
    return [
        replace(d, mentions=tuple(m if pick.random() < share else replace(m, summary=None) for m in d.mentions))
        for d in documents
    ]


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_new_stories_are_resolved_with_summaries_without_and_with_a_mix(resolver, share):
    key = tiny.articles(5, seed=7)
    assert score_documents(key, resolved(resolver, keeping_summaries(key, share))).conll_f1 > 0.9


def test_raw_and_marked_documents_find_each_other(resolver):
    key = tiny.articles(3, seed=7)
    given = [replace(d, mentions=None) if n % 2 else d for n, d in enumerate(key)]
    assert score_documents(key, resolved(resolver, given)).conll_f1 > 0.9


def test_ids_labels_topics_and_order_never_reach_a_prediction(resolver, monkeypatch):
    monkeypatch.setattr(resolver_module, "CHUNK_CHARACTERS", 2000)
    key = tiny.articles(6, seed=7)
    disguised = [
        replace(
            d, id=f"x{n}", topic="t", mentions=tuple(replace(m, id=f"y{m.end}", cluster="c") for m in d.mentions[::-1])
        )
        for n, d in enumerate(random.Random(0).sample(key, len(key)))
    ]
    response = resolved(resolver, disguised)
    assert verdicts(response) == verdicts(resolved(resolver, key))
    assert [(d.id, [m.id for m in d.mentions]) for d in response] == [
        (d.id, [m.id for m in d.mentions]) for d in disguised
    ]


def test_unread_summaries_change_nothing_and_are_kept(resolver):
    key = tiny.articles(3, seed=7)
    response = resolved(resolver, key, summaries=False)
    assert verdicts(response) == verdicts(resolved(resolver, keeping_summaries(key, 0)))
    assert all(m.summary for d in response for m in d.mentions)


def test_a_pairs_score_is_symmetric_and_ignores_the_rest_of_the_input(resolver):
    documents, rows = tiny.articles(4, seed=7), np.arange(3)
    few, many = (partial(scored, resolver, d) for d in (documents[:2], documents))
    a, b = rows.repeat(3), np.tile(rows + 3, 3)
    np.testing.assert_allclose(few(a, b), many(b, a), atol=0.01)
    assert few(a, b).reshape(3, 3).argmax(1).tolist() == [0, 1, 2]


def test_a_later_date_counts_against_a_link_and_the_same_date_not_for_it(resolver):
    first, second = tiny.articles(1, seed=7)[:2]

    def score(*dates):
        documents = [replace(d, date=day) for d, day in zip((first, second), dates, strict=True)]
        return scored(resolver, documents, np.array([0]), np.array([4]))

    assert score("2020-01-01", "2021-06-01") < score("2020-01-01", "2020-01-01") == score(None, "2020-01-01")


@pytest.mark.parametrize("documents", [[], [""], [" \n"], [{"text": "A quake.", "mentions": []}]])
def test_nothing_to_resolve_gives_no_events(resolver, documents):
    result = resolver.resolve(documents, progress=False)
    assert len(result.events) == 0 and [d.mentions for d in result.documents] == [()] * len(documents)


def test_copies_of_one_article_do_not_crowd_out_its_other_tellings(resolver):
    key = [replace(d, id=f"{d.id}/{n}") for d in tiny.articles(2, seed=7) for n in range(50)]
    assert score_documents(key, resolved(resolver, key)).conll_f1 == 1


def test_nested_mentions_and_mentions_outside_sentences_each_come_out_once(resolver):
    mentions = (Mention("a", 9, 14), Mention("b", 2, 14), Mention("c", 15, 27), Mention("d", 22, 27))
    (document,) = resolved(
        resolver, [Document("d", "A strong quake hit. A blaze.", mentions=mentions, sentences=((0, 19),))]
    )
    assert [replace(m, cluster=None, confidence=None) for m in document.mentions] == list(mentions)
    assert all(m.cluster and 0 <= m.confidence <= 1 for m in document.mentions)


def test_bf16_agrees_with_float32(tiny_checkpoint, resolver):
    documents = tiny.articles(2, seed=7)
    exact = resolver.encoder(documents)[1].astype(float)
    quick = Resolver.from_pretrained(tiny_checkpoint, precision="bf16").encoder(documents)[1]
    assert 0 < np.linalg.norm(quick - exact) < 0.1 * np.linalg.norm(exact)


def test_the_rules_read_pairs_in_blocks_of_bounded_size(resolver, monkeypatch):
    table = resolver.encode(tiny.articles(4, seed=7))[1]
    a, b = np.triu_indices(len(table), 1)
    score, formulas = Rules.of(resolver.config).applied_to(resolver.scorer, table), rules.formulas
    whole, sizes = score(Pairs(table, a, b)), []
    monkeypatch.setattr(rules, "formulas", lambda *args: sizes.append(len(args[1])) or formulas(*args))
    monkeypatch.setattr(rules, "BLOCK", 16)
    assert score(Pairs(table, a, b)) == pytest.approx(whole, abs=1e-5)
    assert len(sizes) > 1
    assert max(sizes) == 16


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    env = {name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")}
    env |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", "import cdecr_hf.models.exported; import onnxruntime"], env=env, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*")), "it keeps its device id and its queue of events there"


def test_doubtful_mentions_fit_the_budget_and_have_no_summary(resolver):
    documents = keeping_summaries(tiny.articles(4, seed=7), 0.3)
    without = {(d.id, m.id) for d in documents for m in d.mentions if not m.summary}
    chosen = resolver.doubtful(documents, 0.25, progress=False)
    assert len(chosen) == 9 and chosen < without == resolver.doubtful(documents, 1, progress=False)


def test_an_unusable_device_is_named(tiny_checkpoint):
    with pytest.raises(InputError, match="abacus"):
        Resolver.from_pretrained(tiny_checkpoint, device="abacus")


def test_the_command_gives_what_python_gives_and_passes_fields_through(tiny_checkpoint, resolver, tmp_path, capsys):
    documents = [replace(d, extra={"outlet": "Café 😀"}) for d in tiny.articles(2, seed=7)]
    write_documents(documents, tmp_path / "in.jsonl")
    assert main(["resolve", str(tmp_path / "in.jsonl"), "--model", str(tiny_checkpoint), "--quiet"]) == 0
    out, err = capsys.readouterr()
    assert list(map(json.loads, out.splitlines())) == json.loads(
        json.dumps([*map(to_record, resolved(resolver, documents))])
    )
    assert err == "" and "Café 😀" in out


def test_bad_input_exits_2_with_its_line_and_leaves_the_output_whole(tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text('{"text": "A quake."}\n{"text": "Hi", "mentions": [{"start": 0, "end": 9}]}\n')
    (tmp_path / "out.jsonl").write_text("earlier")
    assert main(["resolve", str(tmp_path / "in.jsonl"), "--output", str(tmp_path / "out.jsonl")]) == 2
    assert "in.jsonl, line 2" in capsys.readouterr().err and (tmp_path / "out.jsonl").read_text() == "earlier"


def test_the_budget_option_asks_the_llm_about_that_share_alone(tiny_checkpoint, tmp_path):
    from benchmarks.summarize_replay import ReplayServer

    key = tiny.articles(4, seed=7)
    answers = {m.id: f"Elaboration: #{m.summary.text.replace(' ', '# ', 1)}" for d in key for m in d.mentions}
    write_documents(keeping_summaries(key, 0), tmp_path / "in.jsonl")
    with ReplayServer(key, {"step1": answers, "step2": answers}) as server:
        llm = [
            "--llm",
            "m",
            "--llm-mode",
            "summaries",
            "--base-url",
            server.url,
            "--cache-dir",
            tmp_path,
            "--llm-budget",
            0.5,
        ]
        words = ["resolve", tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl", "--model", tiny_checkpoint, *llm]
        assert main(list(map(str, words))) == 0
    mentions = [m for d in read_documents(tmp_path / "out.jsonl") for m in d.mentions]
    assert sum(m.summary is not None for m in mentions) == 18 and all(m.cluster for m in mentions)
