import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from cdecr_hf import InputError, Resolver
from cdecr_hf.cli import main
from cdecr_hf.documents import Document, Mention, read_documents, to_record, write_documents
from cdecr_hf.documents.spool import Spool
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.events.result import summary

CASES = Path(__file__).parents[1] / "fixtures/stories"


def report(id, source, title, text, date="2024-03-12", **clusters):
    """Each keyword is a word of the title, the text or both, and its value that mention's cluster."""

    def marks(part, name):
        found = [(part.index(word), word, cluster) for word, cluster in clusters.items() if word in part]
        return tuple(Mention(f"{id}-{name}-{word}", at, at + len(word), cluster) for at, word, cluster in found)

    return Document(id, text, date, title, marks(text, "text"), source=source, title_mentions=marks(title, "title"))


WIRE = "A tram derailed in Almira on Tuesday, police said. The driver was arrested at the depot amid the controversy."
TOLD = {"derails": "crash", "derailed": "crash", "said": "said", "arrested": "arrest", "controversy": "theme"}
NEWS = [
    report("bugle", "Bugle", "Almira tram derails", WIRE, "2024-03-13", **TOLD),
    report("wire", "Wire", "Tram derails in Almira", WIRE, **TOLD),
    report(
        "post",
        "Post",
        "Police said Almira tram derails on sharp bend",
        "The Almira tram derailed near its depot. Police arrested its driver for speeding, adding to the controversy.",
        **TOLD,
    ),
    report("ledger", "=Ledger", "=Norvane buys Quillon Cells", "Norvane pays in cash.", buys="deal"),
]


def test_a_story_has_a_headline_outlets_dates_and_key_events():
    tram, deal = Result(NEWS).stories
    assert (tram.id, tram.headline, tram.date_range) == ("s1", "Tram derails in Almira", ("2024-03-12", "2024-03-13"))
    assert (tram.outlets, [d.id for d in tram.reports], len(tram.documents)) == (["Post", "Wire"], ["wire", "post"], 3)
    assert [event.id for event in tram.key_events] == ["crash", "arrest"]
    assert {event.id for event in tram.events} == {"crash", "arrest", "said", "theme"}
    assert tram.prominence(tram.key_events[0]) == 1 > tram.prominence(tram.key_events[1])
    assert tram.prominence(deal.key_events[0]) == 0


def test_two_outlets_outrank_one_that_publishes_three_times():
    def told(id, source, story):
        return replace(report(id, source, "Tram derails", "", derails=story), story=story)

    documents = [*(told(id, "Post", "s1") for id in "abc"), told("d", "Post", "s2"), told("e", "Wire", "s2")]
    assert [story.id for story in Result(documents).stories] == ["s2", "s1"]


def test_a_key_event_that_two_stories_share_is_worded_by_each():
    titles = ["Norvane buys Quillon Cells", "Brantic buys Halvey Dairies"]
    stories = Result(report(title, None, title, "", buys="deal") for title in titles).stories
    assert [story.label(story.key_events[0]) for story in stories] == [story.documents[0].title for story in stories]


def test_printing_shows_stories_and_the_summary_of_a_spool_is_the_same():
    result = Result(NEWS)
    assert str(result).splitlines()[:5] == [
        "2 stories and 5 events from 16 mentions in 4 documents, 1 of them a copy",
        "",
        " 1. Tram derails in Almira  [s1]",
        "    2 reports from 2 outlets, 1 copy, 2024-03-12 to 2024-03-13: Post, Wire",
        "    - Tram derails in Almira  (2 reports)",
    ]
    more = [replace(report(str(n), None, f"Ferry {n} sinks", "", sinks=str(n)), story=f"s{n}") for n in range(3, 20)]
    assert summary(Spool(result.documents + more)) == str(Result(result.documents + more))


def test_the_summary_counts_what_was_not_read():
    french = "Un incendie a détruit l'usine de Valmont lundi. Quarante maisons ont été évacuées par les pompiers."
    unread = [Document(text, text, mentions=()) for text in ("", "[Removed]", french)]
    assert str(Result(NEWS + unread)).splitlines()[1:4] == [
        "Not English, so no events were looked for: 1 document",
        "A blocked page or an error notice, so no story: 1 document",
        "Empty, so no story: 1 document",
    ]


def test_the_tables_of_a_file_without_stories_agree_with_pandas_and_hold_no_formula(tmp_path):
    write_documents(NEWS, tmp_path / "old.jsonl")
    result, rows = Result(read_documents(tmp_path / "old.jsonl")), {}
    result.save(tmp_path / "mentions.csv")
    for name in ("stories", "events", "mentions"):
        path = tmp_path / f"{name}.csv"
        if name != "mentions":
            assert main([name, str(tmp_path / "old.jsonl"), "--output", str(path)]) == 0
        rows[name] = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        frame = result.to_pandas(name)
        assert (list(frame.columns), list(frame["story"])) == (list(rows[name][0]), [r["story"] for r in rows[name]])
        assert not [cell for row in rows[name] for cell in row.values() if cell.startswith("=")]
    expected = {"outlets": "Post | Wire", "reports": "2", "documents": "3", "last_date": "2024-03-13"}
    assert rows["stories"][0].items() >= (expected | {"key_clusters": "crash | arrest"}).items()
    assert rows["events"][0].items() >= (expected | {"cluster": "crash", "key_rank": "1"}).items()
    assert rows["mentions"][0].items() >= {"label": "Tram derails in Almira", "source": "Bugle"}.items()
    assert Result([]).to_pandas("events").empty
    with pytest.raises(InputError, match='no table "outlets"'):
        result.to_pandas("outlets")


def test_raw_articles_are_refused(capsys):
    assert main(["stories", str(CASES / "removed.jsonl")]) == 2
    assert "run `cdecr resolve` first" in capsys.readouterr().err


@pytest.fixture(scope="module")
def resolve():
    resolver = Resolver.from_pretrained(precision="fp32")
    return lambda documents: resolver.resolve(documents, progress=False)


@pytest.mark.parametrize("name", ["blocked-pages", "removed"])
def test_a_blocked_page_has_no_events_and_is_no_story(resolve, name):
    result = resolve(read_documents(CASES / f"{name}.jsonl"))
    assert all(document.story for document in result.documents)
    assert result.documents[-1].mentions == ()
    assert [len(story.documents) for story in result.stories] in ([2], [2, 2])
    assert any("Orlen" in story.key_events[0].label for story in result.stories)


def test_a_headline_that_a_notice_repeats_keeps_true_offsets(resolve):
    title = "Tram derails, killing seven"
    text = f"\n  {title}\nPlease enable JavaScript in your browser, then reload this page."
    result = resolve([{"title": title, "text": text}])
    assert "killing" in [mention.words for event in result.events for mention in event.mentions]


def test_events_in_a_title_are_found_once_and_offsets_keep_their_meaning(resolve):
    title, text = "Tram derails, killing seven", "The driver was arrested."
    texts = ["", text, f"{title}\n{text}", "Please enable JavaScript in your browser, then reload this page."]
    result = resolve({"title": title, "text": text} for text in texts)
    found = [json.loads(json.dumps(to_record(document))) for document in result.documents]
    in_titles = [{title[m["start"] : m["end"]] for m in record.get("title_mentions", ())} for record in found]
    in_texts = [{record["text"][m["start"] : m["end"]] for m in record["mentions"]} for record in found]
    assert ["killing" in words for words in in_titles] == [True, True, False, True]
    assert (
        in_texts[0] == in_texts[3] == set() and in_texts[1] == {"arrested"} and {"killing", "arrested"} <= in_texts[2]
    )
    again = resolve(found).documents
    assert [[(m.id, m.start) for m in d.title_mentions] for d in again] == [
        [(m.id, m.start) for m in d.title_mentions] for d in result.documents
    ]


def test_an_inputs_own_story_and_descriptions_are_kept_aside(resolve):
    mention = {"start": 2, "end": 7, "description": "The gold label"}
    result = resolve([{"text": "A quake shook Almira.", "story": "quake", "mentions": [mention]}])
    record = to_record(result.documents[0])
    assert (record["story"], record["source_story"]) == ("s1", "quake")
    assert record["mentions"][0]["source_description"] == "The gold label"
    assert result.events[0].label == "A quake shook Almira"
