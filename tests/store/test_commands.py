import json
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import read_documents
from cdecr_hf.llm import Usage
from cdecr_hf.summarize import Summarized, Summarizer
from tests.store.helpers import NEWS, ROUNDS, ids_of, nudged


def test_the_commands_add_and_maintain(resolve, store, resolver, tmp_path, capsys):
    assert resolve(ROUNDS[0]) == resolve(ROUNDS[1]) == 0
    assert "0 new, 12 grown" in capsys.readouterr().err
    assert ids_of(read_documents(tmp_path / "out.jsonl")).items() < ids_of(store.documents()).items()
    folder = str(store.folder)
    assert main(["store", "event", folder, "e2"]) == 0
    assert capsys.readouterr().out.startswith("e2\n")
    assert main(["store", "event", folder, "e99"]) == resolve(NEWS, "--window-days", -1) == 2
    assert main(["store", "report", folder, "--output", f"{folder}/events.sqlite"]) == 2
    nudged(resolver).save_pretrained(tmp_path / "other")
    assert main(["store", "reencode", folder, "--model", str(tmp_path / "other"), "--quiet"]) == 0
    assert resolve(ROUNDS[2]) == 2
    assert main(["store", "info", folder, "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert (info["documents"], info["events"], info["model"]) == (8, 12, str(tmp_path / "other"))


def test_store_options_need_a_store_and_one_process(resolve, monkeypatch, capsys):
    assert main(["resolve", "in.jsonl", "--replace"]) == 2
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert resolve(NEWS) == 2
    assert [line.count("--store") for line in capsys.readouterr().err.splitlines()] == [1, 1]


def test_the_llm_is_asked_only_about_documents_that_are_not_stored(resolve, tmp_path, monkeypatch):
    asked = []

    def summarize(self, documents, **options):
        asked.append([d.id for d in documents])
        return Summarized([d for d in NEWS if d.id in asked[-1]], 0, 0, {}, Usage())

    monkeypatch.setattr(Summarizer, "summarize", summarize)
    bare = [replace(d, mentions=tuple(replace(m, summary=None) for m in d.mentions)) for d in NEWS]
    llm = [
        "--llm",
        "m",
        "--llm-mode",
        "summaries",
        "--base-url",
        "http://llm.invalid/v1",
        "--cache-dir",
        tmp_path / "cache",
    ]
    assert [resolve(bare[:count], *llm) for count in (2, 3, 3)] == [0, 0, 0]
    assert asked == [[NEWS[0].id, NEWS[1].id], [NEWS[2].id]]
    assert all(m.summary for d in read_documents(tmp_path / "out.jsonl") for m in d.mentions)


def test_reading_and_removing_import_no_torch(add, store, tmp_path):
    add(NEWS)
    actions = [["info"], ["event", "e1"], ["remove", NEWS[0].id]]
    actions += [["export", "--output", "all.jsonl"], ["report", "--output", "all.html"]]
    commands = [["store", name, str(store.folder), *rest] for name, *rest in actions]
    code = f"import sys; from cdecr_hf.cli import main; sys.exit(any(map(main, {commands})) or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert {d.id for d in read_documents(tmp_path / "all.jsonl")} == {d.id for d in NEWS[1:]}
    assert NEWS[1].text in (tmp_path / "all.html").read_text()


def test_skip_bad_makes_a_changed_title_one_refused_record(resolve, store, tmp_path):
    resolve(NEWS[:1])
    assert resolve([replace(NEWS[0], title="Changed"), NEWS[1]], "--skip-bad", tmp_path / "bad.jsonl") == 0
    assert [(d.id, d.title) for d in store.documents()] == [(NEWS[0].id, None), (NEWS[1].id, None)]
    assert "another title" in json.loads((tmp_path / "bad.jsonl").read_text())["error"]


@pytest.mark.parametrize("step", ["cdecr_hf.resolve.store.write_changes", "cdecr_hf.cli.resolve.save"])
def test_a_run_that_is_killed_while_it_writes_gives_its_changes_when_run_again(resolve, tmp_path, step):
    changes = tmp_path / "changes.jsonl"
    with patch(step, side_effect=KeyboardInterrupt):
        assert resolve(NEWS[:2], "--changes", changes) == 130
    assert resolve(NEWS[:2], "--changes", changes) == 0 and "new story" in changes.read_text()
    assert resolve(NEWS[:2], "--changes", changes) == 0 and not changes.read_text()
