"""What training makes of several corpora: their shares, their targets, their tags and their look-alikes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf import Resolver
from cdecr_hf.documents import Document, Mention
from cdecr_hf.models.tags import BEGIN, OUTSIDE, UNKNOWN
from cdecr_hf.training.data import Corpus, TrainingMentions
from cdecr_hf.training.look_alikes import look_alikes
from cdecr_hf.training.recipe import CorpusRecipe
from cdecr_hf.training.samplers import batches_by_corpus
from cdecr_hf.training.tagging import tagged_windows
from cdecr_hf.training.teaching import taught
from tests import tiny


def marked(text, topic=None, **clusters):
    mentions = tuple(Mention(w, text.index(w), text.index(w) + len(w), cluster=c) for w, c in clusters.items())
    return Document(text, text, mentions=mentions, topic=topic)


@given(st.floats(0, 1))
def test_every_epoch_has_as_many_batches(progress):
    usual, late = Corpus.of("a", tiny.articles(10)), Corpus.of("b", tiny.articles(10, seed=1))
    mentions = TrainingMentions.of([usual, replace(late, recipe=CorpusRecipe(passes=[0, 2]))])
    assert batches_by_corpus(mentions, 9, progress).sum() == 20
    assert batches_by_corpus(mentions, 9, 0).tolist() == [20, 0]
    assert batches_by_corpus(mentions, 9, 1).tolist() == [7, 13]


def test_recurring_events_of_different_topics_are_no_sure_negatives():
    documents = [marked(f"A fire {n} spread.", topic, fire=topic, spread=str(n)) for n, topic in enumerate("aabb")]
    corpus = replace(Corpus.of("own", documents), recipe=CorpusRecipe(bias=-1, within_topics=True))
    targets = TrainingMentions.of([corpus]).targets(np.array([0, 0, 0]), np.array([2, 4, 5]), balance=0.5)
    assert targets == pytest.approx(np.array([[1, -1, 0.5], [0, -1, 0], [0, -1, 0.5**0.5]]))


def test_a_look_alike_has_other_names_and_other_events():
    texts = [f"A fire hit {town} on Monday.\nThe blaze is out in {town}." for town in ("Orlen", "Dunmarrow", "Selwick")]
    corpus = Corpus.of("own", [marked(text, fire=text, blaze=text) for text in texts] * 5)
    briefs = look_alikes([corpus], 1)
    assert len(briefs) == 4 * 15
    assert {d.text[m.start : m.end] for d in briefs for m in d.mentions} == {"fire", "blaze"}
    for own, own_again, other, _ in zip(*[iter(briefs)] * 4, strict=True):
        assert own.text.split()[3] != other.text.split()[3] and "on Monday" in other.text
        assert own.mentions[0].cluster == own_again.mentions[0].cluster != other.mentions[0].cluster


def test_checked_marks_teach_the_detector_and_unmarked_words_do_not(tiny_checkpoint):
    document = marked("the fire at the mill gutted dawn street", fire="a", mill="b", dawn="c", street="d")
    mentions = [replace(m, extra={"event": False}) if m.id == "mill" else m for m in document.mentions]
    checked = Corpus.of("checked", [replace(document, mentions=tuple(mentions))])
    resolver = Resolver.from_pretrained(tiny_checkpoint)
    *_, (tags, weights) = tagged_windows([Corpus.of("tiny", tiny.articles(1)), checked], resolver, 3).values()
    assert tags.tolist() == [UNKNOWN, BEGIN, UNKNOWN, UNKNOWN, OUTSIDE, UNKNOWN, UNKNOWN, UNKNOWN]
    assert weights[[1, 4]].tolist() == [1, 3]


def test_a_teacher_scores_the_sentences_after_the_last_label(tiny_checkpoint):
    longer = [replace(d, text=" ".join([d.text] * 3)) for d in tiny.articles(2, seed=7)]
    corpus = taught([Corpus.of("own", longer)], str(tiny_checkpoint), CorpusRecipe())
    assert all(d.mentions[-1].start > len(d.text) / 3 for d in corpus.documents)
    mentions = TrainingMentions.of([Corpus.of("other", tiny.articles(1)), corpus])
    a, b = np.flatnonzero(mentions.corpus == 1)[np.array(np.triu_indices(len(corpus.labels()), 1))]
    wanted, same = mentions.targets(a, b, balance=0)[:, 0], mentions.label[a] == mentions.label[b]
    assert len(set(wanted)) > 2 and wanted[same].mean() > 0.5 > wanted[~same].mean()
