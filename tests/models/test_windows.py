import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel

from cdecr_hf.documents import Document, InputError, Mention, Summary
from cdecr_hf.documents.prose import prose
from cdecr_hf.models import CrossEncoderConfig, FusedEncoder, FusedEncoderConfig
from cdecr_hf.models.checkpoint import load_backbone
from cdecr_hf.models.collator import CONTEXT, SUMMARY, Collator, by_length
from cdecr_hf.models.tags import BEGIN, UNKNOWN, mentions_in, tags_of
from cdecr_hf.models.windows import Windower
from tests import tiny

FAMILIES = ["bert", "roberta", "modernbert", "deberta-v2"]
filler = st.lists(
    st.sampled_from(["the", "mill.", "Police", "café", "😀", "\r\n", "[SEP]", "</s>", "你好。"]), max_size=90
)
triggers = st.sampled_from(["quake", "strong tremor", "blaze. Police"])


@pytest.fixture(scope="module", params=FAMILIES)
def tokenizer(request):
    return tiny.tokenizer(request.param)


def around(before, words, after):
    start = len(" ".join([*before, ""]))
    return " ".join([*before, words, *after]), start, start + len(words)


@st.composite
def documents(draw):
    words = draw(triggers)
    text, start, end = around(draw(filler), words, draw(filler))
    summary = Summary(*around(draw(filler), words, draw(filler))) if draw(st.booleans()) else None
    return Document("d", text, mentions=(Mention("m", start, end, summary=summary),))


configs = st.builds(
    FusedEncoderConfig,
    context_sentences=st.sampled_from([0, 5]),
    window_tokens=st.sampled_from([2, 24, 512]),
    summary_tokens=st.sampled_from([1, 16, 512]),
    summary_prefix=st.sampled_from(["", "Elaboration: "]),
    max_tokens=st.sampled_from([48, 128]),
)


def assert_spans_read(tokenizer, ids, span, document):
    mention = document.mentions[0]
    words = "".join(document.text[mention.start : mention.end].lower().split())
    found = [ids[first : last + 1] for first, last in (span[1:3], span[3:]) if first >= 0]
    assert ["".join(tokenizer.decode(x).lower().split()) for x in found] == [words] * (2 if mention.summary else 1)


@given(document=documents(), config=configs)
def test_a_window_holds_the_whole_mention_in_document_and_summary(tokenizer, document, config):
    (place,) = Windower(tokenizer, config).places([document])
    collator = Collator(tokenizer, config.max_tokens)
    inputs = collator.windows([place.window])
    ids, segments, span = inputs["input_ids"][0], inputs["segments"][0], collator.spans([place.window], [place])[0]
    assert len(ids) <= config.max_tokens
    assert_spans_read(tokenizer, ids, span, document)
    assert segments[span[1:3]].tolist() == [CONTEXT] * 2
    assert span[3] < 0 or segments[span[3:]].tolist() == [SUMMARY] * 2
    assert tokenizer.sep_token_id not in ids[segments > 0]


@given(a=documents(), b=documents(), config=configs)
def test_a_pair_fits_one_input_with_every_span(tokenizer, a, b, config):
    inputs = Collator(tokenizer, config.max_tokens).pairs([tuple(Windower(tokenizer, config).places([a, b]))])
    assert inputs["input_ids"].shape[1] <= config.max_tokens
    for span, document in zip(inputs["spans"], (a, b), strict=True):
        assert_spans_read(tokenizer, inputs["input_ids"][0], span, document)


@given(words=filler, size=st.sampled_from([8, 24]), context=st.sampled_from([0, 2]))
def test_every_letter_is_in_the_core_of_one_tile(tokenizer, words, size, context):
    text = " ".join(word for word in words if word.isascii())
    windower = Windower(tokenizer, FusedEncoderConfig(window_tokens=size, context_sentences=context))
    owners = np.zeros(len(text))
    for tile in windower.tiles(Document("d", prose(text))):
        assert len(tile.window.context) <= size
        for token in tile.core:
            owners[slice(*tile.offsets[token])] += 1
    assert all(count == 1 for count, character in zip(owners, prose(text), strict=True) if character.isalpha())


def test_tags_turn_back_into_the_mentions_and_share_their_windows(tokenizer):
    document = tiny.articles(1)[0]
    windower = Windower(tokenizer, FusedEncoderConfig(summary_tokens=0, window_tokens=16))
    found = []
    for tile in windower.tiles(document):
        tags = np.array(tags_of(tile, document))
        found += [(tile.window, *span) for span in mentions_in(tile, np.eye(3)[np.where(tags == UNKNOWN, 0, tags)])]
    assert found == windower.places([document])


def test_a_detected_word_leaves_out_the_punctuation_around_it(tokenizer):
    text = "Police:quake, mill blaze."
    (tile,) = Windower(tokenizer, FusedEncoderConfig()).tiles(Document("d", text))
    spans = mentions_in(tile, np.eye(3)[[BEGIN] * len(tile.words)])
    words = [text[tile.offsets[first][0] : tile.offsets[last][1]].strip() for first, last in spans]
    assert words == ["Police", ":", "quake", ",", "mill", "blaze", "."]


def test_a_cross_encoders_window_is_centred_on_its_mention(tokenizer):
    text, start, end = around(["the"] * 13, "quake", ["the"] * 13)
    document = Document("d", text, mentions=(Mention("m", start, end),))
    (place,) = Windower(tokenizer, CrossEncoderConfig(window_tokens=8)).places([document])
    assert abs(place.first - (7 - place.last)) <= 1


def test_words_outside_annotated_ranges_teach_nothing(tokenizer):
    document = Document("d", "A quake hit. A fire raged.", mentions=(Mention("m", 2, 7),), annotated=((0, 12),))
    first, second = (set(tags_of(tile, document)) for tile in Windower(tokenizer, FusedEncoderConfig()).tiles(document))
    assert first - {UNKNOWN} == {0, 1} and second == {UNKNOWN}


def test_a_mention_too_long_for_any_input_is_refused_by_name(tokenizer):
    document = Document("d", "mill " * 400, mentions=(Mention("m7", 0, 1999),))
    with pytest.raises(InputError, match=r'"m7" is \d+ tokens long'):
        Windower(tokenizer, FusedEncoderConfig()).places([document])
    with pytest.raises(InputError, match=r'"m7" is \d+ tokens long'):
        Windower(tokenizer, FusedEncoderConfig()).check(document)
    Windower(tokenizer, FusedEncoderConfig()).check(Document("d", document.text, mentions=(Mention("m", 0, 199),)))


@pytest.mark.parametrize("text", ["\u200b", " ", "a \u200b"])
def test_a_mention_of_characters_without_a_token_still_has_a_place(tokenizer, text):
    document = Document("d", text, mentions=(Mention("m", len(text) - 1, len(text)),))
    (place,) = Windower(tokenizer, FusedEncoderConfig()).places([document])
    assert 0 <= place.first <= place.last < len(place.window.context)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_vector_is_both_spans_ends_whatever_else_is_in_the_batch(family, tmp_path):
    words, backbone = tiny.tokenizer(family), load_backbone(str(tiny.backbone(family, tmp_path / "backbone")))
    encoder = FusedEncoder(FusedEncoderConfig(text_config=backbone.config))
    encoder.backbone.load_state_dict(backbone.state_dict())
    encoder.save_pretrained(tmp_path / "encoder")
    encoder = AutoModel.from_pretrained(tmp_path / "encoder")
    plain = Document("d", "A fire.", mentions=(Mention("m", 2, 6),))
    places, collator = Windower(words, encoder.config).places([plain, tiny.articles(1)[0]]), Collator(words, 512)
    windows = [place.window for place in places]
    inputs = collator.windows(windows) | {"spans": collator.spans(windows, places)}
    vectors = encoder(**{name: torch.as_tensor(values) for name, values in inputs.items()}).vectors
    for place, vector in zip(places, vectors, strict=True):
        alone = backbone(torch.as_tensor(collator.windows([place.window])["input_ids"])).last_hidden_state[0]
        tokens = collator.spans([place.window], [place])[0, 1:].tolist()
        torch.testing.assert_close(vector, torch.cat([alone[t] * (t >= 0) for t in tokens]), atol=1e-4, rtol=0)
    assert not vectors[0, 64:].any() and vectors[1, 64:].all()


@given(st.lists(st.integers(1, 50)), st.integers(1, 120))
def test_batches_hold_everything_once_within_the_budget(lengths, budget):
    batches = list(by_length(lengths, budget))
    assert sorted(n for batch in batches for n in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[n] for n in batch) <= budget for batch in batches)
