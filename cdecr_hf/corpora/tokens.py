"""Documents from the tokenised sentences in which the corpora are published."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple


class TokenMention(NamedTuple):
    """A mention from token `first` to token `last` of a sentence, both included."""

    sentence: int
    first: int
    last: int
    cluster: str


def joined_record(
    name: str,
    sentences: Mapping[int, Sequence[str]],
    mentions: Iterable[TokenMention],
    annotated: Collection[int] | None = None,
) -> dict[str, Any]:
    """A document of space-joined tokens, one sentence a line. A span with several labels keeps its first."""
    lines = {number: " ".join(tokens) for number, tokens in sorted(sentences.items())}
    starts = dict(zip(lines, accumulate((len(line) + 1 for line in lines.values()), initial=0), strict=False))
    spans = {number: (starts[number], starts[number] + len(line)) for number, line in lines.items() if line.strip()}

    records: dict[str, dict[str, Any]] = {}
    for sentence, first, last, cluster in sorted(mentions, key=lambda mention: mention[:3]):
        # The released summaries are keyed by this id.
        id_ = f"{name}_{sentence}_{first}_{last}"
        tokens = sentences.get(sentence, ())
        if not 0 <= first <= last < len(tokens):
            raise ValueError(f'mention "{id_}" lies outside its sentence')
        start = starts[sentence] + sum(len(token) + 1 for token in tokens[:first])
        end = start + len(" ".join(tokens[first : last + 1]))
        records.setdefault(id_, {"id": id_, "start": start, "end": end, "cluster": cluster})

    return {
        "id": name,
        "text": "\n".join(lines.values()),
        "sentences": list(spans.values()),
        "annotated": None if annotated is None else [span for number, span in spans.items() if number in annotated],
        "mentions": list(records.values()),
    }
