import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import read_documents, write_documents
from cdecr_hf.report import content

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def resolved(documents, tmp_path):
    write_documents(documents, tmp_path / "events.jsonl")
    return tmp_path / "events.jsonl"


def shown(page):
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    with_text = [article["id"] for story in data["stories"] for article in story["articles"] if "text" in article]
    return [id for id, *_ in data["events"]], sorted(with_text)


@pytest.mark.parametrize(
    ("options", "events", "articles"),
    [
        ([], ["almira", "brennvik", "aid", "closure", "dead", "dead-2021"], "abcde"),
        (["--top", "1"], ["almira"], "abc"),
        (["--min-documents", "2"], ["almira", "brennvik"], "abcde"),
        (["--since", "2024-03-12"], ["almira", "aid", "dead"], "ab"),
        (["--since", "2024-03-13", "--min-documents", "2"], [], ""),
    ],
)
def test_options_choose_the_events_and_only_their_articles_texts_are_kept(resolved, capsys, options, events, articles):
    assert main(["report", str(resolved), *options]) == 0
    assert shown(capsys.readouterr().out) == (events, list(articles))


def test_the_file_is_what_standard_output_gets(resolved, tmp_path, capsysbinary):
    assert main(["report", str(resolved), "--output", str(tmp_path / "new" / "report.html")]) == 0
    assert main(["report", str(resolved)]) == 0
    assert capsysbinary.readouterr().out == (tmp_path / "new" / "report.html").read_bytes()


def test_since_says_how_many_documents_have_no_date(resolved, capsys):
    main(["report", str(resolved), "--since", "2020-01-01"])
    assert "left out for having no date: 1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"mentions": None}, [], "run `cdecr resolve` first"),
        ({"date": None}, ["--since", "2020-01-01"], "no document has one"),
        ({}, ["--top", "0"], "--top must be at least 1"),
    ],
)
def test_a_refusal_names_the_cause_and_keeps_the_earlier_report(documents, tmp_path, capsys, change, options, cause):
    write_documents([replace(document, **change) for document in documents], tmp_path / "in.jsonl")
    (tmp_path / "report.html").write_text("earlier")
    assert main(["report", str(tmp_path / "in.jsonl"), "--output", str(tmp_path / "report.html"), *options]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_an_ambiguous_day_is_refused(resolved, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["report", str(resolved), "--since", "03/04/2024"])
    assert "YYYY-MM-DD" in capsys.readouterr().err.splitlines()[-1]


def test_the_report_replaces_neither_its_input_nor_a_folder(resolved, capsys):
    before = resolved.read_bytes()
    assert main(["report", str(resolved), "--output", str(resolved)]) == 2
    assert main(["report", str(resolved), "--output", str(resolved.parent)]) == 2
    assert re.search("is an input.*\n.*is a folder", capsys.readouterr().err)
    assert resolved.read_bytes() == before


@pytest.mark.parametrize(("limit", "value"), [("MAX_MENTIONS", 5), ("MAX_CHARACTERS", 200)])
def test_a_report_too_large_for_a_browser_is_refused_until_fewer_are_chosen(
    resolved, monkeypatch, capsys, limit, value
):
    monkeypatch.setattr(content, limit, value)
    assert main(["report", str(resolved)]) == 2
    assert "choose fewer with --top" in capsys.readouterr().err
    assert main(["report", str(resolved), "--top", "1"]) == 0


def test_the_marked_examples_are_the_example_articles_still_unresolved(capsys):
    marked = list(read_documents(EXAMPLES / "marked.jsonl"))
    assert len(marked) == 4
    for document in marked:
        assert document.text == (EXAMPLES / "articles" / f"{document.id}.txt").read_text(encoding="utf-8")
        assert all(document.text[m.start : m.end].isalpha() for m in document.mentions)
    assert main(["report", str(EXAMPLES / "marked.jsonl")]) == 2
    assert "has no cluster; run `cdecr resolve` first" in capsys.readouterr().err
