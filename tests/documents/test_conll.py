import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Document, InputError, Mention
from cdecr_hf.documents.conll import PREDICTED, is_conll, read_conll, write_conll
from cdecr_hf.scoring import read_key_and_response, score_documents

OWN = "#begin document (cdecr); part 000\n{}\n#end document\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conll")

    def save(content, name="file.conll"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def block(rows, name="d"):
    lines = [f"{name} 0 {n} {row}\n" for n, row in enumerate(rows.split(", "))]
    return f"#begin document ({name});\n{''.join(lines)}#end document\n"


def written(documents):
    file = io.StringIO()
    write_conll(documents, file)
    return file.getvalue()


def found(document):
    return [(document.text[m.start : m.end], m.cluster.split()[-1]) for m in document.mentions]


def test_brackets_nest_and_stack_and_the_first_of_a_repeated_span_wins(save):
    [document] = read_conll(save(block("a (1(2(3), b 2)1), c -, d (1|(e4), e 1)|(1, f 1)")))
    assert found(document) == [("a b", "1"), ("a", "3"), ("d e", "1"), ("d", "e4"), ("e f", "1")]


def test_a_cluster_number_holds_within_its_block(save):
    first, second = read_conll(save(block("a (1)", "x") + block("a (1)", "y")))
    assert first.mentions[0].cluster != second.mentions[0].cluster


def test_files_read_the_same_however_they_were_saved(save):
    text = block("café (1, b 1)")
    windows = "\ufeff\r\n" + text.replace("\n", " \r\n\r\n# a comment\r\n")
    for path in save(windows, "key"), save(gzip.compress(text.encode()), "key.gz"):
        assert is_conll(path)
        assert [found(document) for document in read_conll(path)] == [[("café b", "1")]]
    assert not is_conll(save('{"text": "#begin document"}', "key.jsonl"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (block("a -, b (1"), "line 3: .*never closes"),
        (block("a 1)"), "line 2: .*none is open"),
        (block("a 7"), "line 2: the last column is '7'"),
        ("a (1)\n", 'line 1: expected "#begin document"'),
        ("#begin document (d)\na (1)\n", "line 1: .*cut short"),
        (block("a -") * 2, "line 5: .*a second time"),
        (OWN.format("a (1)"), "line 2: found 2 columns"),
        (OWN.format("a 0 0 w 9999999999 - - -"), "line 2: the offset"),
        (OWN.format("a 0 0 w 0 5 - -"), "line 2: the annotated column"),
        (OWN.format("a 0 0 word 0 - 0:1,0:2 (1)"), "line 2: .*2 spans"),
        (block("café -").encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(save, content, message):
    with pytest.raises(InputError, match=f"file.conll.*{message}"):
        list(read_conll(save(content)))


def test_a_response_is_matched_by_row_and_must_list_the_key_s_rows(save):
    def score(rows):
        key = save(block("junk -, quake (1), jolt (1)"), "key")
        return score_documents(*read_key_and_response(key, save(block(rows)))).conll_f1

    assert score("x -, _ (5), jolt (5)") == 1
    with pytest.raises(InputError, match="2 rows here and 3 in the key"):
        score("quake (1), jolt (1)")
    with pytest.raises(InputError, match=r"line 3: .*same order"):
        score("junk -, jolt (1), quake (1)")


def test_articles_are_written_as_one_block_with_numbered_clusters():
    first = Document("a 1", "Big quake.", mentions=(Mention("m", 4, 9, "e"), Mention("n", 0, 9, "f")))
    second = Document("b", "Jolted", mentions=(Mention("o", 0, 4, "e"),), annotated=((0, 6),))
    rows = "a%201 0 0 Big 0 - - (1\na%201 0 1 quake 4 - - (0)|1)\na%201 0 2 . 9 - - -\n\nb 0 0 Jolted 0 0:6 0:4 (0)\n"
    assert written([second, first]) == OWN.format(rows.replace(" ", "\t"))


@pytest.mark.parametrize("mentions", [None, (Mention("m", 0, 5),)])
def test_unresolved_documents_are_not_written(mentions):
    with pytest.raises(InputError, match="document 'a'"):
        written([Document("a", "quake", mentions=mentions)])


@st.composite
def keys_and_responses(draw):
    key, response = [], []
    for name in draw(st.lists(st.text("a#% é", min_size=1, max_size=2), min_size=1, max_size=3, unique=True)):
        text = draw(st.text("ab  \r\n\xa0#(_-震😀", max_size=10))
        spans = [(start, end) for end in range(len(text) + 1) for start in range(end)]
        some = st.lists(st.sampled_from(spans), max_size=8, unique=True) if spans else st.just([])
        common = draw(some)
        for side in key, response:
            chosen = sorted({*common, *draw(some)})
            mentions = tuple(Mention(f"{name}{span}", *span, draw(st.sampled_from("xyz"))) for span in chosen)
            side.append(Document(name, text, mentions=mentions, annotated=draw(st.none() | some.map(tuple))))
    return key, response[::-1]


@given(keys_and_responses())
def test_written_files_line_up_and_score_as_their_documents_do(save, sides):
    key, response = map(written, sides)
    rows = [[line.split("\t")[:5] for line in text.split("\n") if line != PREDICTED] for text in (key, response)]
    assert rows[0] == rows[1]
    scores = score_documents(*read_key_and_response(save(key, "key"), save(response))).to_dict()
    for name, figures in score_documents(*sides).to_dict().items():
        assert scores[name] == pytest.approx(figures)
