"""The dataset card, whose header is also what tells `datasets` the configs and their files."""

from importlib.resources import files
from string import Template

import yaml

from cdecr_hf.corpora.configs import CONFIGS
from cdecr_hf.corpora.manifest import Manifest

CARD = "README.md"
_COUNTS = ("documents", "mentions", "clusters", "summaries", "repaired", "left_out")


def dataset_card(manifest: Manifest) -> str:
    # A listed split without files would break every config.
    configs = [
        {"config_name": name, "data_files": [{"split": s, "path": e.files} for s, e in splits.items() if e.files]}
        for name, splits in manifest.items()
    ]
    header = {
        "pretty_name": "Cross-document event coreference",
        "language": ["en"],
        "license": "other",
        "tags": ["coreference-resolution", "events", "news"],
        "configs": configs,
    }
    return f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{card_text(manifest)}"


def card_text(manifest: Manifest) -> str:
    template = Template(files(__package__).joinpath("card.md").read_text("utf-8"))
    example = "fcc_summarized" if "fcc_summarized" in manifest else next(iter(manifest))
    text = template.substitute(example=example, statistics=statistics_table(manifest))
    if own := [f"`{name}`" for name in manifest if name not in CONFIGS]:
        text += f"\nMade from other documents, to which this credit and these terms do not apply: {', '.join(own)}.\n"
    return text


def statistics_table(manifest: Manifest) -> str:
    """Each split's counts as a Markdown table that also reads well in a terminal, then the splits not built."""
    entries = [(name, split, entry) for name, splits in manifest.items() for split, entry in splits.items()]
    rows = [["config", "split", *(count.replace("_", " ") for count in _COUNTS)]]
    rows += [[name, split, *(str(e.statistics[c]) for c in _COUNTS)] for name, split, e in entries if not e.missing]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    if missing := [f"- {name}, {split}: {entry.missing}" for name, split, entry in entries if entry.missing]:
        lines += ["", "Not built:", "", *missing]
    return "\n".join(lines)
