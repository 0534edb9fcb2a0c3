import importlib.util
import json
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from datasets import load_dataset

from cdecr_hf.cli import main
from cdecr_hf.corpora import CONFIGS, build, build_own, building, downloads, load_split
from cdecr_hf.corpora.configs import PAPER_CONFIGS
from cdecr_hf.corpora.sources import Sources
from cdecr_hf.documents import InputError, as_documents, read_documents
from tests.hub_stand_in import serving


def snapshot(folder="cdecr"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def publisher(published, monkeypatch):
    """The published files on loopback, at their pinned addresses. Gives the addresses that were fetched."""
    names = {
        downloads.ECB_PLUS_XML: "ECB+.zip",
        downloads.ECB_PLUS_SENTENCES: "ECBplus_coreference_sentences.csv",
        downloads.RELEASE: "release.zip",
    }
    fetched = []

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(published / {a.replace("%2B", "+"): n for a, n in names.items()}[path[1:].replace("%2B", "+")])

        def log_message(self, *_):
            fetched.append(self.path)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(Handler) as address:
        monkeypatch.setattr(downloads, "HOST", address)
        yield fetched


def test_by_default_all_twelve_configs_are_downloaded_once(publisher, capsys):
    assert main(["data", "build"]) == 0
    assert "- gvc_summarized, train: no source has its documents" in capsys.readouterr().out
    assert len(PAPER_CONFIGS) == 12
    for name, (_, kind) in PAPER_CONFIGS.items():
        [document] = load_split(name, "test")
        assert sum(mention.summary is not None for mention in document.mentions) == bool(kind)
    assert list(load_dataset("cdecr", "gvc")) == ["validation", "test"]
    [row] = load_dataset("cdecr", "fcc_summarized")["train"]
    assert [m["summary"] for m in row["mentions"]] == ["shots by elaboration-entityCoref_date.", None]
    publisher.clear()
    build(["ecb_plus_elaborated"])
    assert publisher == []


def test_loading_a_split_builds_its_config_and_downloads_no_more_than_that_needs(publisher):
    assert [document.id for document in load_split("ecb_plus", "validation")] == ["2_1ecbplus"]
    assert publisher
    assert not any("SECURE" in address for address in publisher)


@pytest.mark.parametrize("name", ["ECB+.zip", "ECBplus_coreference_sentences.csv"])
@pytest.mark.parametrize("page", [None, b"<html>Sign in</html>"])
def test_a_failed_download_is_named_and_not_remembered(publisher, published, name, page):
    good = (published / name).read_bytes()
    (published / name).write_bytes(page) if page else (published / name).unlink()
    with pytest.raises(InputError, match=r"http://127\.0\.0\.1.*--source"):
        build()
    assert not Path("cdecr").exists()
    (published / name).write_bytes(good)
    assert load_split("ecb_plus", "test")


def test_with_sources_nothing_is_downloaded(publisher, published):
    built = build(sources=[published / "release.zip"])
    assert "ECB+.zip" in built["ecb_plus"]["test"].missing
    assert built["fcc_elaborated"]["test"].statistics == {
        **{"documents": 1, "mentions": 2, "clusters": 2},
        **{"summaries": 1, "repaired": 1, "left_out": 1},
    }
    assert len(load_dataset("cdecr", "fcc")) == 3
    assert publisher == []


def test_unpacked_archives_give_the_same_dataset(published):
    build(["ecb_plus_paraphrased", "fcc"], sources=[published])
    packed = snapshot()
    for archive in list(published.glob("*.zip")):
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(published)
        archive.unlink()
    shutil.rmtree("cdecr")
    build(["ecb_plus_paraphrased", "fcc"], sources=[published])
    assert snapshot() == packed


def test_documents_and_summaries_come_each_from_the_first_source_that_has_them(published, write):
    mine = write("gvc.test.jsonl", {"text": "shots", "mentions": [{"id": "test_a_1_1_1", "start": 0, "end": 5}]})
    [document] = Sources([mine, published]).part("gvc_summarized", "test").documents
    assert (document.text, document.mentions[0].summary.text) == ("shots", "shots by elaboration-entityCoref_date.")
    assert Sources([published, mine]).part("gvc", "test").documents[0].id == "test_a"


def test_a_rebuild_is_never_served_stale_and_keeps_other_configs(write):
    build(["fcc"], sources=[write("fcc.test.jsonl", "kept")])
    for text in ("old", "new"):
        build(["gvc"], sources=[write("gvc.test.jsonl", text)])
        assert load_dataset("cdecr", "gvc")["test"][0]["text"] == text
    assert len(list(Path("cdecr/gvc").iterdir())) == 1
    assert load_dataset("cdecr", "fcc")["test"][0]["text"] == "kept"


def test_the_loading_script_follows_its_sources(write, monkeypatch):
    spec = importlib.util.spec_from_file_location("script", Path(__file__).parents[2] / "dataset_scripts/cdecr.py")
    script = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "script", script)
    spec.loader.exec_module(script)
    assert [config.name for config in script.Cdecr.BUILDER_CONFIGS] == list(CONFIGS)
    for text in ("old", "new"):
        builder = script.Cdecr("gvc", sources=[write("gvc.test.jsonl", text)])
        builder.download_and_prepare()
        assert builder.as_dataset()["test"][0]["text"] == text


def test_a_build_stopped_midway_leaves_the_old_dataset(write, monkeypatch):
    build(["gvc"], sources=[write("gvc.test.jsonl", "old")])
    monkeypatch.setattr(building, "dataset_card", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        build(["gvc"], sources=[write("gvc.test.jsonl", "new")])
    assert load_split("gvc", "test")[0].text == load_dataset("cdecr", "gvc")["test"][0]["text"] == "old"


def test_builds_at_the_same_time_keep_each_others_configs(published):
    names = ["gvc", "fcc", "fcc", "ecb_plus"]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda name: load_split(name, "test", sources=[published]), names))
    assert json.loads(Path("cdecr/manifest.json").read_text())["configs"].keys() == set(names)


def test_a_config_of_ones_own_keeps_every_field(write):
    mention = {"start": 0, "end": 4, "cluster": "e", "summary": "Rain fell.", "summary_start": 0, "summary_end": 4}
    train = write(
        "mine/train.jsonl",
        {
            "text": "Rain 😀\r\n",
            "date": "2020-03-01",
            "mentions": [mention | {"votes": 2}],
            "url": "https://a.example",
            "any": "12",
        },
        {"text": "None here", "mentions": [], "any": {"deep": [1, "b"]}},
        {"text": "Undetected", "any": 12},
    )
    write("mine/news-dev.jsonl", "Snow")
    assert main(["data", "build", "--name", "mine", "--source", "mine"]) == 0
    dataset = load_dataset("cdecr", "mine")
    assert list(dataset) == ["train", "validation"]
    assert load_split("mine", "train") == list(as_documents(dataset["train"])) == list(read_documents(train))


def test_files_that_name_no_split_are_for_training(write):
    build_own("mine", [write("latest.jsonl", "Rain"), write("more.jsonl", "Snow")])
    assert [document.text for document in load_split("mine", "train")] == ["Rain", "Snow"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ecb", 'no config "ecb"'),
        ("--source nowhere", "nowhere: no such file"),
        ("--source news.jsonl", "use --name"),
        ("--source cut.zip", "cut.zip: damaged"),
        ("--source published/ECB+.zip", "needs ECBplus_coreference_sentences.csv"),
        ("gvc gvc_paraphrased --source gvc.test.jsonl", "no source has its summaries"),
        ("--source gvc.test.jsonl --source fcc.test.jsonl", "fcc.test.jsonl, line 1"),
        ("--source gvc.test.jsonl --output published", "not a dataset built by cdecr"),
        ("--source gvc.test.jsonl --output news.jsonl", "not a dataset built by cdecr"),
        ("--name gvc --source news.jsonl", "published config"),
        ("--name ../up --source news.jsonl", "cannot name a config"),
        ("--name mine", "--source"),
        ("gvc --name mine", "not both"),
        ("--name mine --source news.jsonl --source gvc.test.jsonl", "news.jsonl: its name must hold"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(arguments, message, published, write, capsys):
    build(["gvc"], sources=[write("gvc.test.jsonl", "old")])
    before = snapshot() | snapshot(published)
    write("gvc.test.jsonl", "new")
    write("news.jsonl", "Rain")
    write("fcc.test.jsonl", {"text": "a", "mentions": [{"start": 0, "end": 9}]})
    write("cut.zip")
    capsys.readouterr()
    assert main(["data", "build", *arguments.split()]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert snapshot() | snapshot(published) == before


def test_a_split_that_cannot_be_had_names_the_cause(published):
    with pytest.raises(InputError, match="gvc has no train split, because no source has its documents"):
        load_split("gvc", "train", sources=[published])
    with pytest.raises(InputError, match='no split "dev"'):
        load_split("gvc", "dev")
    with pytest.raises(InputError, match='no config "mine"'):
        load_split("mine", "test")
    next(Path("cdecr/gvc").glob("test-*")).write_bytes(b"cut")
    with pytest.raises(InputError, match="missing or damaged"):
        load_split("gvc", "test")


@pytest.mark.parametrize(
    "manifest",
    [
        [],
        {"format_version": 2, "configs": {}},
        {"format_version": 1, "configs": {"gvc": {"test": {"files": ["../notes"]}}}},
    ],
)
def test_a_foreign_manifest_is_refused(manifest, published):
    Path("cdecr").mkdir()
    Path("cdecr/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="not this dataset's manifest"):
        build(sources=[published])
