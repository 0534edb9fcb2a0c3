import json
import re
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Summary, read_documents
from cdecr_hf.summarize.answers import parse_reply


def texts(reply, *asked, **options):
    return [summary and summary.text for summary in parse_reply(reply, asked, **options)]


@pytest.mark.parametrize(
    "form",
    [
        "{n}. Elaboration: #{w}# refers to {x}\n",
        "{n}. Elaboration: #{w}# refers to {x} ",
        "{n}) [{w}] refers to {x}\n\n",
        "({n}) {w} refers to {x}\r\n",
        "{n}: 'Elaboration: #{w}# refers to {x}'\n",
        '{n}. "Elaboration: {w} refers to {x}"\n',
        "{n}. Elaboration: “#{w}# refers to {x}”\n",
        '**Question {n}:**\n\n**Elaboration:** "{w}" refers to {x}\n\n---\n',
        "### Answer {n}\n- **Elaboration**: **#{w}#** refers to {x}\n",
        "**{n}.** Elaboration:\nThe word ‘{w}’ refers to {x}\n",
        "{n}. Dependency Parsing Result: ({w}, Nov. 2) | Elaboration: #{w}# refers to {x}\n",
        "{n}. Dependency Parsing Result: {w} on Nov. 2. Elaboration: #{w}# refers to {x}\n",
        "Q{n}: Dependency Parsing Result: (a, {w}) | Elaboration: #{w}# refers to {x}\n",
        "{n}. Dependency Parsing Result: (a, {w}) | #{w}# refers to {x}\n",
        "{n}. Dependency Parsing Result:\n   1. subject\n   2. {w} refers to it\nElaboration: #{w}# refers to {x}\n",
        'Question {n}: "{w}" in the sentence: It #{w}#.\nDraft: #{w}# refers to less.\n#{w}# refers to {x}\n',
        "{n}. Elaboration: #{w}# refers\nto {x}\n",
    ],
)
def test_answers_are_read_as_models_write_them_in_any_order(form):
    body = "".join(form.format(n=n, w=w, x=f"thing {n}.") for n, w in [(3, "hit"), (1, "hit"), (2, "flood")])
    reply = f"<think>1. #hit# refers to doubt.</think>Sure, here you go:\n```\n{body}\n```\nAnything else?"
    assert parse_reply(reply, ["hit", "flood", "hit"]) == [
        Summary("hit refers to thing 1.", 0, 3),
        Summary("flood refers to thing 2.", 0, 5),
        Summary("hit refers to thing 3.", 0, 3),
    ]


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("hit", "Hit"),
        ("6 . 1 quake", "6.1 quake"),
        ("#1 pick", "#1 pick"),
        ("cafe\u0301 fire", "café fire"),
        ("地震", "地震"),
        ("(a+b)*", "(a+b)*"),
        ("💥", "💥"),
    ],
)
def test_the_span_covers_the_mention_as_the_model_spelled_it(words, written):
    [summary] = parse_reply(f"Elaboration: #{written}# refers to room # 4.", [words])
    assert summary == Summary(f"{written} refers to room # 4.", 0, len(written))


@pytest.mark.parametrize(
    "answer",
    [
        "#flood# refers to what #hit# the town.",
        "#hit hard# refers to the flood.",
        "#hard hit# refers to the flood.",
        "hit hard refers to the flood.",
        '"hit\'s end" refers to the flood.',
        "The flood refers to what #hit# the town.",
        "#hits# refers to the flood.",
        "#hit# refers to <elaboration>",
        "#hit# refers to ...",
        pytest.param("#hit# refers to " + "hit " * 25_000, id="a loop"),
        "#hit#: I'm sorry, but I cannot help with that.",
        "",
    ],
)
def test_an_answer_about_other_words_or_nothing_is_rejected(answer):
    assert texts(f"1. Elaboration: {answer}", "hit") == [None]


def test_an_answer_under_another_questions_number_is_rejected():
    assert texts("1. #flood# refers to x.\n2. #hit# refers to y.", "hit", "flood") == [None, None]


def test_unnumbered_answers_go_by_their_words_unless_the_words_were_asked_twice():
    reply = "#flood# refers to x.\n#hit# refers to y.\n#hit# refers to z."
    assert texts(reply, "hit", "Hit", "flood") == [None, None, "flood refers to x."]


def test_equal_words_are_not_trusted_to_a_model_that_renumbers():
    assert texts("1. #hit# refers to x.\n2. #hit# refers to z.", "hit", "hit", "hit") == [None] * 3
    reply = "1. #hit# refers to y.\n2. #hit# refers to x.\n3. #fire# refers to z.\n4. #flood# refers to w."
    assert texts(reply, "hit", "hit", "flood", "fire") == [None] * 4


def test_two_different_answers_to_one_question_are_both_rejected():
    assert texts("1. #hit# refers to x.\n1. #hit# refers to y.", "hit", "flood") == [None, None]


@pytest.mark.parametrize(
    ("answer", "before"),
    [
        ("It hit once, then #hit# again.", "It hit once, then "),
        ("The #flood# then [hit] us.", "The flood then "),
        ("It **hit** us.", "It "),
        ("It hit us.", "It "),
        ("It hit us and hit them.", None),
        ("The #flood# hit us.", None),
        ("It #hit hard#.", None),
    ],
)
def test_a_paraphrase_must_single_out_its_mention(answer, before):
    [summary] = parse_reply(f"1. Paraphrase: {answer}", ["hit"], paraphrase=True)
    assert (summary and summary.text[: summary.start]) == before
    assert summary is None or summary.text[summary.start : summary.end] == "hit"


@given(st.lists(st.sampled_from(["hit", "Hit", "hit hard", "flood", "6 . 1"]), min_size=1, max_size=12), st.data())
def test_a_shuffled_gapped_or_cut_reply_gives_the_whole_right_answer_or_none(asked, data):
    right = [f"{words} refers to thing {n}. It is so." for n, words in enumerate(asked)]
    order = data.draw(st.lists(st.sampled_from(range(len(asked))), unique=True))
    reply = "\n".join(f"{n + 1}. Elaboration: #{asked[n]}#{right[n].removeprefix(asked[n])}" for n in order)
    cut = data.draw(st.integers(0, len(reply)))
    for got in texts(reply, *asked), texts(reply[:cut], *asked, complete=False):
        assert all(text in (None, expected) for text, expected in zip(got, right, strict=True))


@given(st.lists(st.sampled_from(["1. ", "Elaboration:", "hit", " refers to ", *"#[]*'\"|\n x"])), st.booleans())
def test_any_reply_gives_a_span_on_the_mention_or_none(pieces, paraphrase):
    [summary] = parse_reply("".join(pieces), ["hit"], paraphrase=paraphrase)
    assert summary is None or summary.text[summary.start : summary.end] == "hit"


def test_every_released_answer_is_read_whole_if_it_marks_its_mention_and_rejected_if_not(data):
    def letters(text):
        return re.sub(r"\W", "", text).lower()

    documents = (d for path in (data / "corpora").glob("[efg]*.jsonl.gz") for d in read_documents(path))
    known = {m.id: " ".join(d.text[m.start : m.end].split()) for d in documents for m in d.mentions}
    outcomes = Counter()
    with zipfile.ZipFile(data / "upstream" / "secure-release.zip") as release:
        for name in (name for name in release.namelist() if name.endswith(".json")):
            for key, entry in json.loads(release.read(name)).items():
                content = next(value["content"] for value in entry.values() if isinstance(value, dict))
                marked = re.findall("(?=#([^#]+)#)", content)
                words = known.get(key) or marked[0]  # A few mentions are missing from the reconstructed corpora.
                [summary] = parse_reply(entry["raw"], [words], paraphrase="paraphrase" in name)
                assert bool(summary) == (letters(words) in map(letters, marked)), (name, key)
                if entry["raw"].startswith("Dependency"):
                    assert parse_reply(f"2. {entry['raw']}", ["unasked", words]) == [None, summary], (name, key)
                if summary:
                    assert letters(summary.text) == letters(content), (name, key)
                    assert letters(summary.text[summary.start : summary.end]) == letters(words), (name, key)
                outcomes[bool(summary)] += 1
    assert outcomes == {True: 51_878, False: 370}
