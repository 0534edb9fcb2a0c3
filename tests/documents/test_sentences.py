import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Document, sentence_spans, sentences

STORY = [
    "A strong earthquake struck the Indonesian province of Aceh at 2 p.m. Tuesday, killing 22 people.",
    "Dr. Sari of the U.S. Geological Survey said that the 6.1 magnitude quake hit near Bener Meriah District.",
    "Rescuers from Banda Aceh dug through the night in search of children who were trapped in a mosque.",
]


def found(text):
    return [" ".join(text[start:end].split()) for start, end in sentence_spans(Document("a", text))]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [45, 60, 72, 80, 1000])
def test_a_headline_stands_alone_and_wrapped_lines_are_joined(width, newline):
    lines = ["Quake hits Aceh", *textwrap.wrap(" ".join(STORY), width)]
    assert found(newline.join(lines)) == ["Quake hits Aceh", *STORY]


@pytest.mark.parametrize(
    "lines",
    [
        ["Strong earthquake kills 22 in Indonesia's Aceh province", "by Staff Writer", *STORY],
        ["# Quake", "what we know", "- Roads are shut", "- Power is out"],
        ["Phone maker recalls a model", "iPhone sales fell.", "https://example.org/a"],
    ],
)
def test_lines_that_are_not_wrapped_are_sentences(lines):
    assert found("\n".join(lines)) == lines


def test_given_sentences_are_used():
    assert sentence_spans(Document("a", "One. Two.", sentences=((0, 9),))) == ((0, 9),)


@given(st.lists(st.text(max_size=4) | st.sampled_from([". ", "\r\n", "\n\n", "The", "😀", "“", "。", " "])))
def test_sentences_are_in_order_and_hold_all_but_white_space(pieces):
    text = "".join(pieces)
    spans = sentence_spans(Document("a", text))
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


def test_offsets_hold_in_other_scripts():
    assert found("😀 Été fini. 地震了。很大！Ça va.") == ["😀 Été fini.", "地震了。", "很大！", "Ça va."]


def test_a_long_paragraph_is_cut_as_a_short_one_is():
    assert found(" ".join(STORY * 100)) == STORY * 100
    assert found("word " * 5000 + "end. Next one.") == ["word " * 5000 + "end.", "Next one."]


@pytest.mark.parametrize("unit", ["“A. ", "word ", "字", "Go on. " + "x" * 2000])
def test_the_library_reads_a_bounded_window_and_each_character_about_once(monkeypatch, unit):
    sizes, real = [], sentences.get_sentence_boundaries
    monkeypatch.setattr(sentences, "get_sentence_boundaries", lambda *args: sizes.append(len(args[1])) or real(*args))
    text = unit * (30_000 // len(unit))
    assert found(text)
    assert max(sizes) <= 3000
    assert sum(sizes) <= 2 * len(text)
