import gzip
import hashlib
import json
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from datasets import load_dataset

from cdecr_hf.cli import main
from cdecr_hf.corpora import SPLITS, build, downloads, load_split, newsroom
from cdecr_hf.documents import InputError
from tests.hub_stand_in import serving

FILES = {
    "allsides": ("data/jsons/a1.json", json.dumps({"title": " Dam  bursts", "content_original": "It\r\n\r\nfell. "})),
    "fnc1": ("competition_test_bodies.csv", 'Body ID,articleBody\n7,"Rain\n \nfell."\n8,Unlabelled\n'),
    "giveme5w1h": ("datasets/news_cluster/data/g1.json", json.dumps({"title": "Snow", "text": "Snow fell."})),
}
TEXTS = {
    "train": {"allsides:a1": "Dam bursts\nIt\nfell.", "fnc1:7": "Rain\nfell."},
    "validation": {"giveme5w1h:g1": "Snow fell."},
    "test": {"giveme5w1h:g1": "Snow fell."},
}
MENTIONS = [
    {"start": 0, "end": 3, "cluster": "e", "description": "Something falls", "main": True},
    {"start": 5, "end": 7, "cluster": "s", "event": False},
]


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """Invented labels in place of the package's, and each collection's archive under its published address."""
    monkeypatch.setattr(newsroom, "DATA", tmp_path)
    for split, texts in TEXTS.items():
        with gzip.open(tmp_path / f"newsroom-labels.{split}.jsonl.gz", "wt") as file:
            for origin, text in texts.items():
                labels = {"id": origin, "origin": origin, "labelled": [[0, 9]], "mentions": MENTIONS}
                print(json.dumps(labels | {"sha256": hashlib.sha256(text.encode()).hexdigest()}), file=file)
    paths = {name: tmp_path / "host" / downloads.ARCHIVES[name] for name in FILES}
    for name, (member, content) in FILES.items():
        paths[name].parent.mkdir(parents=True)
        with zipfile.ZipFile(paths[name], "w") as archive:
            archive.writestr(f"{name}-commit/{member}", content)
    return paths


def test_one_command_builds_both_with_all_their_labels(archives, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")) as address:
        monkeypatch.setattr(downloads, "HOST", address)
        assert main(["data", "build", "fiction", "newsroom"]) == 0
    assert {split: {d.id: d.text for d in load_split("newsroom", split)} for split in SPLITS} == TEXTS
    document = load_split("newsroom", "train")[0]
    assert document.extra == {"origin": "allsides:a1", "labelled": [[0, 9]]}
    labels = [(mention.description, mention.extra) for mention in document.mentions]
    assert labels == [("Something falls", {"main": True}), (None, {"event": False})]
    assert list(load_dataset("cdecr", "fiction")) == ["train", "validation"]
    assert all(document.annotated for document in load_split("fiction", "validation"))
    assert "model-labelled" in Path("cdecr/README.md").read_text()


def test_articles_that_no_source_has_are_counted(archives):
    built = build(["newsroom"], sources=[archives["fnc1"]])["newsroom"]
    assert (built["train"].statistics["documents"], built["train"].statistics["left_out"]) == (1, 1)
    assert "give giveme5w1h" in built["test"].missing


def test_a_changed_text_is_refused(archives, write):
    changed = write("newsroom.train.jsonl", {"origin": "fnc1:7", "text": "Hail\nfell."})
    with pytest.raises(InputError, match=r"newsroom\.train\.jsonl: fnc1:7 is not the text that was labelled"):
        build(["newsroom"], sources=[changed, *archives.values()])
    assert not Path("cdecr").exists()


def test_a_long_article_is_cut_at_a_space():
    assert newsroom.article_text("word " * 2000) == " ".join(["word"] * 1400)


def test_the_package_holds_none_of_newsrooms_text():
    fields = {field for split in SPLITS for record in newsroom.labels_of(split) for field in record}
    assert fields == {"id", "origin", "sha256", "date", "topic", "subtopic", "labelled", "mentions"}
