from hypothesis import given, settings
from hypothesis import strategies as st

from cdecr_hf.documents import Document, Mention
from cdecr_hf.report.shown_text import ShownText
from cdecr_hf.resolve.events.passages import Article, mentions_in

pieces = st.lists(st.sampled_from(["a", " ", "😀", "é", "\r\n", "<b>", "</p>", "&amp;", "&#x1F600;"])).map("".join)


@settings(derandomize=True, deadline=None)
@given(pieces, pieces, pieces)
def test_offsets_lead_to_the_mentions_words_in_utf16(in_title, before, after):
    document = Document(
        "a",
        f"{before}quake{after}",
        title=f"{in_title}fire",
        mentions=(Mention("m", len(before), len(before) + 5, "e1"),),
        title_mentions=(Mention("t", len(in_title), len(in_title) + 4, "e2"),),
    )
    article = Article(document)
    mentions = mentions_in(article)
    shown = ShownText(article, mentions)
    units = shown.text.encode("utf-16-le")
    spans = [[2 * shown.offset(at, m.in_title) for at in (m.mention.start, m.mention.end)] for m in mentions]
    assert [units[start:end].decode("utf-16-le") for start, end in spans] == ["fire", "quake"]
    assert units[: 2 * shown.body].decode("utf-16-le").endswith("fire\n\n")
    assert "<" not in shown.text
