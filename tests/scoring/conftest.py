import re

import pytest

from cdecr_hf.documents import Document, Mention


@pytest.fixture
def marked():
    """Makes documents from texts such as "A quake/1 hit", where a word's cluster follows its slash."""

    def document(name, source):
        text, mentions = "", []
        for word, cluster, space in re.findall(r"([^\s/]+)(?:/(\S+))?(\s*)", source):
            if cluster:
                mentions.append(Mention(f"{name}-{len(mentions)}", len(text), len(text) + len(word), cluster))
            text += word + space
        return Document(name, text, mentions=tuple(mentions))

    return lambda **sources: [document(name, source) for name, source in sources.items()]
