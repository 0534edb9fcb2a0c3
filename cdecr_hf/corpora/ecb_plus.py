"""ECB+ (Cybulska and Vossen 2014), from its XML files and its list of checked sentences."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator
from xml.etree import ElementTree

from cdecr_hf.corpora.tokens import TokenMention, joined_record
from cdecr_hf.documents import Document, from_record

VALIDATION_TOPICS = {2, 5, 12, 18, 21, 23, 34, 35}
FIRST_TEST_TOPIC = 36


def split_of(name: str) -> str:
    """The split of a document such as `36_1ecb`, by its topic."""
    topic = int(name.partition("_")[0])
    if topic in VALIDATION_TOPICS:
        return "validation"
    return "test" if topic >= FIRST_TEST_TOPIC else "train"


def read_checked_sentences(content: bytes) -> dict[str, set[int]]:
    """For each document, the numbers of the sentences whose annotation the publisher checked."""
    checked = defaultdict(set)
    for row in csv.DictReader(content.decode("utf-8-sig").splitlines()):
        checked[f"{int(row['Topic'])}_{row['File']}"].add(int(row["Sentence Number"]))
    if not checked:
        raise ValueError("it lists no sentences")
    return dict(checked)


def read_xml(content: bytes, name: str, checked: Collection[int]) -> Document:
    """One document, with the event mentions of its checked sentences."""
    root = ElementTree.fromstring(content)
    part = "ecbplus" if name.endswith("plus") else "ecb"
    # An `ecbplus` file opens with its URL. That sentence is dropped, but the list of checked ones counts it.
    dropped = int(part == "ecbplus")

    sentences: dict[int, list[str]] = defaultdict(list)
    places = {}
    for token in root.iter("token"):
        number = int(token.attrib["sentence"]) - dropped
        places[token.attrib["t_id"]] = (number, len(sentences[number]))
        sentences[number].append((token.text or "").strip() or "_")
    sentences.pop(-1, None)
    annotated = {number - dropped for number in checked} & sentences.keys()

    mentions = []
    for anchors, cluster in _events(root, name):
        (sentence, first), (_, last) = min(places[a] for a in anchors), max(places[a] for a in anchors)
        if sentence in annotated:
            mentions.append(TokenMention(sentence, first, last, cluster))
    topic = name.partition("_")[0]
    return from_record(joined_record(name, sentences, mentions, annotated) | {"topic": topic, "subtopic": topic + part})


def _events(root: ElementTree.Element, name: str) -> Iterator[tuple[list[str], str]]:
    """Each event mention's token ids and cluster."""
    clusters: dict[str, str] = {}
    for relation in root.iterfind("Relations/*"):
        within = relation.tag == "INTRA_DOC_COREF"
        label = f"INTRA_{relation.attrib['r_id']}_{name}" if within else relation.attrib["note"]
        clusters |= {source.attrib["m_id"]: label for source in relation.iter("source")}
    for markable in root.iterfind("Markables/*"):
        anchors = [anchor.attrib["t_id"] for anchor in markable.iter("token_anchor")]
        if anchors and markable.tag.startswith(("ACTION_", "NEG_ACTION_")):
            id_ = markable.attrib["m_id"]
            yield anchors, clusters.get(id_, f"Singleton_{id_}_{name}")
