import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf import Resolver
from cdecr_hf.documents import Document, Mention
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import BUCKETS
from cdecr_hf.training.data import Corpus
from cdecr_hf.training.mining import PairMiner
from cdecr_hf.training.scattering import scatter
from tests import tiny


@st.composite
def documents(draw):
    text = draw(st.text("aB .\n😀", min_size=1, max_size=40))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = sorted(draw(st.lists(edges, max_size=5)))
    return Document("d", text, mentions=tuple(Mention(str(n), a, b, cluster=str(n)) for n, (a, b) in enumerate(spans)))


def told(documents):
    return [(d.text[m.start : m.end], m.cluster, m.summary) for d in documents for m in d.mentions]


@given(st.lists(documents(), max_size=4), st.integers(0, 9))
def test_scattered_mentions_keep_their_words_labels_and_order(originals, seed):
    assert told(scatter(originals, np.random.default_rng(seed))) == told(originals)


def test_scattered_mentions_keep_the_vectors_that_encoding_would_give(tiny_checkpoint):
    resolver = Resolver.from_pretrained(tiny_checkpoint)
    miner = PairMiner.of(resolver.model, resolver.tokenizer, [Corpus.of("tiny", tiny.articles(3))], progress=False)
    moved = miner.scattered(resolver.model.linker.idf.numpy(), np.random.default_rng(0))
    _, vectors = resolver.encoder(scatter(miner.mentions.documents, np.random.default_rng(0)))
    assert len(moved.table.evidence.days) == 27
    assert np.abs(moved.table.vectors[moved.rows].astype(int) - vectors).max() <= 1


def test_an_aside_belongs_to_its_article_less_than_a_retelling():
    lead = "Floods closed Harbour Road.\n"
    texts = [lead + rest for rest in ("Floods closed Harbour Road", "Floods hit farms", "Bakers sold bread")]
    articles = [Document("d", text, mentions=(Mention("m", len(lead), len(lead) + 6),)) for text in texts]
    belonging = Evidence.of(articles, np.ones(BUCKETS, np.float32)).traits["belonging"]
    np.testing.assert_allclose(belonging, [1, 3**-0.5, 0], atol=1e-6)
