import re
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from cdecr_hf.documents import Document, InputError, Mention, Summary, as_documents, values

TEXT = "A quake hit Aceh."


def one(**record):
    (document,) = as_documents({"text": TEXT} | record)
    return document


def mention(**fields):
    return {"mentions": [{"id": "m", "start": 2, "end": 7} | fields]}


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": 7}, '"text" must be a string, not 7'),
        ({"text": "é\ud83d"}, "lone surrogate (half a character)"),
        ({"note": {"a": "\ud83d"}}, 'field "note": a string has a lone surrogate'),
        ({"note": nested(values.MAX_DEPTH + 1)}, "nested more than 100 deep"),
        ({"note": float("inf")}, "infinite"),
        ({"note": object()}, "cannot be written as JSON"),
        ({"id": True}, '"id" must be a string or a number, not true'),
        ({"mentions": "none"}, '"mentions" must be a list'),
        ({"mentions": [[2, 7]]}, "mentions[0] must be an object"),
        ({"mentions": [{"start": 2}]}, 'mentions[0]: "end" is missing'),
        (mention(end=910), 'mention "m" ends at 910, but the text has 17 characters'),
        (mention(start=-1), "starts at -1"),
        (mention(end=2), "is empty"),
        (mention(start=1, end=2), "only white space"),
        (mention(start=2.5), '"start" must be an integer, not 2.5'),
        (mention(start="2"), '"start" must be an integer, not "2"'),
        (mention(start=True), '"start" must be an integer, not true'),
        (mention(text="hit"), 'has the text "hit", but offsets 2 to 7 hold "quake"'),
        (mention(text="quake", end=6), "seem to include the end"),
        (mention(text="quake", start=3, end=8) | {"text": "😀 quake hit"}, "seem to count UTF-16 units"),
        (mention(text="quake", start=3, end=8) | {"text": "é quake"}, "seem to count UTF-8 bytes"),
        (mention(text="quake") | {"text": "A\r\nquake"}, "seem to count CRLF as one"),
        (mention(confidence=float("nan")), '"confidence" must be a number from 0 to 1'),
        (mention(summary="quake", summary_start=0, summary_end=9), "ends at 9, but the summary has 5 characters"),
        (mention(summary="quake", summary_start=0), '"summary_end" is missing'),
        (mention(summary="An earthquake."), 'has a summary without the words "quake"'),
        ({"mentions": [{"start": 2, "end": 7}] * 2}, "mentions[1] has the same span, 2 to 7"),
        ({"mentions": [{"id": 1, "start": 2, "end": 7}, {"id": "1", "start": 8, "end": 11}]}, 'id "1" is repeated'),
        ({"sentences": [TEXT]}, "sentences[0] must be a pair of offsets"),
        ({"sentences": [[0, 7], [5, 9]]}, "sentences[1] starts at 5, before"),
        ({"annotated": [[0, 99]]}, "annotated[0] ends at 99"),
        ({"Date": "2013-07-02", "DATE": "2013-07-03"}, "choose one with --date-column"),
    ],
)
def test_a_bad_record_is_refused_with_its_place_and_cause(record, message):
    with pytest.raises(InputError, match=f"^item 1: .*{re.escape(message)}"):
        list(as_documents(["Fine.", {"text": TEXT} | record]))


def test_documents_are_checked_like_dicts():
    with pytest.raises(InputError, match="ends at 99"):
        list(as_documents(Document("a", TEXT, mentions=(Mention("m", 2, 99),))))
    with pytest.raises(InputError, match="field of the format"):
        list(as_documents(Document("a", TEXT, extra={"text": "other"})))


def test_messages_cannot_drive_a_terminal():
    with pytest.raises(InputError) as error:
        one(**mention(id="\x1b[2J\x9b", end=99))
    assert str(error.value).isprintable()


def test_made_ids_follow_text_and_date_not_position():
    first = [d.id for d in as_documents(["a", "b", "a", {"text": "a", "date": "2013-07-02"}])]
    assert len(set(first)) == 4
    assert [d.id for d in as_documents(["b", "a", "a"])] == [first[1], first[0], first[2]]


def test_made_mention_ids_avoid_given_ones():
    mentions = [{"start": 2, "end": 7}, {"id": "a-0", "start": 8, "end": 11}, {"start": 2, "end": 11}]
    assert [m.id for m in one(id="a", mentions=mentions).mentions] == ["a-0_", "a-0", "a-2"]


def test_numbers_serve_as_ids_and_labels():
    document = one(id=0, topic=36.0, **mention(id=np.int64(0), start=np.int32(2), end=7.0, cluster=0))
    assert (document.id, document.topic, document.mentions) == ("0", "36", (Mention("0", 2, 7, "0"),))


def test_no_mentions_differs_from_mentions_not_yet_detected():
    assert [one().mentions, one(mentions=None).mentions, one(mentions=[]).mentions] == [None, None, ()]


@pytest.mark.parametrize(
    ("summary", "start"), [("The earthquake, a quake.", 18), ("Quake in Aceh", 0), ("A quake: the #quake#", 14)]
)
def test_a_summary_without_offsets_is_searched_for_the_mention(summary, start):
    assert one(**mention(summary=summary)).mentions[0].summary == Summary(summary, start, start + 5)


def test_unknown_fields_pass_through_as_json_values():
    document = one(seen=datetime(2013, 7, 2, 9), price=Decimal("1.10"), vector=np.arange(2), **mention(kind=("a",)))
    assert document.extra == {"seen": "2013-07-02T09:00:00", "price": "1.10", "vector": [0, 1]}
    assert document.mentions[0].extra == {"kind": ["a"]}


def test_obvious_names_are_found_in_any_case():
    (document,) = as_documents({"Article ID": 7, "BODY": TEXT, "publishedAt": "July 2, 2013", "Headline": "Quake"})
    assert document == Document("7", TEXT, "2013-07-02", "Quake")


def test_a_field_that_gives_way_to_a_chosen_column_is_kept():
    (document,) = as_documents({"text": "teaser", "all": TEXT, "date": "soon"}, text_column="All", date_column="")
    assert (document.text, document.date) == (TEXT, None)
    assert document.extra == {"source_text": "teaser", "source_date": "soon"}


def test_a_chosen_column_must_be_in_some_record():
    records = [{"text": "a"}, {"text": "b", "day": "2013-07-02"}]
    assert [d.date for d in as_documents(records, date_column="day")] == [None, "2013-07-02"]
    with pytest.raises(InputError, match='--date-column is "dya"'):
        list(as_documents(records, date_column="dya"))


def test_a_lone_string_is_one_document():
    assert [d.text for d in as_documents(TEXT)] == [TEXT]


def test_a_data_frame_is_read_by_row():
    frame = pd.DataFrame({"id": [1, None], "text": ["a", "b"], "date": pd.to_datetime(["2013-07-02", None])})
    first, second = as_documents(frame)
    assert (first, second.date) == (Document("1", "a", "2013-07-02"), None)


def test_nulls_in_a_dataset_mean_absent():
    from datasets import Dataset, DatasetDict

    rows = [{"id": "a", "text": TEXT, "url": "u"} | mention(kind="x"), {"id": "b", "text": TEXT} | mention()]
    dataset = Dataset.from_list([*rows, {"text": "c"}])
    assert list(as_documents(dataset.with_format("numpy"))) == list(as_documents([*rows, "c"]))
    with pytest.raises(InputError, match='choose one split of the dataset: "test"'):
        as_documents(DatasetDict(test=dataset))
