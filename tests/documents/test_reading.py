import argparse
import gzip
import io
import json
import re
import subprocess
import sys
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cdecr_hf.cli.inputs import add_input_arguments, read_inputs
from cdecr_hf.documents import Document, InputError, Mention, entries, json_files, read_documents

RECORDS = [{"id": "a", "text": 'A café, "Luna",\r\nshut.', "date": "2013-07-02"}, {"id": "b", "text": ""}]
DOCUMENTS = [Document(**record) for record in RECORDS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TABLE = 'id|text|date\r\na|"A café, ""Luna"",\r\nshut."|2013-07-02\r\nb||\r\n'
CSV = TABLE.replace("|", ",")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def from_command_line(*argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("--output")
    add_input_arguments(parser)
    return list(read_inputs(parser.parse_args(argv)))


FILES = {
    "plain.jsonl": LINES,
    "windows.JSONL": "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES,
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "objects.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "plain.csv": CSV,
    "unicode.csv": CSV.encode("utf-16"),
    "wide.jsonl.gz": gzip.compress(LINES.encode("utf-32")),
    "wrapped.json": json.dumps({"status": "ok", "articles": RECORDS}),
    "deep.json": json.dumps({"response": {"facets": [{"n": 1}], "found": RECORDS}}, indent=1),
    "feed.json": '{"title": "The Post", "items": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "]}",
    "pages.jsonl": "\n".join(json.dumps({"articles": page}) for page in (RECORDS[:1], RECORDS[1:], [])),
    "excel.csv": "\ufeffsep=;\r\n" + TABLE.replace("|", ";") + ";;\r\n",
    "titled.csv": "Story,,\n\n" + CSV,
    "padded.csv": TABLE.replace("|", ", "),
    "plain.tsv": TABLE.replace("|", "\t"),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them_give_the_same_documents(save, name):
    assert list(read_documents(save(name, FILES[name]))) == DOCUMENTS


@pytest.mark.parametrize("block", [1, 2, 7, 30])
@pytest.mark.parametrize("name", ["plain.jsonl", "array.json"])
def test_json_is_read_whole_wherever_a_block_ends(save, monkeypatch, name, block):
    monkeypatch.setattr(json_files, "_BLOCK", block + 1)
    assert list(read_documents(save(name, FILES[name]))) == DOCUMENTS


BAD_FILES = [
    ("a.jsonl", LINES + '\n{"text": }', "a.jsonl, line 4: not valid JSON (Expecting value at column 10)"),
    ("a.jsonl", '{"text": "a", "text": "b"}', 'a.jsonl, line 1: the key "text" is given twice'),
    ("a.jsonl", '{"text": "a", "n": NaN}', "a.jsonl, line 1: JSON has no NaN"),
    ("a.jsonl", '{"text": "\\ud83d"}', 'a.jsonl, line 1: "text" has a lone surrogate'),
    ("a.jsonl", '{"n": ' + "[" * 9999, "a.jsonl, line 1: values are nested more than"),
    ("a.jsonl", '{"prose": "a"}', 'a.jsonl, line 1: no "text" among the fields "prose"'),
    ("a.jsonl", LINES * 2, 'a.jsonl, line 3: the document id "a" is repeated; a.jsonl, line 1 has it too'),
    ("a.jsonl", ("\n" + LINES).encode("cp1252"), "a.jsonl, line 2: byte 0xe9 is not UTF-8"),
    ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], "a.jsonl.gz: cannot be read"),
    ("a.json", '[\n"a",\n 7]', "a.json, line 3, record 2: a document must be a string or an object"),
    ("a.json", '[\n"a",\n"b"', "a.json, line 3: not valid JSON (expecting ',' or ']')"),
    ("a.json", "[" * 9999, "a.json, line 1: values are nested more than"),
    ("a.csv", CSV + "c,one, two,2013-07-02\n", "a.csv, line 5: the row has 4 cells, but the header has 3"),
    ("a.csv", CSV + 'c,"open,\nd,x,\n', "a.csv, line 5: a quoted cell is not closed"),
    ("a.csv", "text,text\na,b\n", 'a.csv, line 1: the column "text" is given twice'),
    ("a.csv", "id,kind\n1,story\n", 'a.csv, line 1: no "text" among the fields "id", "kind"'),
    ("a.csv", "body,content\na,b\n", 'a.csv, line 1: the text could be in any of the fields "body", "content"'),
    ("a.txt", "Quake".encode("utf-16-le"), "a.txt: a NUL byte"),
    ("a.parquet", "text", "a.parquet: not a Parquet file"),
    ("a.dat", "", "a.dat: the ending is none of"),
    ("a.xlsx", "", "a.xlsx: spreadsheets are not read; save the sheet as CSV"),
    ("a.docx", "", "a.docx: word-processor files are not read; save each article as plain text"),
    ("a.PDF", "", "a.PDF: PDF files are not read; extract"),
    ("a.html", "", "a.html: web pages are not read; extract"),
    ("a.csv", b"PK\x03\x04\x14", "a.csv: this is a zip archive or an Office file"),
    ("a.txt", "%PDF-1.7", "a.txt: this is a PDF file"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_is_refused_with_line_and_cause(save, name, content, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}"):
        list(read_documents(save(name, content)))


def test_a_missing_file_is_refused_before_any_is_read(save):
    with pytest.raises(InputError, match=r"b\.jsonl: no such file"):
        read_documents(save("a.jsonl", LINES), "b.jsonl")


def test_ids_are_distinct_across_files(save):
    with pytest.raises(InputError, match=r"b\.csv, line 2: .* repeated; a\.jsonl, line 1"):
        list(read_documents(save("a.jsonl", LINES), save("b.csv", CSV)))
    assert len({d.id for d in read_documents(save("c.jsonl", '"Same."'), save("d.csv", "text\nSame."))}) == 2


def test_an_oversized_record_is_refused(save, monkeypatch):
    monkeypatch.setattr(entries, "MAX_RECORD", 100)
    with pytest.raises(InputError, match="line 3: the record is longer than the limit"):
        list(read_documents(save("a.jsonl", LINES + json.dumps({"text": "x" * 100}))))


def test_a_megabyte_article_is_ordinary(save):
    text = "é word " * 200_000
    record = json.dumps({"text": text})
    files = save("a.csv", f"text\n{text}\n"), save("a.jsonl", record), save("a.json", f"[{record}]")
    assert [d.text for d in read_documents(*files, save("a.txt", text))] == [text] * 4


def test_a_folder_gives_its_visible_text_files_by_relative_path(save, caplog):
    for name in ("b.md", "day/a.TXT", ".hidden.txt", ".git/c.txt", "photo.png"):
        save(f"news/{name}", "\ufeffOne.\r\nTwo.")
    assert list(read_documents("news")) == [Document(name, "One.\r\nTwo.") for name in ("b.md", "day/a.TXT")]
    assert "photo.png" in caplog.text


def test_a_folder_of_other_files_is_not_taken_for_no_documents(save):
    save("news/a.jsonl", LINES)
    with pytest.raises(InputError, match=r"no \.txt or \.md file"):
        list(read_documents("news"))


def test_an_unquoted_tsv_keeps_its_quotation_marks_and_commas(save):
    assert [d.text for d in read_documents(save("a.tsv", 'text\n"Run," she said.\n'))] == ['"Run," she said.']


def test_csv_cells_hold_mentions_as_json_and_other_columns_pass_through(save):
    (document,) = read_documents(save("a.csv", ',id,text,mentions,Desk\n0,a,Hit,"[{""start"":0,""end"":3}]",007'))
    assert document == Document("a", "Hit", mentions=(Mention("a-0", 0, 3),), extra={"column_1": "0", "Desk": "007"})


def test_parquet_values_become_json_values():
    columns = {"ID": [1, 2], "Body": ["a", "b"], "published": [datetime(2013, 7, 2), None]}
    pq.write_table(pa.table(columns | {"score": [0.5, float("nan")], "tags": [["x"], None]}), "a.parquet")
    first = Document("1", "a", "2013-07-02", extra={"score": 0.5, "tags": ["x"]})
    assert list(read_documents("a.parquet")) == [first, Document("2", "b")]


def test_standard_input_is_read_and_left_open(monkeypatch):
    for content, options in ((LINES, []), (CSV, ["--input-format", "csv"])):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
        assert from_command_line("-", *options) == DOCUMENTS
        assert not sys.stdin.closed


def test_the_command_line_passes_its_options_on(save):
    name = save("a.csv", "k;prose;day;top\nx;café;02/07/2013;Hi\n".encode("cp1252"))
    options = "--id-column k --text-column prose --date-column day --title-column top --date-format %d/%m/%Y"
    assert from_command_line(name, "--encoding", "cp1252", *options.split()) == [
        Document("x", "café", "2013-07-02", "Hi")
    ]


def test_skipped_records_are_kept_with_their_reasons(save, tmp_path, caplog):
    name = save("a.jsonl", b'{"text": \n{"text": "caf\xe9"}\n' + LINES.encode())
    assert from_command_line(name, "--skip-bad", "bad.jsonl") == DOCUMENTS
    broken, undecoded = map(json.loads, (tmp_path / "bad.jsonl").read_text().splitlines())
    assert (broken["place"], broken["record"]) == ("a.jsonl, line 1", '{"text":')
    assert undecoded["record"].encode(errors="surrogateescape") == b'{"text": "caf\xe9"}'
    assert "Records skipped: 2" in caplog.text


def test_skipping_every_record_is_an_error(save):
    with pytest.raises(InputError, match="every record was refused"):
        from_command_line(save("a.jsonl", '{"prose": "a"}'), "--skip-bad", "bad.jsonl")


@pytest.mark.parametrize("options", ["--skip-bad a.csv", "--output ./a.csv", "--output o.jsonl --skip-bad o.jsonl"])
def test_no_option_overwrites_articles_or_results(save, options):
    with pytest.raises(InputError, match=r"an input|different files"):
        from_command_line(save("a.csv", CSV), *options.split())


def test_importing_the_format_loads_no_heavy_library():
    code = "import sys, cdecr_hf.cli.inputs; print(*{'torch', 'numpy', 'pyarrow', 'datasets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_bad_line_or_a_bad_wrapped_record_costs_only_itself(save, tmp_path):
    name = save("a.jsonl", '{"articles": [{"text": "a"}, 7]}\n{"text": \n"b"')
    assert [document.text for document in read_documents(name, skip_bad="bad.jsonl")] == ["a", "b"]
    places = [json.loads(line)["place"] for line in (tmp_path / "bad.jsonl").read_text().splitlines()]
    assert places == ["a.jsonl, line 1, item 2", "a.jsonl, line 2"]
