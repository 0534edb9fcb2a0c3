from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf import Document, EventStore, Resolver
from cdecr_hf.models.windows import Windower
from cdecr_hf.resolve import labelling
from cdecr_hf.resolve import resolver as resolving
from cdecr_hf.resolve.repeats import Repeats
from tests import tiny

ARTICLES = [replace(document, mentions=None, annotated=None) for document in tiny.articles(4, seed=7)]
TITLE, OWN = "A strong quake shook the mill at dawn.", "Then a blaze."
ORIGINAL = Document("original", " ".join(document.text for document in ARTICLES[:4]), date="2020-03-01")
COPY = Document("copy", f"{ORIGINAL.text.split('. ', 1)[1]} {OWN}", date="2020-03-02", title=TITLE)


@pytest.fixture(scope="module")
def resolver(tiny_checkpoint):
    return Resolver.from_pretrained(tiny_checkpoint)


@pytest.fixture
def read(monkeypatch):
    """The sentences that mentions were looked for in, by document."""
    sentences, tiles = {}, Windower.tiles

    def noting(self, document):
        sentences[document.id] = [document.text[start:end] for start, end in document.sentences]
        return tiles(self, document)

    monkeypatch.setattr(Windower, "tiles", noting)
    return sentences


def told(document):
    return [(document.text[m.start : m.end], m.cluster) for m in document.mentions]


def assert_repeats(copy, original, read):
    assert read["copy"] == [COPY.title, OWN]
    assert len(told(original)) >= 12 and told(copy)[: len(told(original))] == told(original)
    assert [copy.title[m.start : m.end] for m in copy.title_mentions] == ["quake"]
    assert copy.duplicate_of == "original"


def test_a_copy_is_read_only_where_it_differs_also_chunks_apart(resolver, read, monkeypatch):
    monkeypatch.setattr(resolving, "CHUNK_CHARACTERS", 200)
    copy, *_, original = resolver.resolve([COPY, *ARTICLES[6:], ORIGINAL]).documents
    assert_repeats(copy, original, read)


@pytest.mark.parametrize("batches", [[[ORIGINAL, COPY]], [[*ARTICLES[6:], ORIGINAL], [COPY]]])
def test_a_store_reads_a_copy_only_where_it_differs(batches, resolver, read, tmp_path):
    store = EventStore(tmp_path / "store")
    added = {d.id: d for batch in batches for d in store.add(batch, resolver, progress=False).documents}
    assert_repeats(added["copy"], added["original"], read)


@pytest.mark.parametrize(("date", "window"), [("2021-03-01", None), ("2020-03-02", 0)])
def test_the_same_words_at_a_distant_date_are_read_again(date, window, resolver, read):
    resolver.resolve([ORIGINAL, replace(ORIGINAL, id="later", date=date)], window_days=window)
    assert read["later"] == read["original"]


def test_marked_mentions_stay_as_they_are_given(resolver):
    [marked] = resolver.detect([ORIGINAL])
    fewer = replace(marked, id="fewer", mentions=marked.mentions[:2])
    counts = [len(document.mentions) for document in resolver.resolve([marked, fewer, COPY]).documents]
    assert counts[:2] == [len(marked.mentions), 2] and counts[2] >= counts[0]


@given(*[st.lists(st.sampled_from(["Rain fell.", "A dam broke, and fell.", "It’s dry.", "It's dry.", "Snow."]))] * 2)
def test_a_copy_gets_the_mentions_that_reading_it_would_find(first, second):
    def detect(document):
        sentences = (document.sentences or [(0, len(document.text))]) if document.mentions is None else []
        return [(n, n + 3) for a, b in sentences for n in range(a, b) if document.text[n : n + 3] in ("fel", "dry")]

    documents = [Document("a", "\n".join(first)), Document("b", "\n".join(second))]
    repeats = Repeats(documents, np.array([-1, 0]))
    a, b = detect(repeats[0]), detect(repeats[1])
    spans = np.array(a + b, np.int32).reshape(-1, 2)
    rows, found = repeats.mentions(1, {0: slice(0, len(a)), 1: slice(len(a), len(spans))}, spans)
    assert list(map(tuple, found.tolist())) == detect(documents[1])
    sources = [documents[int(row >= len(a))].text[slice(*spans[row])] for row in rows]
    assert sources == [documents[1].text[start:end] for start, end in found]


def test_a_footer_is_no_event_of_its_copies(resolver, monkeypatch):
    monkeypatch.setattr(labelling, "boilerplate", lambda evidence, _: np.ones(len(evidence.document), bool))
    clusters = [cluster for document in resolver.resolve([ORIGINAL, COPY]).documents for _, cluster in told(document)]
    assert len(set(clusters)) == len(clusters) > 20
