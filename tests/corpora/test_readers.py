import pickle
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.corpora import files
from cdecr_hf.corpora.pickles import read_pickle
from cdecr_hf.corpora.sources import Sources
from cdecr_hf.corpora.summaries import locate, unmark
from cdecr_hf.corpora.tokens import TokenMention, joined_record
from cdecr_hf.documents import InputError

words = st.text("abé😀", min_size=1, max_size=4)


@given(st.lists(st.lists(words, min_size=1, max_size=5), min_size=1, max_size=4), st.data())
def test_a_mentions_offsets_cover_its_tokens(sentences, data):
    number = data.draw(st.integers(0, len(sentences) - 1))
    first, last = sorted(data.draw(st.integers(0, len(sentences[number]) - 1)) for _ in range(2))
    record = joined_record("d", dict(enumerate(sentences)), [TokenMention(number, first, last, "c")])
    [mention] = record["mentions"]
    assert record["text"][mention["start"] : mention["end"]].split() == sentences[number][first : last + 1]
    assert [record["text"][start:end].split() for start, end in record["sentences"]] == sentences


def test_the_xml_gives_the_events_of_checked_sentences_without_the_url(published):
    [document] = Sources([published]).part("ecb_plus", "test").documents
    assert document.text == "Crews shut the café down\nNo _ fire blaze or injury\nOwners said"
    assert (document.topic, document.subtopic, document.annotated) == ("36", "36ecbplus", document.sentences[:2])
    assert [(m.id, document.text[m.start : m.end], m.cluster) for m in document.mentions] == [
        ("36_1ecbplus_0_1_3", "shut the café down", "ACT1"),
        ("36_1ecbplus_1_2_2", "fire", "INTRA_2_36_1ecbplus"),
        ("36_1ecbplus_1_3_3", "blaze", "INTRA_2_36_1ecbplus"),
        ("36_1ecbplus_1_5_5", "injury", "Singleton_4_36_1ecbplus"),
    ]


def test_a_pickle_gives_the_date_and_one_label_a_span(published):
    [document] = Sources([published]).part("gvc", "test").documents
    assert document.date == "2020-03-01"
    assert [(document.text[m.start : m.end], m.cluster) for m in document.mentions] == [("shot", "7"), ("won", "win")]


@pytest.mark.parametrize("name", ["builtins\nprint", "collections\nOrderedDict", "classes\nOther", "other\nCorpus"])
def test_a_pickle_that_names_any_other_class_is_refused_before_it_runs(name, capsys):
    with pytest.raises(InputError, match=rf"{name.replace(chr(10), '.')}.*refused"):
        read_pickle(f"c{name}\n(Vran\ntR.".encode(), "gvc")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("content", [b"", b"not a pickle", pickle.dumps([1]), pickle.dumps(ValueError())])
def test_a_bad_file_in_an_archive_is_named(content, tmp_path):
    with zipfile.ZipFile("bad.zip", "w") as archive:
        archive.writestr("data/gvc/processed/test_data", content)
    with pytest.raises(InputError, match=r"bad\.zip/data/gvc/processed/test_data: "):
        Sources(["bad.zip"]).part("gvc", "test")


def test_a_file_past_the_size_limit_is_refused(published, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        Sources([published]).part("gvc", "test")


@pytest.mark.parametrize(
    ("mention", "content", "paraphrase", "expected"),
    [
        ("left", "#Left# refers to leaving.'", False, ("[Left] refers to leaving.", "kept")),
        ("sit - in", "#sit-in# refers to it.", False, ("[sit-in] refers to it.", "kept")),
        ("#2 seed", "##2 seed# is a rank.", False, ("[#2 seed] is a rank.", "kept")),
        ("fire", "In flat # 4 a #fire# began.", False, ("In flat # 4 a [fire] began.", "kept")),
        ("fire", "The #1 cause (#fire#).", False, ("The #1 cause ([fire]).", "kept")),
        ("fled", "A #fire# began; all #fled#.", True, ("A fire began; all [fled].", "kept")),
        ("burn", "It is #burn#ing.", True, ("It is [burn]ing.", "kept")),
        ("opens", "It has #opened#.", True, ("It has [opened].", "repaired")),
        ("fire", "All #fled# the fire.", True, ("All fled the [fire].", "repaired")),
        ("fire", "#fled# refers to leaving the fire.", False, (None, "left_out")),
        ("fire", "All #fled# a fire, then a fire.", True, (None, "left_out")),
        ("fire", "All #fled# the firemen.", True, (None, "left_out")),
    ],
)
def test_a_summary_is_kept_only_on_its_own_mention(mention, content, paraphrase, expected):
    marked = unmark(content)
    span, outcome = locate(mention, marked, paraphrase=paraphrase)
    shown = span and f"{marked.text[: span[0]]}[{marked.text[span[0] : span[1]]}]{marked.text[span[1] :]}"
    assert (shown, outcome) == expected


@given(st.lists(st.tuples(words, st.booleans()), min_size=1))
def test_marks_keep_their_words_once_the_signs_are_out(pieces):
    text, marks = unmark(" ".join(f"#{word}#" if marked else word for word, marked in pieces))
    assert text.split() == [word for word, _ in pieces]
    assert [text[start:end] for start, end in marks] == [word for word, marked in pieces if marked]
