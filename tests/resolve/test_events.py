import pickle
import subprocess
import sys
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Document, InputError, Mention, read_documents
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.events import passages as module


def document(id, text, date=None, **clusters):
    """Each keyword is a word of the text, and its value that mention's cluster."""
    mentions = (Mention(f"{id}-{w}", text.index(w), text.index(w) + len(w), c) for w, c in clusters.items())
    return Document(id, text, date, mentions=tuple(mentions))


QUAKES = [
    document(
        "a",
        "It was still dark. A quake shook the town of Almira on Tuesday, and nine died in the tremor.",
        "2024-03-13T08:00:00",
        quake="almira",
        died="deaths",
        tremor="almira",
    ),
    document("b", "Rescue crews reached Almira after the quake.", "2024-03-12", quake="almira", reached="aid"),
    document("c", "A quake shook the town of Brennvik on Thursday.", quake="brennvik"),
    document("d", "Many left Brennvik after the quake.", quake="brennvik"),
    document("e", "Prices rose, then climbed, soared and peaked.", rose="p", climbed="p", soared="p", peaked="p"),
]


def test_events_rank_by_documents_then_mentions_then_id():
    expected = ["almira", "brennvik", "p", "aid", "deaths"]
    assert [event.id for event in Result(QUAKES).events] == expected
    assert [event.id for event in Result(reversed(QUAKES)).events] == expected


def test_an_event_gives_its_mentions_documents_and_dates():
    almira, brennvik, *_ = Result(QUAKES).events
    assert [(m.document_id, m.words) for m in almira.mentions] == [("a", "quake"), ("a", "tremor"), ("b", "quake")]
    assert almira.mentions[0].sentence == "A quake shook the town of Almira on Tuesday, and nine died in the tremor."
    assert [d.id for d in almira.documents] == ["a", "b"]
    assert almira.date_range == ("2024-03-12", "2024-03-13")
    assert brennvik.date_range is None


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (
            "Pirates made an attack in the Gulf of Aden on Monday.",
            "Pirates made an attack in the Gulf of Aden on Monday",
        ),
        (
            "ALMIRA (Wire) - An attack closed the port of Almira, police said.",
            "An attack closed the port of Almira, police said",
        ),
        (
            "The port was shut for days; an old attack on its cranes came to light.",
            "an old attack on its cranes came to light",
        ),
        (
            "Nine die in Almira attack, police say | Harbour Post\nMore follows.",
            "Nine die in Almira attack, police say",
        ),
        ("<p>An <b>attack</b> closed the port &amp; its road.</p>", "An attack closed the port & its road"),
    ],
)
def test_a_label_is_the_clause_around_the_mention(text, label):
    assert Result([document("a", text, attack="e")]).events[0].label == label


def test_a_label_takes_the_prominent_mention_and_no_name_that_only_stands_near():
    documents = [
        document("a", "Photo by Ida Venn. Police named Karl Roos on Friday. They gave no cause of death.", death="e"),
        document("b", "Teacher killed at Almira school\nKarl Roos was arrested.", killed="e"),
    ]
    assert Result(documents).events[0].label == "Teacher killed at Almira school"


def test_a_description_is_the_label():
    described = replace(QUAKES[2], mentions=(replace(QUAKES[2].mentions[0], description="Quake in Brennvik"),))
    assert Result([QUAKES[3], described]).labels["brennvik"] == "Quake in Brennvik"


def test_events_that_want_one_label_differ_by_their_words_and_then_by_a_number():
    text = "A quake shook Almira again today"
    documents = [replace(document(id, text, quake=id), story=id) for id in "abcd"]
    labels = [event.label for event in reversed(Result(documents).events)]
    assert labels == [f"quake: {text} (3)", f"quake: {text} (2)", f"quake: {text}", text]


@st.composite
def collections(draw):
    pieces = st.sampled_from(["Almira", " of ", "quake ", ". ", "\r\n", "😀", "\x1b[2J", "\u202e", "(2)", " "])
    texts = draw(st.lists(st.lists(pieces | st.text(min_size=1, max_size=4), min_size=1).map("".join), max_size=4))
    documents = []
    for n, text in enumerate(texts):
        spans = draw(st.sets(st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(frozenset), max_size=5))
        mentions = [Mention(f"{n}-{sorted(s)}", min(s), max(s), draw(st.sampled_from("abcdef"))) for s in spans]
        documents.append(Document(f"{n}{text[:5]}", text, mentions=tuple(mentions)))
    return documents


@given(collections())
def test_any_text_gives_each_mention_once_distinct_labels_and_safe_printing(documents):
    result = Result(documents)
    found = [mention for event in result.events for mention in event.mentions]
    assert sorted(m.mention.id for m in found) == sorted(m.id for d in documents for m in d.mentions)
    for mention in found:
        left, right = mention.sentence_span()
        assert 0 <= left <= mention.mention.start < mention.mention.end <= right <= len(mention.document.text)
    assert len({event.label for event in result.events}) == len(result.events)
    assert not [c for c in str(result) if c == "\u202e" or (unicodedata.category(c) == "Cc" and c != "\n")]


def test_a_mention_across_a_sentence_end_gets_both_sentences():
    across = Document("a", "One. Two. Six. Ten.", sentences=((0, 4), (5, 9), (10, 14), (15, 19)))
    result = Result([replace(across, mentions=(Mention("m", 7, 12, "e"),))])
    assert result.events[0].mentions[0].sentence == "Two. Six."


def test_the_listing_shows_sizes_dates_and_one_passage_a_document():
    assert str(Result(QUAKES).events).splitlines()[:4] == [
        " 1. A quake shook the town of Almira on Tuesday, and nine died in the tremor  "
        "(2 reports, 2024-03-12 to 2024-03-13)",
        "    a: A [quake] shook the town of Almira on Tuesday, and…",
        "    b: Rescue crews reached Almira after the [quake].",
        "",
    ]
    assert str(Result([]).events) == "No events."


def test_a_large_result_prints_briefly_and_reads_only_the_documents_it_shows(monkeypatch):
    read = []
    monkeypatch.setattr(module, "sentence_spans", lambda d: read.append(d.id) or ((0, len(d.text)),))
    text = "word " * 2000 + "quake hit " + "word " * 2000
    result = Result(
        replace(document(str(n), text, quake="giant", hit=f"small-{n}"), story=f"s{n}") for n in range(1000)
    )
    assert len(result.events) == 1001
    assert read == []
    assert str(result.events).endswith("… and 991 more events")
    assert str(result).endswith("… and 990 more stories")
    assert len(str(result)) < 6000
    assert len(read) == len(set(read)) < 50


def test_notebooks_get_users_text_escaped():
    result = Result([document("<i>", "A <img x y> quake & more.", quake="e")])
    assert "<small>&lt;i&gt;:</small> A &lt;img x y&gt; <b>quake</b> &amp; more." in result.events._repr_html_()
    for shown in (result, result.stories, result.stories[0], result.events, result.events[0]):
        assert "&lt;img" in shown._repr_html_() and "<img" not in shown._repr_html_()


def test_unresolved_mentions_are_refused():
    with pytest.raises(InputError, match="'a-quake' has no cluster"):
        _ = Result([document("a", "A quake.", quake=None)]).events


def test_a_result_survives_saving_and_pickling(tmp_path):
    result = Result(QUAKES)
    result.save(tmp_path / "events.jsonl")
    assert str(Result(read_documents(tmp_path / "events.jsonl"))) == str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_events_and_reports_need_no_torch():
    code = "import sys, cdecr_hf.resolve.events, cdecr_hf.cli.report; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
