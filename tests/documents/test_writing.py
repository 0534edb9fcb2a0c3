import csv
import json
import os
import stat
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Document, InputError, Mention, Summary, check_output, read_documents, write_documents

QUAKE = Document("a", "Héllo. A quake\nhit. Bye.", "2013-07-02", mentions=(Mention("m", 9, 14, "e1", None, 0.5),))

words = st.text(min_size=1, max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)
extras = st.dictionaries(st.sampled_from(["url", "published", "Title", "body", "Mentions", ""]), values, max_size=3)


@st.composite
def documents(draw):
    text = draw(st.text(max_size=12)) + "\r\n\u2028hit"
    mentions = tuple(
        Mention(
            f"m{start}",
            start,
            len(text),
            draw(st.none() | words),
            draw(st.none() | words.map(lambda summary: Summary(summary, 0, 1))),
            draw(st.none() | st.floats(0, 1)),
            draw(extras),
        )
        for start in draw(st.lists(st.integers(0, len(text) - 1), unique=True, max_size=2))
    )
    return Document(
        draw(words),
        text,
        draw(st.none() | st.dates().map(str)),
        draw(st.none() | words),
        draw(st.sampled_from([None, mentions])),
        annotated=draw(st.sampled_from([None, (), ((0, 2),)])),
        extra=draw(extras),
    )


@given(st.lists(documents(), max_size=2, unique_by=lambda d: d.id), st.sampled_from(["jsonl", "jsonl.gz", "json"]))
def test_what_is_written_reads_back_equal(tmp_path_factory, written, ending):
    path = tmp_path_factory.getbasetemp() / f"round.{ending}"
    write_documents(written, path)
    assert list(read_documents(path)) == written


@pytest.mark.parametrize("path", [None, "-", "/dev/stdout"])
def test_standard_output_gets_json_lines_after_what_it_has(capfd, path):
    print("before", flush=True)
    write_documents([Document("a", "é\x9b\u2028")], path)
    assert capfd.readouterr().out == 'before\n{"id": "a", "text": "é\\u009b\\u2028"}\n'


def test_a_table_has_a_row_for_each_mention(tmp_path):
    write_documents([QUAKE, Document("b", "Nothing.")], tmp_path / "a.parquet")
    (row,) = pq.read_table(tmp_path / "a.parquet").to_pylist()
    assert row == {
        **{"cluster": "e1", "mention": "quake", "confidence": 0.5, "document_id": "a", "mention_id": "m"},
        **{"start": 9, "end": 14, "date": "2013-07-02", "title": None, "sentence": "A quake hit.", "summary": None},
        **{"story": None, "label": None, "source": None, "url": None, "duplicate_of": None, "field": "text"},
    }


@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_spreadsheet_runs_no_cell(tmp_path, ending, delimiter):
    path = tmp_path / f"a.{ending}"
    write_documents([Document("@a", "=1+1 é", title=" -2", mentions=(Mention("+m", 0, 4),))], path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file, delimiter=delimiter)
    cells = [row[name] for name in ("document_id", "mention_id", "title", "sentence", "start")]
    assert cells == ["'@a", "'+m", "' -2", "'=1+1 é", "0"]


@pytest.mark.parametrize("ending", ["jsonl", "json.gz", "csv", "parquet", "conll"])
def test_a_failed_run_leaves_the_earlier_output_and_nothing_else(tmp_path, ending):
    def failing():
        yield QUAKE
        raise InputError("bad")

    path = tmp_path / f"a.{ending}"
    write_documents([QUAKE], path)
    earlier = path.read_bytes()
    with pytest.raises(InputError, match="bad"):
        write_documents(failing(), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], earlier)


def test_links_and_permissions_survive(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link.jsonl"
    target.touch(0o600)
    link.symlink_to(target)
    write_documents([QUAKE], link)
    assert link.is_symlink()
    assert (json.loads(target.read_text())["id"], stat.S_IMODE(target.stat().st_mode)) == ("a", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_documents([QUAKE], pipe)
        assert json.loads(reader.read())["id"] == "a"
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("path", "message"),
    [("a.xlsx", "the ending must be"), (".", "is a folder"), ("new/", "is a folder"), ("file/a.csv", "takes no new")],
)
def test_a_hopeless_output_is_refused_at_once(tmp_path, monkeypatch, path, message):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    with pytest.raises(InputError, match=message):
        check_output(path)


def test_checking_an_output_creates_nothing(tmp_path):
    for path in (tmp_path / "new" / "a.jsonl", os.devnull, None):
        check_output(path)
    assert list(tmp_path.iterdir()) == []
