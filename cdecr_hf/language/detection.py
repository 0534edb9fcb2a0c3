"""Whether a text is in another language than English."""

import re

import pycld2

from cdecr_hf.language.words import words_of

_SAMPLE = 20_000  # characters
_ENGLISH = frozenset({"en", "sco", "un"})  # CLD2 takes some English for Scots; "un" is unknown.
_ENGLISH_PERCENT = 20
# CLD2 errs on names and headlines, so its verdict needs another script, or this many words in lower case.
_PLAIN_WORDS, _PLAIN_WORDS_WITH_ACCENTS = 10, 6
_LAST_LATIN = "\u024f"
_ENGLISH_WORDS = frozenset({"the", "and", "with", "from", "that", "after", "said", "says", "were", "have", "his"})
_ENGLISH_WORD_SHARE = 0.03
_NOT_LETTER = re.compile(r"[^\w'’]+")


def is_foreign(text: str) -> bool:
    """Whether the text is plainly not English. One that is too short to tell counts as English."""
    sample = _NOT_LETTER.sub(" ", text[:_SAMPLE])  # CLD2 refuses control characters.
    reliable, _, languages = pycld2.detect(sample, isPlainText=True)
    english = sum(percent for _, code, percent, _ in languages if code in _ENGLISH)
    if not reliable or languages[0][1] in _ENGLISH or english >= _ENGLISH_PERCENT:
        return False
    words = [word for word in words_of(sample) if not word.isdigit()]
    letters = "".join(words)
    if 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters):
        return True
    plain = {word for word in words if word.islower() and len(word) > 1}
    english_words = sum(word.lower() in _ENGLISH_WORDS for word in words)
    needed = _PLAIN_WORDS if "".join(plain).isascii() else _PLAIN_WORDS_WITH_ACCENTS
    return len(plain) >= needed and english_words < _ENGLISH_WORD_SHARE * len(words)
