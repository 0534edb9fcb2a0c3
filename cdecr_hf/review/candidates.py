"""Which groups of different origins are worth asking about, by their words."""

from collections.abc import Sequence

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.review.groups import Group
from cdecr_hf.stories.similarity import Profile, Similarity
from cdecr_hf.stories.terms import Frequencies

# A group's words are its description and the passages of its first few marks.
PASSAGES_READ = 3
# Each group proposes so many others, of those whose words have at least this cosine with its own.
PROPOSALS = 4
LEAST_COSINE = 0.2

Pair = tuple[int, int]


def alike(groups: Sequence[Group]) -> dict[Pair, float]:
    """A bounded number of pairs for each notable group, by position, with the cosine of their words."""
    profiles = {n: Profile.of(_as_document(group)) for n, group in enumerate(groups) if group.is_notable}
    if not profiles:
        return {}
    # In the order of their digests, a group's neighbours are not just those of its own pack.
    positions = np.array(sorted(profiles, key=lambda n: profiles[n].content))
    similarity = Similarity([profiles[n] for n in positions], Frequencies.of(p.terms for p in profiles.values()))
    numbers: dict[object, int] = {}
    origins = np.array([numbers.setdefault(groups[n].origin, len(numbers)) for n in positions])

    a, b = similarity.candidates()
    a, b = a[origins[a] != origins[b]], b[origins[a] != origins[b]]
    cosines = similarity.of_words(a, b)
    a, b, cosines = (column[cosines >= LEAST_COSINE] for column in (a, b, cosines))

    proposers, pair = np.concatenate([a, b]), np.tile(np.arange(len(a)), 2)
    order = np.lexsort([-cosines[pair], proposers])
    rank = np.arange(len(order)) - np.searchsorted(proposers[order], proposers[order])
    kept = np.unique(pair[order][rank < PROPOSALS])
    pairs = zip(positions[a[kept]].tolist(), positions[b[kept]].tolist(), strict=True)
    return dict(zip(pairs, cosines[kept].tolist(), strict=True))


def _as_document(group: Group) -> Document:
    passages = [group.headline, *(mark.text for mark in group.marks[:PASSAGES_READ])]
    return Document(
        "", " ".join(passages).strip() or group.description, title=group.description or group.marks[0].words
    )
