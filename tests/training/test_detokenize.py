import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import Document, Mention
from cdecr_hf.training.detokenize import detokenize


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("`` It did n't hurt , '' the town 's mayor said .", "\"It didn't hurt,\" the town's mayor said."),
        ("A 6 . 1 - magnitude quake ( at 7 : 48 ) cost $ 1 , 000 .", "A 6.1-magnitude quake (at 7:48) cost $1,000."),
        ('" That ’ s all , " she said .', '"That’s all," she said.'),
    ],
)
def test_tokens_become_ordinary_text(tokens, text):
    assert detokenize(Document("d", tokens)).text == text


@given(st.lists(st.sampled_from(["quake", "7", ".", ",", "'s", "-", "(", ")", '"', "``", "''", "\n", "é😀"])))
def test_mentions_keep_their_words(tokens):
    text = " ".join(tokens)
    words = list(re.finditer(r"quake|7|é😀", text))
    document = detokenize(Document("d", text, mentions=tuple(Mention(str(n), *w.span()) for n, w in enumerate(words))))
    assert [document.text[m.start : m.end] for m in document.mentions] == [word[0] for word in words]
