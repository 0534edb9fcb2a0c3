import pytest

from cdecr_hf.documents import Document, Mention, Summary


@pytest.fixture
def documents():
    """Two earthquakes: one in three articles, one in two, and a few events that only one article tells of."""

    def article(id, date, text, **clusters):
        mentions = []
        for word, cluster in clusters.items():
            start = text.index(word)
            summary = Summary(f"{word} refers to what seismologists recorded.", 0, len(word)) if id == "a" else None
            mentions.append(Mention(f"{id}-{word}", start, start + len(word), cluster, summary, 0.874))
        return Document(id, text, date, mentions=tuple(mentions))

    return [
        article(
            "a", "2024-03-14", "Night fell. 😀😀 A quake shook Almira,\r\nand nine died.", quake="almira", died="dead"
        ),
        article("b", "2024-03-12", "Crews reached Almira after the tremor.", tremor="almira", reached="aid"),
        article("c", None, "The café in Almira closed after the quake.", quake="almira", closed="closure"),
        article("d", "2021-10-08", "A quake shook Brennvik, and four died.", quake="brennvik", died="dead-2021"),
        article("e", "2021-10-08T20:00:00", "Many fled Brennvik after the quake.", quake="brennvik"),
    ]
