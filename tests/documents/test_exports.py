"""Files as news services, scrapers and spreadsheets export them."""

import io
import json
import logging
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import Document, InputError, as_documents, from_record, read_documents, to_record, values

QUAKE = "A quake hit Aceh on Tuesday."


def read(field, *paths, **options):
    return [getattr(document, field) for document in read_documents(*paths, **options)]


def test_the_encoding_is_only_for_files_that_are_not_unicode(save):
    text = "The mayor’s café"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        save(f"news/{encoding}.txt", text.encode(encoding))
    assert read("text", "news", encoding="cp1252") == [text] * 4
    assert read("id", save("a.csv", "id,text\n7,café".encode("utf-8-sig")), encoding="cp1252") == ["7"]
    assert read("text", save("a.txt", "Fire".encode("utf-16-le")), encoding="utf-16-le") == ["Fire"]


@pytest.mark.parametrize("row", ["Document,report 1.pdf", "Article,https://example.org/1", "Story,A-1042"])
def test_a_file_name_or_address_is_not_taken_for_the_article(save, row):
    name, value = row.split(",")
    with pytest.raises(InputError, match=r'not an article; .*--text-column, such as "Transcript"'):
        read("text", save("a.csv", f"{name},Transcript\n{value},{QUAKE}"))
    assert read("text", save("a.csv", f"{name},n\n{QUAKE},1\n{value},2")) == [QUAKE, value]


def test_a_less_usual_date_column_dates_the_article_and_keeps_its_made_id(save):
    (document,) = read_documents(save("a.csv", f"created_at,text\n2024-03-01,{QUAKE}"))
    (undated,) = read_documents("a.csv", date_column="")
    assert (document.date, undated.date, document.id) == ("2024-03-01", None, undated.id)
    assert from_record({"id": document.id, "text": QUAKE, "created_at": "2024-03-01"}) == document
    assert from_record(to_record(undated)) == undated
    assert read("date", save("b.csv", "created,text\nby hand,a")) == [None]


@pytest.mark.parametrize("column", ["date", "created"])
@pytest.mark.parametrize(("other", "date"), [("7/22/2013", "2013-07-02"), ("22/7/2013", "2013-02-07")])
def test_any_row_of_a_file_settles_the_order_of_day_and_month(save, column, other, date):
    assert read("date", save("a.csv", f"{column},text\n{other},a\n7/2/2013,b"))[1] == date
    assert read("date", save("b.csv", f"{column},text\n7/2/2013 9:30,c\n{other},d"))[0] == f"{date}T09:30:00"
    with pytest.raises(InputError, match=r"c\.csv, line 2: .* ambiguous"):
        read("date", "a.csv", save("c.csv", f"{column},text\n7/2/2013,e"))


def test_rows_that_disagree_settle_nothing_and_a_stream_goes_by_its_earlier_rows(save, monkeypatch):
    with pytest.raises(InputError, match=r"line 3: .* ambiguous"):
        read("date", save("a.csv", "date,text\n7/22/2013,a\n7/2/2013,b\n22/7/2013,c"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"date,text\n7/22/2013,a\n7/2/2013,b\n,c")))
    assert read("date", "-", input_format="csv") == ["2013-07-22", "2013-07-02", None]


@pytest.mark.parametrize("mark", ["NA", "None", "n/a", "NaT", "null", "#N/A"])
def test_the_marks_for_a_missing_value_are_no_date(save, mark):
    assert read("date", save("a.csv", f"date,text\n{mark},a")) == [None]


def test_a_null_text_is_empty_and_paragraphs_are_joined(save):
    assert read("text", save("a.jsonl", '{"maintext": null}\n{"body": ["One.", "Two."]}')) == ["", "One.\n\nTwo."]
    pq.write_table(pa.table({"prose": [None, "a"]}), "a.parquet")
    assert read("text", "a.parquet", text_column="prose") == ["", "a"]


def test_a_null_text_gives_way_to_the_article_beside_it():
    records = [{"text": None, "maintext": QUAKE}, {"text": None, "story": "s1"}, {"text": "", "body": QUAKE}]
    assert [document.text for document in as_documents(records)] == [QUAKE, "", ""]


def test_headlines_need_no_text_unless_another_field_seems_to_hold_it(save):
    headlines = {"articles": [{"url": "https://post.example/1", "title": QUAKE, "seendate": "20240301T101500Z"}]}
    (document,) = read_documents(save("a.json", json.dumps(headlines)))
    assert (document.title, document.text, document.date) == (QUAKE, "", "2024-03-01T10:15:00+00:00")
    assert read("id", save("b.csv", "title\nFire")) != read("id", save("c.csv", "title\nFlood"))
    with pytest.raises(InputError, match=r'no "text" .* such as "Transcript"'):
        read("text", save("a.csv", f"title,Transcript\nQuake,{QUAKE}"))


@pytest.mark.parametrize("own", [{"id": 1}, {"prose": QUAKE}])
def test_the_list_inside_an_article_is_not_taken_for_the_articles(own):
    with pytest.raises(InputError, match='no "text"'):
        list(as_documents([own | {"comments": [{"text": "First!"}]}]))


def test_a_dotted_path_names_any_column(save):
    record = {"id": 1, "data": {"text": QUAKE, "days": ["2013-07-02"], "by": "Post"}}
    pq.write_table(pa.Table.from_pylist([record]), "a.parquet")
    for name in (save("a.json", json.dumps([record])), "a.parquet"):
        (document,) = read_documents(name, text_column="data.text", date_column="data.days.0", source_column="data.by")
        assert document == Document("1", QUAKE, "2013-07-02", source="Post", extra={"data": record["data"]})
    with pytest.raises(InputError, match=r'such as "data\.text"'):
        read("text", "a.json")
    with pytest.raises(InputError, match=r'such as "content\.rendered"'):
        list(as_documents({"content": {"rendered": QUAKE}}))
    with pytest.raises(InputError, match=r'--id-column is "data\.no"'):
        read("text", "a.json", text_column="data.text", id_column="data.no")


def test_a_folder_of_json_files_gives_a_document_for_each(save):
    save("news/README.md", "Scraped in May.")
    save("news/post/a.json", json.dumps({"maintext": QUAKE}, indent=1))
    save("news/post/b.json", json.dumps({"id": "b7", "maintext": QUAKE}))
    assert read("id", "news") == ["post/a.json", "b7"]


def test_files_of_one_name_in_different_folders_are_both_kept(save):
    names = [save(name, name) for name in ("monday/1.txt", "monday/2.txt", "tuesday/1.txt")]
    for paths in (["monday", "tuesday"], names):
        assert read("id", *paths) == ["monday/1.txt", "2.txt", "tuesday/1.txt"]
    again = as_documents(list(read_documents("monday", "tuesday")))
    assert [document.file for document in again] == [Path(name).resolve().as_posix() for name in names]
    with pytest.raises(InputError, match="is repeated"):
        read("id", "monday", "monday")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_front_matter_gives_fields_and_is_no_part_of_the_text(save, end):
    source = end.join(["---", "title: 'Quake: 9 dead'", "date: 2013-07-02", "id: 7", "tags: [a]", "---", QUAKE])
    expected = Document("a.md", QUAKE, "2013-07-02", "Quake: 9 dead", extra={"source_id": "7", "tags": ["a"]})
    assert list(read_documents(save("a.md", source))) == [expected]
    assert read("text", save("b.md", rules := "---\nA quake hit.\n---\nMore.")) == [rules]
    with pytest.raises(InputError, match="YAML alias"):
        read("text", save("c.md", "---\na: &a [x]\nb: [*a, *a]\n---\n"))


def test_column_options_reach_front_matter(save):
    save("a.md", f"---\npublished: true\nday: 2013-07-02\n---\n{QUAKE}")
    with pytest.raises(InputError, match="--date-column ''"):
        read("date", "a.md")
    assert read("date", "a.md", date_column="") + read("date", "a.md", date_column="day") == [None, "2013-07-02"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ["   1 of 2 DOCUMENTS", "End of Document", "Document 1 of 2"])
def test_an_export_of_several_articles_is_not_one_document(save, separator, end):
    with pytest.raises(InputError, match="holds several articles"):
        read("text", save("a.txt", f"{separator}{end}{QUAKE}{end}" * 2))
    assert len(read("text", save("a.txt", f"{separator}{end}{QUAKE}{end}"))) == 1


@pytest.mark.parametrize("row", ["https://example.org/a\tnull\tnull\tarticle", f"1,{QUAKE}"])
def test_a_table_without_a_header_is_called_that(save, row):
    with pytest.raises(InputError, match="line 1: there is no header"):
        read("text", save("a.csv", row))


def test_stray_quotes_do_not_fuse_the_rows_of_a_tsv(save):
    texts = ['"We will rebuild, the mayor said.', "A fire hit Lyon.", 'The snow reached 12"', '"A storm hit.', "End."]
    assert read("text", save("a.tsv", "id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)))) == texts


@pytest.mark.parametrize("layout", ["{}", "[{}]"])
def test_a_record_with_too_many_values_is_refused_but_commas_in_a_text_are_none(save, monkeypatch, layout):
    monkeypatch.setattr(values, "MAX_VALUES", 100)
    with pytest.raises(InputError, match="more values than the limit"):
        read("text", save("a.json", layout.format(json.dumps({"text": "a", "x": [[]] * 100}))))
    assert read("text", save("a.json", layout.format(json.dumps({"text": '",' * 200})))) == ['",' * 200]


def test_the_columns_that_were_chosen_are_named(save, caplog):
    caplog.set_level(logging.INFO, "cdecr_hf")
    read("text", save("a.csv", f"Body,created_at,outlet\n{QUAKE},2013-07-02,Post"))
    assert caplog.messages == ['Columns read: "Body" as text, "outlet" as source, "created_at" as date']


def test_a_document_that_a_later_check_refuses_is_one_refused_record(save):
    def check(document):
        if document.text == "bad":
            raise InputError("it is bad")

    documents = read_documents(save("a.jsonl", '"good"\n"bad"'), skip_bad="bad.jsonl")
    assert [document.text for document in as_documents(documents, check=check)] == ["good"]
    assert json.loads(Path("bad.jsonl").read_text())["place"] == "a.jsonl, line 2"


def test_a_mention_too_long_for_the_model_is_one_refused_record(save, tiny_checkpoint):
    records = [{"id": end, "text": "mill " * 400, "mentions": [{"start": 0, "end": end}]} for end in (1999, 4)]
    command = ["resolve", save("a.json", json.dumps(records)), "--model", str(tiny_checkpoint), "--quiet"]
    assert main([*command, "--output", "o.jsonl", "--skip-bad", "bad.jsonl"]) == 0
    assert read("id", "o.jsonl") == ["4"]
    assert "tokens long" in json.loads(Path("bad.jsonl").read_text())["error"]
