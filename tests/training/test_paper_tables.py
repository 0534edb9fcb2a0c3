from dataclasses import replace

import numpy as np
import pytest

from benchmarks import paper_tables
from benchmarks.paper_baselines import LemmaBaseline, summary_lengths
from cdecr_hf import read_documents, write_documents
from cdecr_hf.documents import as_documents
from cdecr_hf.models.lexical import BUCKETS
from cdecr_hf.scoring import score_documents
from cdecr_hf.training import run as running
from tests import tiny
from tests.training.runs import short


def test_the_grid_resumes_and_makes_the_tables_from_its_predictions(backbones, tmp_path, monkeypatch, capsys):
    (source := tmp_path / "source").mkdir()
    for seed, split in enumerate(("train", "validation", "test")):
        write_documents(tiny.articles(2, seed=seed), source / f"gvc.{split}.jsonl")
    monkeypatch.chdir(tmp_path)
    grid = ["--corpora", "gvc", "--kinds", "none", "summarized", "--output", "grid", "--source", "source"]
    grid += [*short("paper"), "--backbone", str(backbones["paper"]), "--max_steps", "1"]
    trainings, new_model = [], running.new_model
    monkeypatch.setattr(running, "new_model", lambda run, *rest: (trainings.append(run), new_model(run, *rest))[1])

    assert paper_tables.main([*grid, "--seeds", "1"]) == 0
    for weights in tmp_path.glob("grid/runs/*/model.safetensors"):
        weights.unlink()
    assert paper_tables.main([*grid, "--seeds", "1", "2"]) == 0
    assert [run.dataset for run in trainings] == [["gvc"], ["gvc_summarized"]] * 2
    assert paper_tables.main([*grid, "--seeds", "1", "--max_steps", "2"]) == 2
    assert "other settings" in capsys.readouterr().err

    # One seed finds every event, and the other links nothing.
    key = tiny.articles(2, seed=2)
    alone = [replace(d, mentions=tuple(replace(m, cluster=m.id) for m in d.mentions)) for d in key]
    assert len(list(read_documents("grid/predictions/gvc.2.jsonl.gz"))) == len(key)
    for name, documents in {"gvc.1": alone, "gvc.2": alone, "gvc_summarized.1": key, "gvc_summarized.2": alone}.items():
        write_documents(documents, f"grid/predictions/{name}.jsonl.gz")
    assert paper_tables.main([*grid, "--tables-only"]) == 0
    text = (tmp_path / "grid" / "tables.md").read_text()
    scores, without_singletons, significance, errors, lengths, _ = text.split("## ")[1:]
    low = 100 * score_documents(key, alone).conll_f1
    assert scores.strip().endswith(f"| {(100 + low) / 2:.1f} | {(100 - low) / 2**0.5:.1f} |")
    assert without_singletons.strip().endswith("| 50.0 | 70.7 |")
    assert f"| gvc | summarized | 1 | +{100 - low:.1f} | 0.03" in significance
    assert "| gvc | summarized | 2 | +0.0 | 1.0000 | 0 |" in significance
    assert "| gvc | summaries: none | 2 | 0 | 0 | 18 |\n| gvc | summaries: summarized | 2 | 0 | 0 | 9 |" in errors
    assert "| gvc | summarized | 7.0 |" in lengths


def test_the_lemma_baseline_links_equal_stems_in_similar_documents():
    texts = ["Arrests in Tavora harbour", "Arrested in Tavora harbour", "Arrests at Melk school", "Release in Tavora"]
    documents = list(as_documents({"text": t, "mentions": [{"start": 0, "end": t.index(" ")}]} for t in texts))

    def groups(similarity):
        labels = [d.mentions[0].cluster for d in LemmaBaseline(np.ones(BUCKETS), "all words", similarity)(documents)]
        return [labels.index(label) for label in labels]

    assert (groups(0.4), groups(0)) == ([0, 0, 2, 3], [0, 0, 0, 3])


def test_summaries_are_measured_against_their_own_documents():
    mention = {"start": 0, "end": 4, "summary": "fire " * 10, "summary_start": 0, "summary_end": 4}
    documents = list(as_documents({"text": "fire " * words, "mentions": [mention]} for words in (20, 100, 2000)))
    assert summary_lengths(documents) == (10, [pytest.approx(0.3), None, None, None, None, 0.005])
