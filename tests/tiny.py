"""Tiny tokenizers, backbones and labelled articles, all made here."""

import itertools
import random

from cdecr_hf.documents import as_documents

KINDS = {
    "quake": ["earthquake", "quake", "tremor"],
    "fire": ["fire", "blaze"],
    "arrest": ["arrested", "detained"],
}


def articles(stories=6, outlets=3, seed=0):
    """Each story is a place with a quake, a fire and an arrest, told by several outlets."""
    pick, records = random.Random(seed), []
    for story in range(stories):
        place, street = ("".join(pick.choices("bdgklmnprstvaeiou", k=7)).title() for _ in range(2))
        for outlet in range(outlets):
            text, mentions = f"News from {place}, report {pick.randrange(1000)}. ", []
            frames = [
                ("A strong ", f" shook {place} at dawn. "),
                ("Then a ", f" gutted the mill on {street} Street. "),
                ("Police ", f" the owner in {place}."),
            ]
            for (kind, words), (before, after) in zip(KINDS.items(), frames, strict=True):
                word, start = pick.choice(words), len(text + before)
                text += before + word + after
                summary = {"summary": f"{word} refers to the {kind} in {place}.", "summary_start": 0}
                span = {"start": start, "end": start + len(word), "summary_end": len(word)}
                mentions.append({"cluster": f"{seed}-{story}-{kind}"} | span | summary)
            records.append({"id": f"{seed}-{story}-{outlet}", "text": text, "mentions": mentions})
            records[-1]["annotated"] = [[0, len(text)]]
    return list(as_documents(records))


def tokenizer(family):
    """A tokenizer with the family's own pre-tokenizer, offsets and special tokens, and a small vocabulary."""
    import tokenizers
    import transformers

    texts = [text for d in articles(12) for text in (d.text, *(m.summary.text for m in d.mentions))]
    if family == "bert":
        words = sorted({word.strip(",.").lower() for text in texts for word in text.split()} - {""})
        letters = "abcdefghijklmnopqrstuvwxyz0123456789.,:"
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *words]
        return transformers.BertTokenizer(vocab=dict(zip(dict.fromkeys(pieces), itertools.count())))
    if family == "deberta-v2":
        words = sorted({word.strip(",.") for text in texts for word in text.split()} - {""})
        pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁", *sorted(set("".join(texts)) - {" "})]
        return transformers.DebertaV2Tokenizer(vocab=[(p, -1.0) for p in (*pieces, *(f"▁{word}" for word in words))])
    specials = {"roberta": ["<s>", "<pad>", "</s>", "<unk>", "<mask>"], "modernbert": ["[CLS]", "[PAD]", "[SEP]"]}
    backend = tokenizers.ByteLevelBPETokenizer()
    backend.train_from_iterator(texts, vocab_size=500, special_tokens=specials[family], show_progress=False)
    backend = tokenizers.Tokenizer.from_str(backend.to_str())
    if family == "roberta":
        backend.post_processor = tokenizers.processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), add_prefix_space=False
        )
    else:
        backend.post_processor = tokenizers.processors.TemplateProcessing(
            "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 0), ("[SEP]", 2)]
        )
    named = dict(zip(("cls_token", "pad_token", "sep_token"), specials[family], strict=False))
    return transformers.TokenizersBackend(tokenizer_object=backend, model_max_length=512, **named)


def backbone(family, folder):
    """Save a random two-layer encoder and its tokenizer in `folder`."""
    import transformers

    words = tokenizer(family)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = {"pad_token_id": words.pad_token_id, "bos_token_id": words.cls_token_id, "eos_token_id": words.sep_token_id}
    if family == "modernbert":
        ids |= {"cls_token_id": words.cls_token_id, "sep_token_id": words.sep_token_id}
    positions = 514 if family == "roberta" else 512
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(words), max_position_embeddings=positions, **sizes, **ids
    )
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder
