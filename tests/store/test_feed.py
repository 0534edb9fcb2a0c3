"""Stories, copies and changes, with the shipped model."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import Document, read_documents, write_documents
from cdecr_hf.resolve import Resolver
from cdecr_hf.resolve.store import planning
from cdecr_hf.resolve.store.adding import Adder

QUAKE = [
    "A strong earthquake struck Port Almira on Monday, killing nine people. The harbour wall collapsed.",
    "Nine people were killed when an earthquake hit Port Almira on Monday. Rescuers searched the harbour district.",
    "Port Almira is mourning nine people who died in Monday's earthquake, which wrecked its harbour.",
]
OTHERS = [
    "Norvane Motors agreed to buy the battery maker Quillon Cells for $2.1 billion.",
    "Kestrel Rovers won the cup final after a late goal by Imre Dallos.",
    "Parliament passed a law that bans wood stoves from 2031.",
]
EXAMPLES = Path(__file__).parents[2] / "examples/articles"
FOOTER = "\n\nThis article was published by the Lantern Group, and was updated by its editors."


@pytest.fixture(scope="module")
def resolver():
    return Resolver.from_pretrained("fast")


def article(name, text, title=None, day=1):
    return Document(name, text, title=title, date=f"2024-03-{day:02}")


def kinds(addition):
    return [(change.change, change.story, change.articles) for change in addition.changes]


def events_named(word, documents):
    return [m.cluster for d in documents for m in d.mentions if d.text[m.start : m.end] == word]


def test_a_story_is_announced_once_and_keeps_its_id(add, store):
    first = add([article("a", QUAKE[0], "Earthquake kills nine in Port Almira")])
    assert kinds(first) == [("new story", "s1", ["a"])]
    assert "new story: Earthquake kills nine in Port Almira" in str(first)
    second = add([article("b", QUAKE[1]), article("c", OTHERS[0])])
    assert [kind for kind in kinds(second) if kind[0] == "new story"] == [("new story", "s2", ["c"])]
    assert {d.id: d.story for d in store.documents()} == {"a": "s1", "b": "s1", "c": "s2"}
    assert add([article("b", QUAKE[1])]).changes == []
    assert (store.info().stories, len(store.story("s1").documents)) == (2, 2)


def test_prominent_new_events_in_a_known_story_are_one_development(add):
    add([article(str(n), text) for n, text in enumerate(QUAKE)])
    text = "Police arrested a builder in Port Almira, where Monday's earthquake killed nine people at the harbour."
    later = add([article("d", text, "Builder arrested and mayor resigns after Port Almira earthquake", day=2)])
    assert kinds(later) == [("development", "s1", ["d"])]
    assert set(later.changes[0].events) <= set(later.new)


def test_a_copy_is_a_duplicate_and_takes_over_when_its_original_is_removed(add, store):
    add([article("wire", QUAKE[0])])
    assert kinds(add([article("b", QUAKE[0], day=2), article("c", QUAKE[0], day=3)])) in (
        [("duplicate", "s1", [x]), ("duplicate", "s1", [y])] for x, y in ("bc", "cb")
    )
    store.remove("wire")
    add([article("d", QUAKE[0], day=4)])
    assert {d.id: (d.story, d.duplicate_of) for d in store.documents()} == {
        "b": ("s1", None),
        "c": ("s1", "b"),
        "d": ("s1", "b"),
    }


def test_a_corrected_article_keeps_its_story_and_its_copies(add, store):
    add([article("wire", QUAKE[0]), article("copy", QUAKE[0], day=2)])
    corrected = add([article("wire", QUAKE[0] + " Corrected.")], replace=True)
    assert corrected.changes == []
    assert {(d.id, d.story, d.duplicate_of) for d in store.documents()} == {
        ("wire", "s1", None),
        ("copy", "s1", "wire"),
    }


def test_an_input_s_own_story_is_kept_aside_and_an_export_adds_nothing(add, store, caplog):
    add([{"id": "a", "title": "Earthquake kills nine", "text": QUAKE[0], "story": "quakes"}])
    (stored,) = store.documents()
    assert (stored.story, stored.extra["source_story"]) == ("s1", "quakes")
    assert add([stored]).documents == [stored]
    assert "--replace" not in caplog.text


def test_events_in_a_title_are_stored_and_linked(add, store):
    (first,) = add([article("a", "", "Earthquake kills nine in Port Almira")]).documents
    second = add([article("b", QUAKE[0], "Port Almira earthquake kills nine")])
    assert first.title_mentions[0].cluster in second.grown
    assert [m.cluster for m in next(store.documents()).title_mentions] == [m.cluster for m in first.title_mentions]
    assert len(store.event(first.title_mentions[0].cluster).documents) == 2


def test_a_blocked_page_raises_no_alert(add):
    page = "Access denied. You do not have permission to access this page. Please enable cookies and try again."
    assert [add([article(str(n), page)]).changes for n in range(3)] == [[], [], []]


def test_a_footer_does_not_stay_an_event(add, store):
    examples = [replace(document, text=document.text + FOOTER) for document in read_documents(EXAMPLES)]
    quake, takeover = ([d for d in examples if d.id.startswith(story)] for story in ("quake", "takeover"))
    for document in quake[:2]:
        add([document])
    before = events_named("published", store.documents())
    assert len(before) > len(set(before))
    changes = [change for document in takeover + quake[2:-1] for change in add([document]).changes]
    assert any(before[0] in (change.split or ()) for change in changes)
    # The footer is remembered, although the articles that showed it to be one are gone.
    store.remove(document.id for document in takeover)
    add(quake[-1:])
    assert len(set(events_named("published", store.documents()))) == len(quake)
    assert len(set(earthquakes := events_named("earthquake", store.documents()))) < len(earthquakes)


def test_a_run_that_was_killed_announces_its_first_batches_when_it_goes_on(add, monkeypatch):
    feed = [article(str(day), text, day=day) for day, text in enumerate(OTHERS, 1)]
    monkeypatch.setattr(planning, "BATCH_DOCUMENTS", 2)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        real = Adder._add_batch
        patched.setattr(
            Adder, "_add_batch", lambda self, batch, *rest: real(self, batch, *rest) if batch[1:] else 1 / 0
        )
        add(feed)
    assert [change.change for change in add(feed).changes] == ["new story"] * 3


def test_the_command_writes_changes_and_prints_headlines(store, tmp_path, capsys):
    write_documents(
        [article("a", QUAKE[0], "Quake\x1b[2J kills nine"), article("b", QUAKE[0], day=2)], tmp_path / "a.jsonl"
    )
    command = ["resolve", str(tmp_path / "a.jsonl"), "--changes", str(tmp_path / "changes.jsonl")]
    assert main(command) == 2
    assert main([*command, "--store", str(store.folder)]) == 0
    new, duplicate = map(json.loads, (tmp_path / "changes.jsonl").read_text().splitlines())
    assert (new["change"], new["story"], new["articles"]) == ("new story", "s1", ["a"])
    assert (duplicate["change"], duplicate["articles"], duplicate["duplicate_of"]) == ("duplicate", ["b"], "a")
    printed = capsys.readouterr().err
    assert "kills nine" in printed and "\x1b[2J" not in printed
    assert main([*command, "--store", str(store.folder)]) == 0
    assert (tmp_path / "changes.jsonl").read_text() == ""
