from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf import Resolver
from cdecr_hf.documents import Document, sentence_spans
from cdecr_hf.documents.prose import EMPTY, NOT_ENGLISH, prose, why_unread
from tests import tiny

FRENCH = "Quarante maisons ont été évacuées après l'incendie de l'usine de Valmont."
PIECES = ["<p>", "</p>", "<a href='x'>", "<script>", "</script>", "<!--", "-->", "&amp;", "&lt;", "&#0;", "<", "\n"]


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE html><div class="a>b"><p>Fire <b>spread</b></p></div>',
        "Fire <script async>if (a < b) { crash('</div>') }</SCRIPT><style>p { float: left }</style> spread",
        "Fire <!-- <p>ad</p> --> spread <script>var cut = off",
        "Fire&nbsp;&lt;img src=&quot;x&quot;&gt;spread",
        'Fire<br/>spread <a href="https://example.org/cut-off',
    ],
)
def test_markup_is_blanked_and_words_keep_their_offsets(text):
    assert prose(text).split() == ["Fire", "spread"]
    assert prose(text).index("spread") == text.index("spread")


@pytest.mark.parametrize(
    "text",
    ["Children <five years, as n = 9 > 2, at AT&T", "Write to <desk@post.example>", "It hid a <script> tag and fled."],
)
def test_prose_with_angle_brackets_keeps_its_words(text):
    assert prose(text) == text.replace("<script>", " " * 8)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_the_length_never_changes(text):
    assert len(prose(text)) == len(text)


def test_block_tags_end_sentences_and_other_tags_do_not():
    text = "<h1>Mill burns</h1><p>crews <em>fought</em> the fire.</p><script>a. B.</script>"
    sentences = [text[start:end] for start, end in sentence_spans(Document("a", text))]
    assert sentences == ["Mill burns", "crews <em>fought</em> the fire."]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (FRENCH, NOT_ENGLISH),
        (f"<div class='the story and the rest'>{FRENCH}</div>", NOT_ENGLISH),
        ("Ein Brand hat am Montag die Fabrik zerstört, wie die Polizei am Abend mitteilte.", NOT_ENGLISH),
        ("周一一场大火烧毁了造纸厂。", NOT_ENGLISH),
        ("Tokyo stocks plunge 8 percent as yen soars", None),
        ("Guðni Jóhannesson meets Kyriakos Mitsotakis, Recep Tayyip Erdoğan", None),
        (f'The mayor said that the fire was out, and added: "{FRENCH}" Crews have left.', None),
        ("Quake\x1b\x85\ufffe hits", None),
        (" <p></p>\n", EMPTY),
    ],
)
def test_only_an_empty_or_plainly_foreign_text_is_unread(text, reason):
    assert why_unread(Document("a", text)) == reason


def test_a_title_alone_is_read():
    assert why_unread(Document("a", "", title="Tram derails")) is None


def test_markup_changes_no_event_and_a_foreign_article_has_none(tiny_checkpoint):
    resolver = Resolver.from_pretrained(tiny_checkpoint)
    plain = [Document(d.id, d.text) for d in tiny.articles(2, seed=7)]
    other = plain[-1].text
    marked_up = [replace(d, text=f'<p title="{other}">{d.text}</p><script>{other}</script>') for d in plain]

    def events(documents):
        found = resolver.resolve(documents, progress=False).documents
        clusters = {m.cluster for d in found for m in d.mentions}
        return sorted(
            [(d.id, d.text[m.start : m.end]) for d in found for m in d.mentions if m.cluster == c] for c in clusters
        )

    assert events(marked_up) == events(plain) != []
    assert events([f"{FRENCH * 30} {other[:80]}"]) == [] != events([other[:80]])
