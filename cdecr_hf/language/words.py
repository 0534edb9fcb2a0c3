"""Words: splitting a text into them, their stems and kinds, and the lists that the rules go by."""

import re

import Stemmer

from cdecr_hf.language.calendar import FULL_NAMES

KINDS = ("words", "names", "numbers", "times")
WORDS, NAMES, NUMBERS, TIMES = range(4)

PRONOUNS = frozenset({"it", "this", "that", "which", "what", "these", "those", "they", "them", "there"})
# By form, because "according" has the stem of "accord".
REPORTING_VERBS = frozenset(
    {"say", "says", "said", "saying", "tell", "tells", "told", "telling", "add", "adds", "added", "adding", "according"}
)
_MALE = "he him his man boy son father dad husband boyfriend brother uncle grandfather mr"
_FEMALE = "she her woman girl daughter mother mom wife girlfriend sister aunt grandmother mrs ms"
GENDERS = dict.fromkeys(_MALE.split(), "male") | dict.fromkeys(_FEMALE.split(), "female")

# Letters and digits apart, and no punctuation, so that tokenised and ordinary text give the same words.
words_of = re.compile(r"[^\W\d_]+|\d+").findall

_STEMMER = Stemmer.Stemmer("english", 0)
_COUNTS = "two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_DIGITS = {word: str(n) for words in (_COUNTS, _ORDINALS) for n, word in enumerate(words.split(), 2)}


def is_year(word: str) -> bool:
    return len(word) == 4 and word[:2] in ("18", "19", "20") and word.isdigit()


def kind_and_stem(word: str) -> tuple[int, str]:
    """Which of the KINDS a word is, and the form that its other spellings share."""
    plain = _DIGITS.get(word.lower(), word.lower())
    if word.title() in FULL_NAMES and word[0].isupper():
        return TIMES, FULL_NAMES[word.title()]
    if plain.isdigit():
        return TIMES if is_year(plain) else NUMBERS, plain.lstrip("0")
    return NAMES if word[0].isupper() else WORDS, _STEMMER.stemWord(plain)
