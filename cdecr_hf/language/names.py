"""Names, known by their capital letters."""

import re

from cdecr_hf.language.calendar import FULL_NAMES

_WORD = re.compile(r"\w+(?:[.'’-](?!s\b)\w+)*|[^\w\s]")
_NOT_NAME = re.compile(
    "|".join(FULL_NAMES) + r"|[AP]\.?M|[A-Z][DMS]T|Mrs?|Ms|Dr|Rep|Sen|Sgt|Lt|I['’].*|."
    r"|The|An|And|But|As|At|By|For|From|If|In|On|Of|To|With|After|Before|When|While|That|This|It|He|She|We|They"
)


def names_in(sentence: str) -> list[str]:
    """Runs of capitalised words, but for the last word, which may be cut, and a lone first, which is no sign."""
    words = _WORD.findall(sentence)[:-1]
    if sum(len(word) > 3 and word.islower() for word in words) < 2:
        return []  # A Headline In Title Case
    first = next(n for n, word in enumerate(words) if word[0].isalnum())
    marked = [w if w == "of" or (w[0].isupper() and not _NOT_NAME.fullmatch(w)) else "|" for w in words[first:]]
    runs = [run.strip().removeprefix("of").removesuffix(" of").strip() for run in " ".join(marked).split("|")]
    if " " not in runs[0] or " of " in runs[0]:
        runs[0] = runs[0].partition(" of ")[2]
    return list(dict.fromkeys(filter(None, runs)))
