"""The shipped checkpoints on real sentences. The first run downloads their backbones."""

import json
import random
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

from cdecr_hf import Resolver, read_documents, score_documents
from cdecr_hf.cli import main
from cdecr_hf.models.checkpoint import load_backbone, load_config
from cdecr_hf.models.locating import SHIPPED

EXAMPLES = Path(__file__).parents[1] / "examples"
CASES = Path(__file__).parent / "fixtures" / "stories"
ARTICLES = {path.stem: path.read_text() for path in sorted((EXAMPLES / "articles").glob("*.txt"))}
TAVORA = ["quake-harbour-post", "quake-meridian-wire", "quake-evening-lantern"]
KELDARA = ["quake-highland-courier", "quake-northern-dispatch"]


@pytest.fixture(scope="module")
def resolver():
    return Resolver.from_pretrained()


@pytest.fixture(scope="module")
def accurate():
    try:
        load_backbone((config := load_config("accurate")).adapter_of, config.backbone_revision)
    except OSError as error:
        pytest.skip(f"the backbone of accurate cannot be downloaded here: {error}")
    return Resolver.from_pretrained("accurate", precision="fp32")


def resolve(resolver, names, footer=""):
    return resolver.resolve([{"id": name, "text": ARTICLES[name] + footer} for name in names], progress=False)


def shared(result, *words):
    """For each event that is told in one of these words and in several documents, those documents."""
    events = [e for e in result.events if len(e.documents) > 1 and {m.words.lower() for m in e.mentions} & set(words)]
    return [{document.id for document in event.documents} for event in events]


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_the_shipped_weights_stay_under_25_megabytes(name):
    assert (SHIPPED / name / "adapter.safetensors").stat().st_size < 25e6


def test_after_the_first_run_the_hub_is_not_asked(resolver, monkeypatch):
    monkeypatch.setattr(httpx2.Client, "send", lambda _, request, **__: pytest.fail(f"asked for {request.url}"))
    assert resolve(Resolver.from_pretrained(), TAVORA).documents == resolve(resolver, TAVORA).documents


def test_two_look_alike_earthquakes_are_two_events(resolver):
    assert shared(resolve(resolver, ARTICLES), "earthquake") == [set(TAVORA), set(KELDARA)]


def test_accurate_tells_them_apart_from_raw_text_too(accurate):
    result = resolve(accurate, [*TAVORA[:2], KELDARA[0]])
    assert shared(result, "earthquake") == [set(TAVORA[:2])]
    assert all(m.words[0].isalnum() and m.words[-1].isalnum() for event in result.events for m in event.mentions)


def test_two_articles_alone_share_an_event_only_if_they_tell_of_the_same(resolver):
    assert shared(resolve(resolver, TAVORA[:2]), "earthquake") == [set(TAVORA[:2])]
    for other in (KELDARA[0], "takeover-market-ledger"):
        assert all(len(event.documents) == 1 for event in resolve(resolver, [TAVORA[0], other]).events)


def test_fifty_copies_share_every_event_and_still_meet_another_telling(resolver):
    result = resolver.resolve([ARTICLES[TAVORA[0]]] * 50 + [ARTICLES[TAVORA[1]]], progress=False)
    first = result.documents[0]
    assert {len(e.documents) for e in result.events if e.documents[0] is first} == {50, 51}
    assert len({tuple(m.cluster for m in d.mentions) for d in result.documents[:50]}) == 1


def test_a_repeated_footer_forms_no_event(resolver):
    footer = "\nThe Tavora Press Agency was founded in 1921, and merged with Keldara News in 1998."
    result = resolve(resolver, ARTICLES, footer)
    words = ("founded", "merged")
    assert any(m.words in words for event in result.events for m in event.mentions)
    assert shared(result, *words) == []
    assert shared(result, "earthquake") == [set(TAVORA), set(KELDARA)]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("name", ["earnings", "towns-dated", "towns-undated"])
def test_one_template_with_other_names_shares_no_event(resolver, name, dated):
    briefs = [d if dated else replace(d, date=None) for d in read_documents(CASES / f"{name}.jsonl")]
    events = resolver.resolve(briefs, progress=False).events
    assert len(events) > len(briefs) and all(len(event.documents) == 1 for event in events)


@pytest.mark.parametrize("dates", [(None, None), ("2024-05-01", "2024-05-01"), ("2024-05-01", "2024-05-02")])
def test_briefs_that_reword_their_events_are_linked(resolver, dates):
    key = [replace(d, date=dates[n % 2]) for n, d in enumerate(read_documents(CASES / "briefs-gold.jsonl"))]
    assert score_documents(key, resolver.resolve(key, progress=False).documents).conll_f1 == pytest.approx(1)


def test_an_aside_in_another_story_joins_the_event_that_it_names(resolver):
    aside = "\nOn Tuesday a strong earthquake struck Port Almira, in Tavora province."
    texts = {"quake": ARTICLES[TAVORA[0]], "takeover": ARTICLES["takeover-market-ledger"] + aside}
    result = resolver.resolve([{"id": name, "text": text} for name, text in texts.items()], progress=False)
    assert shared(result, "earthquake") == [set(texts)]


def test_a_formula_that_two_stories_share_is_no_shared_event(resolver):
    result = resolve(resolver, [TAVORA[0], "takeover-market-ledger"], "\nThe condition of those injured is unknown.")
    assert sum(m.words == "injured" for event in result.events for m in event.mentions) >= 2
    assert all(len(event.documents) == 1 for event in result.events)


def test_reporting_verbs_link_only_where_they_report_the_same(resolver):
    repeated = " The mayor said the harbour would stay closed until Friday."
    endings = [" Doctors said blood was running short.", " A teacher said classes were cancelled."]
    texts = [ARTICLES[name] + repeated + ending for name, ending in zip(TAVORA, endings, strict=False)]
    events = resolver.resolve(texts, progress=False).events
    said = [[m.sentence for m in event.mentions if m.words == "said"] for event in events]
    assert [repeated.strip()] * 2 in said and all([ending.strip()] in said for ending in endings)


def test_accents_emoji_and_crlf_keep_their_offsets(resolver):
    text = "Café 😀😀 news\r\n\r\nA fire destroyed the cafe\u0301 on Monday 🔥.\r\nPolice arrested a man."
    (document,) = resolver.resolve([text], progress=False).documents
    assert document.text == text
    assert {"fire", "destroyed", "arrested"} <= {text[m.start : m.end] for m in document.mentions}


@pytest.mark.parametrize(
    "text",
    [
        " ".join(random.Random(0).choices(["police", "arrested", "a", "man", "after", "the", "fire"], k=1500)),
        "The prefect said: « Un séisme a frappé l'île mardi. »",
        "周二，一场地震袭击了该岛。 " + "Police arrested a man after the fire on Monday. " * 5,
        "x" * 5000,
    ],
    ids=["no sentence ends", "some French", "some Chinese", "one long word"],
)
def test_odd_articles_keep_their_text_and_whole_words(resolver, text):
    (document,) = resolver.resolve([text + " The mill exploded."], progress=False).documents
    words = [document.text[m.start : m.end] for m in document.mentions]
    assert words[-1] == "exploded" and all(word == word.strip() != "" for word in words)


def test_an_article_in_another_language_keeps_its_text_and_gets_no_mentions(resolver):
    text = "周二，一场地震袭击了该岛。" * 30 + " The mill exploded."
    (document,) = resolver.resolve([text], progress=False).documents
    assert (document.text, document.mentions) == (text, ())


def test_the_demo_writes_events_and_a_report(tmp_path, capsys):
    events, report = str(tmp_path / "events.jsonl"), tmp_path / "report.html"
    assert main(["resolve", str(EXAMPLES / "news.jsonl"), "--output", events]) == 0
    printed = capsys.readouterr().err
    assert "3 stories" in printed and "5 reports from 3 outlets, 1 copy, 2021-03-09 to 2021-03-12" in printed
    assert main(["report", events, "--output", str(report)]) == 0
    assert "Port Almira" in report.read_text()


def test_the_validation_score_on_the_card_is_that_of_these_weights(resolver, data):
    key = list(read_documents(data / "corpora" / "ecb_plus.validation.jsonl.gz"))
    recorded = json.loads((SHIPPED / "fast" / "config.json").read_bytes())["training"]["scores"]
    found = score_documents(key, resolver.resolve(key, summaries=False, progress=False).documents)
    assert found.conll_f1 == pytest.approx(recorded["ecb_plus_summarized without summaries"]["conll_f1"], abs=0.01)
