"""Near-copies, such as a wire story that each outlet trims and puts its own name on. They are known by text alone."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.documents.digest import digest
from cdecr_hf.language.words import words_of
from cdecr_hf.stories.blocked import title_and_text

# Texts are compared by their shingles: the runs of this many words.
SHINGLE_WORDS = 4
SIGNATURE_SIZE = 16
# An article is compared with the few earlier ones that share the most keys of its signature, and at least this share.
LEAST_SHARED_KEYS = 0.15
MOST_COMPARED = 3
# A key from a footer is in many signatures; only its latest articles are looked at.
ARTICLES_A_KEY = 16
# The original has at least this share of a copy's shingles.
LEAST_SHARED_SHINGLES = 0.7
# A copy may change one name or number in this many words. A form filled in with other facts changes more.
WORDS_A_CHANGED_FACT = 150
# Two texts that each have this many words of their own before they last agree share only a footer.
OWN_WORDS = 4
# A headline is judged by its words of this many letters, if it has so many of them.
TELLING_LETTERS = 5
HEADLINE_WORDS = 3

_FACT = re.compile(r"\b(?=([a-z]+ [a-z]+|[A-Z]\w+ [a-z]+) [$£€]?([A-Z\d][\w.,]*\w|\d))")
_UNDATED = "9"  # It sorts after every date.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def originals(documents: Sequence[Document], stored: int = 0) -> np.ndarray:
    """For each document, the position of the one that it is a near-copy of, or -1.

    The original is the earliest, and of those the longest. The first `stored` documents count as originals.
    """
    ranks, keys = [], np.zeros((len(documents), SIGNATURE_SIZE), np.int64)
    for position, document in enumerate(documents):
        own = signature(document)
        keys[position, : len(own)] = own
        content = digest(f"{document.text}{document.title}{document.source}{document.url}")
        ranks.append((position >= stored, document.date or _UNDATED, -len(document.text), content, document.id))
    values, counts = np.unique(keys[keys != 0], return_counts=True)
    is_shared = np.isin(keys, values[counts > 1])

    @lru_cache(maxsize=256)
    def text_at(position: int) -> _Text:
        return _Text(documents[position])

    found = np.full(len(documents), -1)
    holders: dict[int, list[int]] = defaultdict(list)
    for position in sorted(np.flatnonzero(is_shared.any(1)).tolist(), key=ranks.__getitem__):
        shared = keys[position, is_shared[position]].tolist()
        if position >= stored:
            sharing = Counter(other for key in shared for other in holders[key][-ARTICLES_A_KEY:])
            least = LEAST_SHARED_KEYS * np.count_nonzero(keys[position])
            likely = (other for other, count in sharing.most_common(MOST_COMPARED) if count >= least)
            found[position] = next((other for other in likely if text_at(position).copies(text_at(other))), -1)
        if found[position] < 0:
            for key in shared:
                holders[key].append(position)
    return found


def signature(document: Document) -> np.ndarray:
    """Up to SIGNATURE_SIZE 64-bit keys, of which a copy shares several with its original: its least shingles."""
    return np.unique(_Text(document).shingles)[:SIGNATURE_SIZE]


class _Text:
    """The part of a document that a copy repeats: the text, or else a headline that stands alone."""

    def __init__(self, document: Document) -> None:
        self.title, text = title_and_text(document)
        self.text = text or self.title or document.text
        self.words = words_of(self.text)

    @cached_property
    def shingles(self) -> np.ndarray:
        """A hash for each run of words, in order. A shorter text is one run."""
        codes = np.fromiter(map(_code, self.words), np.uint64, len(self.words))
        width = min(SHINGLE_WORDS, len(codes))
        hashes = np.zeros(len(codes) and len(codes) - width + 1, np.uint64)
        for offset in range(width):
            hashes = (hashes + codes[offset : offset + len(hashes)]) * _MIXER
        return hashes.view(np.int64)

    def copies(self, original: "_Text") -> bool:
        if not self._has_subject_of(original):
            return False
        if self.words == original.words:
            return True
        if np.isin(self.shingles, original.shingles).mean() < LEAST_SHARED_SHINGLES:
            return False
        if min(self._own_words(original), original._own_words(self)) >= OWN_WORDS:
            return False
        return self._changed_facts(original) <= len(self.words) // WORDS_A_CHANGED_FACT

    def _has_subject_of(self, other: "_Text") -> bool:
        """Outlets rewrite headlines. But where one shares no word with the other, a scraper got the wrong text."""
        headline = {word for word in words_of(self.title.lower()) if len(word) >= TELLING_LETTERS}
        if len(headline) < HEADLINE_WORDS or not other.title:
            return True
        return not headline.isdisjoint(words_of(f"{other.title} {other.text}".lower()))

    def _own_words(self, other: "_Text") -> int:
        """How many words, but for names, only this text has before its last shared shingle."""
        last = np.flatnonzero(np.isin(self.shingles, other.shingles))[-1]
        return sum(word.islower() for word in set(self.words[:last]).difference(other.words))

    def _changed_facts(self, other: "_Text") -> int:
        """How many names and numbers stand where the other text, after the same words, has different ones."""
        own, others = set(_FACT.findall(self.text)), set(_FACT.findall(other.text))
        replaced = {before for before, _ in others - own}
        return sum(before in replaced for before, _ in own - others)


@lru_cache(maxsize=1 << 18)
def _code(word: str) -> int:
    return zlib.crc32(word.lower().encode())
