import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cdecr_hf.documents import (
    Document,
    InputError,
    Mention,
    as_documents,
    from_record,
    read_documents,
    to_record,
    with_title_in_text,
    without_story,
    write_documents,
)

TRAM = Document(
    "a",
    "It fell. Seven died.",
    title="Tram derails",
    mentions=(Mention("m", 3, 7, "e1", confidence=0.5, description="A tram derailed"),),
    title_mentions=(Mention("t", 5, 12, "e1", confidence=0.5),),
    sentences=((0, 8), (9, 20)),
    annotated=((0, 8),),
    source="Post",
    url="https://post.example/a",
    story="s1",
    duplicate_of="b",
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab ", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "start"]), inner),
    max_leaves=4,
)


def one(record, **options):
    (document,) = as_documents([record], **options)
    return document


@pytest.mark.parametrize("name", ["a.jsonl", "a.json.gz"])
def test_a_resolved_document_reads_back_equal(tmp_path, name):
    write_documents([TRAM], tmp_path / name)
    assert list(read_documents(tmp_path / name)) == [TRAM]


def test_the_table_says_which_field_the_offsets_are_into(tmp_path):
    write_documents([TRAM], tmp_path / "a.csv", labels={"e1": "Tram derails"})
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [[row[name] for name in ("field", "mention", "sentence", "story", "label", "source")] for row in rows] == [
        ["title", "derails", "Tram derails", "s1", "Tram derails", "Post"],
        ["text", "fell", "It fell.", "s1", "Tram derails", "Post"],
    ]


def test_the_title_joins_the_text():
    joined = with_title_in_text(TRAM)
    assert [joined.text[m.start : m.end] for m in joined.mentions] == ["derails", "fell"]
    assert [joined.text[start:end] for start, end in joined.sentences] == ["Tram derails", "It fell.", "Seven died."]
    assert with_title_in_text(Document("a", "", title="Tram derails")).mentions is None


@pytest.mark.parametrize(
    ("record", "source", "extra"),
    [
        ({"source": "Post", "publisher": "Media Inc"}, "Post", {"publisher": "Media Inc"}),
        ({"Outlet": "Post", "source_domain": "post.example"}, "Post", None),
        ({"source": {"id": None, "name": "Post"}}, "Post", {"source_source": {"id": None, "name": "Post"}}),
        ({"link": "https://www.Post.example/a", "source": ""}, "post.example", {"link": "https://www.Post.example/a"}),
        ({"url": "http://[broken"}, None, {}),
    ],
)
def test_the_source_is_found_and_the_inputs_fields_pass_through(record, source, extra):
    document = one({"text": "a", **record})
    assert (document.source, document.extra) == (source, record if extra is None else extra)
    assert one(document) == document


@pytest.mark.parametrize("story", ["tram", "s1", 17])
def test_an_inputs_own_story_gives_way_once(story):
    document = without_story(one({"text": "a", "story": story}))
    assert (document.story, document.extra) == (None, {"source_story": story})
    resolved = one(to_record(document) | {"mentions": [], "story": "s2", "duplicate_of": "b"})
    assert resolved.story == "s2"
    assert to_record(without_story(resolved)) == to_record(document) | {"mentions": []}


def test_story_is_the_text_only_where_no_other_column_is():
    assert one({"story": "A quake hit."}).text == "A quake hit."
    assert one({"story": "quake", "body": "A quake hit."}).story == "quake"


@settings(derandomize=True, max_examples=150)
@given(st.sampled_from(["story", "duplicate_of", "source", "url", "title_mentions", "description"]), JSON)
def test_stored_records_may_hold_anything_under_the_newer_names(name, value):
    record = {"id": "a", "text": "a", "title": "b", "mentions": [{"start": 0, "end": 1, name: value}], name: value}
    written = to_record(document := from_record(record))
    assert value in (written[name], written.get(f"source_{name}"))
    assert written["mentions"][0][name] == value
    assert from_record(written) == document


def test_wrong_title_mentions_are_refused():
    with pytest.raises(InputError, match=r'"title_mentions": mentions\[0\] ends at 9'):
        one({"text": "", "title": "Fire", "mentions": [], "title_mentions": [{"start": 0, "end": 9}]})


def test_a_chosen_outlet_is_found_in_front_matter(save):
    (document,) = read_documents(save("a.md", "---\npaper: Post\nsource: wire\n---\nA fire."), source_column="paper")
    assert (document.source, document.extra) == ("Post", {"source_source": "wire"})
