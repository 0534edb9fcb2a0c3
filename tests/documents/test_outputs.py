"""No command destroys a file. The refusals come before the model loads, so none is needed here."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import Document, InputError, Mention, check_output, write_documents
from cdecr_hf.documents.outputs import CHANGES, DOCUMENTS, REFUSED, REPORT, RESOLVED, check_gold_is_kept, table
from cdecr_hf.documents.writing import write_table
from cdecr_hf.report import write_report

FIRE = Document("a", "A fire.", mentions=(Mention("m", 2, 6, "e1", confidence=0.5),))
GOLD = Document("a", "A fire.", mentions=(Mention("m", 2, 6, "fire"),))
DESCRIBED = Document("a", "A fire.", mentions=(Mention("m", 2, 6, "e1", description="The mill burns"),))
STORE_PARTS = ["k/events.sqlite", "k/events.sqlite-wal", "k/writer.lock", "k/index/1.faiss"]


@pytest.fixture(autouse=True)
def files(save):
    for name in STORE_PARTS:
        save(name, "")
    save("arts/1.txt", "A fire.")
    save("arts/2.txt", "A blaze.")
    save("articles.jsonl", '{"text": "A fire."}\n')
    save("articles.csv", "text\nA fire.\n")
    save("wrapped.json", json.dumps({"query": "fire", "articles": [{"text": "A fire."}]}))
    save("key.conll", "#begin document (a)\na 0 0 Fire (1)\n#end document\n")
    save("page.html", "<!doctype html><p>A fire.")
    write_documents([GOLD], "gold.jsonl")
    write_documents([GOLD], "gold.conll")
    write_documents([FIRE, replace(GOLD, id="b")], "partly-gold.conll.gz")
    write_documents([DESCRIBED], "described.jsonl")
    write_documents([FIRE], "events.jsonl")
    Path("link.jsonl").symlink_to("k/events.sqlite")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("resolve --skip-bad arts/1.txt arts/2.txt", "does not hold the refused records"),
        ("resolve arts --skip-bad events.jsonl", "does not hold the refused records"),
        *((f"resolve arts --skip-bad {part}", "a part of the event store") for part in STORE_PARTS),
        ("resolve arts --output link.jsonl", "a part of the event store"),
        ("resolve arts --store new --skip-bad new/events.sqlite", "a part of the event store"),
        ("store export k --output k/index/all.jsonl", "a part of the event store"),
        ("store report k --output articles.jsonl", "does not hold a report"),
        ("report events.jsonl --output articles.jsonl", "does not hold a report"),
        ("report events.jsonl --output page.html", "does not hold a report"),
        ("report events.jsonl --output events.jsonl", "is an input"),
        ("resolve gold.jsonl --output ./gold.jsonl", "is an input"),
        ("resolve described.jsonl --output described.jsonl", "is an input"),
        ("resolve arts --output described.jsonl", "does not hold resolved documents"),
        ("summarize arts --llm m --dry-run --output gold.jsonl", "gold labels of other documents"),
        ("resolve arts --output gold.conll", "may hold gold labels"),
        ("resolve arts --output partly-gold.conll.gz", "may hold gold labels"),
        ("summarize arts --llm m --dry-run --output gold.conll", "may hold gold labels"),
        ("resolve articles.csv --output articles.csv", "is an input"),
        ("resolve wrapped.json --output wrapped.json", "is an input"),
        ("resolve articles.jsonl --output articles.jsonl --skip-bad bad.jsonl", "is an input"),
        *(
            (f"resolve arts --output {name}", "does not hold resolved documents")
            for name in ("gold.jsonl", "articles.jsonl", "articles.csv", "wrapped.json", "key.conll")
        ),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(command, cause, capsys):
    before = contents()
    assert main(command.split()) == 2
    assert cause in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("name", ["o.jsonl.gz", "o.json", "o.csv", "o.tsv", "o.parquet", "o.conll", "o.conll.gz"])
def test_an_earlier_output_may_be_replaced_by_its_own_kind_alone(name):
    write_documents([FIRE], name)
    check_output(name, RESOLVED)
    for kind in (REPORT, REFUSED, CHANGES, table(["story", "headline"])):
        with pytest.raises(InputError, match=r"does not hold|the ending must be"):
            check_output(name, kind)


@pytest.mark.parametrize("name", ["o.jsonl", "o.tsv", "o.parquet"])
def test_an_earlier_table_may_be_replaced(name):
    columns = {"story": "string", "articles": "int64"}
    write_table(columns, [("s1", 2)], name)
    check_output(name, table(columns))
    with pytest.raises(InputError, match="does not hold resolved documents"):
        check_output(name, RESOLVED)


def test_an_input_may_be_replaced_where_nothing_is_lost():
    write_report([FIRE], "report.html")
    check_output("report.html", REPORT)
    check_output("gold.jsonl", DOCUMENTS, ["gold.jsonl"])
    for name in ("articles.jsonl", "events.jsonl"):
        check_output(name, RESOLVED, [name])
    with pytest.raises(InputError, match="is an input"):
        check_output("gold.jsonl", RESOLVED, ["gold.jsonl"])


def test_summaries_may_replace_earlier_summaries_or_their_own_gold():
    mention = replace(GOLD.mentions[0], extra={"summary_model": "m"})
    write_documents([replace(GOLD, mentions=(mention,))], "summarized.jsonl")
    for name in ("summarized.jsonl", "events.jsonl", "new.jsonl"):
        check_gold_is_kept(name, {"b"})
    check_gold_is_kept("gold.jsonl", {"a"})


@pytest.mark.parametrize("write", [write_documents, write_report])
def test_python_does_not_write_over_a_store_either(write):
    with pytest.raises(InputError, match="a part of the event store"):
        write([FIRE], "link.jsonl")


@pytest.mark.parametrize("flags", ["", "--llm m --dry-run --cache-dir cache"])
def test_skip_bad_takes_what_the_store_would_refuse(tiny_checkpoint, flags):
    options = ["--store", "events", "--model", str(tiny_checkpoint), "--quiet"]
    assert main(["resolve", "events.jsonl", *options]) == 0
    write_documents([replace(FIRE, title="Changed"), replace(FIRE, id="b")], "next.jsonl")
    assert main(["resolve", "next.jsonl", *options, *flags.split(), "--skip-bad", "bad.jsonl"]) == 0
    assert "another title" in Path("bad.jsonl").read_text()


def test_a_placeholder_may_be_replaced_but_not_a_short_article(save):
    check_output(save("o.jsonl", "pending\n"), RESOLVED)
    with pytest.raises(InputError, match="does not hold"):
        check_output(save("a.txt", "Mill burns\n"), REFUSED)
