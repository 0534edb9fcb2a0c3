"""A checkpoint's model card, made from what training recorded in its config."""

import yaml
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from cdecr_hf.models.configuration import RULES, CdecrConfig

METRICS = {"muc": "MUC", "b_cubed": "B³", "ceafe": "CEAFe", "lea": "LEA"}
# What a reader should know of the dataset's configs that people did not label.
_ORIGINS = {
    "fiction": "; model-written and model-labelled",
    "newsroom": "; model-labelled articles from AllSides (Baly et al. 2020, Lee et al. 2022) and the Fake News "
    "Challenge 2017, and for validation from Giveme5W1H (Hamborg et al. 2019)",
}

_TEXT = """---
{metadata}
---

# {title}

Finds which passages, across many English articles, tell of the same event (cross-document event coreference).
It is a checkpoint of the `cdecr-hf` package, which builds on Min et al. 2024, "Synergetic Event Understanding".
Its parts: {parts}.

## Use

With `cdecr-hf` installed:

```python
from cdecr_hf import Resolver

articles = [
    {{"text": "A strong quake hit the island of Tavora on Monday."{first}}},
    {{"text": "Monday's earthquake left Tavora without power."{second}}},
]
result = Resolver.from_pretrained({name!r}).resolve(articles)
print(result.events)
```
"""

_TRAINING = """
## Training data

{data}

## Validation scores

F1 with gold mentions and singletons. These data also chose the epoch and the threshold ({threshold}).{dropped}

| data | {metrics} | CoNLL |
|---|---|---|---|---|---|
{scores}

## Settings

```yaml
{settings}```
"""


def model_card(config: CdecrConfig, name: str) -> ModelCard:
    """`name` is a Hub repository's, or the folder's own."""
    training = config.training or {}
    scores = {
        data: {metric: s[metric]["f1"] for metric in METRICS} | {"conll": s["conll_f1"]}
        for data, s in training.get("scores", {}).items()
    }
    results = [
        EvalResult(
            "cross-document-event-coreference",
            "cdecr",
            data,
            f"{metric}_f1",
            round(100 * f1, 1),
            dataset_config=data,
            dataset_split="validation",
        )
        for data, figures in scores.items()
        for metric, f1 in figures.items()
    ]
    metadata = ModelCardData(
        language="en",
        library_name="cdecr-hf",
        tags=["coreference", "events"],
        base_model=training.get("base_model"),
        model_name=name,
        eval_results=results or None,
    )
    parts = {"linker": config.linker, "mention detector": config.detector, "cross-encoder": config.cross_encoder_config}
    first, second = ("" if config.detector else f', "mentions": [{{"start": 9, "end": {end}}}]' for end in (14, 19))
    text = _TEXT.format(
        metadata=metadata.to_yaml(),
        title=name,
        # A folder called "fast" is not the shipped checkpoint, which is an adapter.
        name=name if "/" in name or config.adapter_of else f"./{name}",
        parts=", ".join(["encoder", *(part for part, present in parts.items() if present)]),
        first=first,
        second=second,
    )
    if training:
        dropped = ", ".join(f"`{rule}`" for rule in RULES if rule not in config.rules)
        text += _TRAINING.format(
            data="\n".join(f"- `{data}`: {size}{_ORIGINS.get(data, '')}" for data, size in training["data"].items()),
            threshold=config.threshold,
            dropped=dropped and f" Rules that are off: {dropped}.",
            metrics=" | ".join(METRICS.values()),
            scores="\n".join(
                f"| {data} | {' | '.join(f'{100 * f1:.1f}' for f1 in figures.values())} |"
                for data, figures in scores.items()
            ),
            settings=yaml.safe_dump(training["settings"], sort_keys=False, default_flow_style=None),
        )
    return ModelCard(text)
