"""A tiny invented ECB+ and release, in the publishers' layouts."""

import json
import pickle
import sys
import types
import zipfile
from unittest.mock import patch

import datasets
import pytest

from cdecr_hf.corpora import downloads
from cdecr_hf.corpora.pickles import CLASSES

MARKABLES = """<Markables>
<ACTION_OCCURRENCE m_id="1"><token_anchor t_id="5"/><token_anchor t_id="7"/></ACTION_OCCURRENCE>
<NEG_ACTION_STATE m_id="2"><token_anchor t_id="10"/></NEG_ACTION_STATE>
<ACTION_OCCURRENCE m_id="3"><token_anchor t_id="11"/></ACTION_OCCURRENCE>
<ACTION_OCCURRENCE m_id="4"><token_anchor t_id="13"/></ACTION_OCCURRENCE>
<ACTION_REPORTING m_id="5"><token_anchor t_id="15"/></ACTION_REPORTING>
<HUMAN_PART_PER m_id="6"><token_anchor t_id="4"/></HUMAN_PART_PER>
<ACTION_OCCURRENCE m_id="9" instance_id="ACT1"/>
</Markables><Relations>
<CROSS_DOC_COREF r_id="1" note="ACT1"><source m_id="1"/><target m_id="9"/></CROSS_DOC_COREF>
<INTRA_DOC_COREF r_id="2"><source m_id="2"/><source m_id="3"/><target m_id="9"/></INTRA_DOC_COREF>
</Relations>"""
SENTENCES = [
    ["http", ":", "example"],
    ["Crews", "shut", " the café ", "down"],
    ["No", " ", "fire", "blaze", "or", "injury"],
    ["Owners", "said"],
]


def ecb_xml():
    tokens = [(number, word) for number, words in enumerate(SENTENCES) for word in words]
    lines = [f'<token t_id="{n}" sentence="{s}">{word}</token>' for n, (s, word) in enumerate(tokens, 1)]
    return f"<Document>{''.join(lines)}{MARKABLES}</Document>"


def release_pickle(name):
    module = types.ModuleType("classes")
    vars(module).update({kind: type(kind, (), {"__module__": "classes"}) for kind in CLASSES})

    def new(kind, **attributes):
        made = getattr(module, kind)()
        vars(made).update(attributes)
        return made

    def sentence(text, *mentions):
        events = [new("EventMention", start_offset=n, end_offset=n, gold_tag=tag) for n, tag in mentions]
        return new("Sentence", tokens=[new("Token", token=word) for word in text.split()], gold_event_mentions=events)

    sentences = {0: sentence("2020-03-01"), 1: sentence("A shot won the match", (1, 7), (2, "win"), (2, "other"))}
    corpus = new("Corpus", topics={"t": new("Topic", docs={name: new("Document", sentences=sentences)})})
    with patch.dict(sys.modules, classes=module):
        return pickle.dumps(corpus)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder and cache, and no publisher to reach unless it starts one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(downloads, "HOST", str(tmp_path / "no-publisher"))
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "cache" / "downloads")


@pytest.fixture
def published(tmp_path):
    """A folder of the three published files. Its release lacks GVC's train split."""
    folder = tmp_path / "published"
    folder.mkdir()
    topics = {"training": 1, "dev": 2, "test": 36}
    rows = [f"{topic},1ecbplus,{sentence}" for topic in topics.values() for sentence in (1, 2)]
    (folder / "ECBplus_coreference_sentences.csv").write_text("\n".join(["Topic,File,Sentence Number", *rows]))
    with zipfile.ZipFile(folder / "ECB+.zip", "w") as archive:
        archive.writestr("ECB+/.DS_Store", b"\0")
        for topic in topics.values():
            archive.writestr(f"ECB+/{topic}/{topic}_1ecbplus.xml", ecb_xml())
    with zipfile.ZipFile(folder / "release.zip", "w") as archive:
        for corpus in ("ecb+", "gvc", "fcc"):
            for split, topic in topics.items():
                if (corpus, split) != ("gvc", "training"):
                    archive.writestr(f"SECURE/data/{corpus}/processed/{split}_data", release_pickle(f"{split}_a"))
                for kind in ("elaboration", "elaboration-entityCoref_date", "paraphrase"):
                    contents = {
                        f"{topic}_1ecbplus_1_2_2": f"#fire# by {kind}.",
                        f"{split}_a_1_1_1": f"#shots# by {kind}.",
                        f"{split}_a_1_2_2": "#lost# refers to something else.",
                    }
                    entries = {id_: {"raw": "", "inner": {"content": text}} for id_, text in contents.items()}
                    archive.writestr(f"SECURE/data/{corpus}/gpt4/{kind}_{split}_data.json", json.dumps(entries))
    return folder


@pytest.fixture
def write(tmp_path):
    """Write records, or bare texts, as a document file."""

    def write(name, *records):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps({"text": r} if isinstance(r, str) else r) + "\n" for r in records))
        return path

    return write
