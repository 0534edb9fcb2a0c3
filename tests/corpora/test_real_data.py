import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from datasets import load_dataset

from cdecr_hf.corpora import CONFIGS, SPLITS, build, load_split
from cdecr_hf.corpora.card import card_text
from cdecr_hf.corpora.manifest import Entry
from cdecr_hf.corpora.pickles import read_pickle
from cdecr_hf.corpora.sources import Sources
from cdecr_hf.documents import read_documents


@pytest.fixture(scope="module")
def upstream(data):
    return Sources([data / "upstream"])


def by_id(documents):
    """The documents, with each cluster named after its first mention: the labels themselves are arbitrary."""
    documents = sorted(documents, key=lambda document: document.id)
    names = {}
    return [
        replace(d, mentions=[replace(m, cluster=names.setdefault(m.cluster, m.id)) for m in d.mentions])
        for d in documents
    ]


def with_hash_signs(document):
    """Where a mention starts with `#`, the document files leave that sign out of its span in the summary."""
    mentions = [
        replace(m, summary=replace(m.summary, start=m.summary.start - 1)) if document.text[m.start] == "#" else m
        for m in document.mentions
    ]
    return replace(document, mentions=mentions)


@pytest.mark.parametrize(("corpus", "split"), [("ecb_plus", s) for s in SPLITS] + [("gvc", s) for s in SPLITS[1:]])
def test_the_published_files_give_the_corpora_summaries_and_all(corpus, split, upstream, data):
    expected = map(with_hash_signs, read_documents(data / "corpora" / f"{corpus}.{split}.jsonl.gz"))
    assert by_id(upstream.part(f"{corpus}_summarized", split).documents) == by_id(expected)


@pytest.mark.parametrize(("split", "name"), [("validation", "dev_data"), ("test", "test_data")])
def test_the_ecb_plus_pickles_agree_with_the_xml(split, name, upstream, data):
    with zipfile.ZipFile(data / "upstream" / "secure-release.zip") as archive:
        [member] = [member for member in archive.namelist() if member.endswith(f"ecb+/processed/{name}")]
        pickled = read_pickle(archive.read(member), "ecb_plus")
    from_xml = upstream.part("ecb_plus", split).documents
    assert by_id(pickled) == by_id(replace(d, annotated=None, topic=None, subtopic=None) for d in from_xml)


def test_fcc_summarized_has_1074_test_mentions_in_167_clusters(data):
    built = build(["fcc_summarized"], sources=[data / "corpora"])
    mentions = [mention for row in load_dataset("cdecr", "fcc_summarized")["test"] for mention in row["mentions"]]
    assert (len(mentions), len({mention["cluster"] for mention in mentions})) == (1074, 167)
    assert all(mention["summary"] for mention in mentions)
    assert built["fcc_summarized"]["train"].statistics["left_out"] == 37


def test_the_scripts_card_has_the_counts_of_all_configs(data):
    sources = Sources([data / "corpora", data / "upstream" / "secure-release.zip"])
    splits = dict.fromkeys(CONFIGS, SPLITS) | {"fiction": SPLITS[:2]}
    counted = {name: {s: Entry([], sources.part(name, s).statistics()) for s in splits[name]} for name in CONFIGS}
    assert card_text(counted) in (Path(__file__).parents[2] / "dataset_scripts" / "README.md").read_text("utf-8")


def test_the_publishers_records_give_newsrooms_documents(data):
    built = build(["newsroom"], sources=[data / "upstream" / "newsroom-samples.zip"])["newsroom"]
    found = [document for split in SPLITS if not built[split].missing for document in load_split("newsroom", split)]
    labelled = {d.id: d for split in SPLITS for d in read_documents(data / "corpora" / f"newsroom.{split}.jsonl.gz")}
    assert len(found) == 12
    assert found == [labelled[document.id] for document in found]
