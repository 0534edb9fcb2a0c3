"""Finding a mention inside one answer, and taking the marks off."""

import re
from functools import lru_cache

from cdecr_hf.documents import Summary
from cdecr_hf.language.replies import DEFINING_VERB, LEAD_IN, REFUSAL

_MARK = r"""[#*`"'“”‘’«»\[\]]"""
_OPENING = re.compile(rf"{LEAD_IN}(?P<marks>{_MARK}{{0,6}}) ?", re.IGNORECASE)
# An apostrophe inside a word closes nothing: `"driver's seat"` does not mark "driver".
_CLOSING = re.compile(rf"[ .,!?]?{_MARK}{{1,6}}+(?!(?<=['’])\w)")
_VERB = re.compile(DEFINING_VERB)
_NO_CONTENT = re.compile(rf"\W*(?:$|<[^>]*>\W*$|{REFUSAL})")
_HASHED = re.compile(r"(?<!\w)#([^\s#](?:[^#]{0,80}[^\s#])?)#(?!\w)")
_PAIRS = (("**#", "#**"), ("#**", "**#"), ("#", "#"), ("[", "]"), ("**", "**"))
_ANY_MARKED = re.compile(rf"{_HASHED.pattern}|\[[^\]]{{1,80}}\]|\*\*")


def spelling(words: str) -> str:
    """What stays the same when a model changes a mention's case, spacing or punctuation."""
    return "".join(re.findall(r"\w+", words)).casefold() or words


def find_subject(answer: str, words: str) -> Summary | None:
    """An elaboration, which has `words` as its subject, or else as the first thing that it marks."""
    for found in _pattern(words).finditer(answer):
        before, after = answer[: found.start()], answer[found.end() :]
        opening = _OPENING.fullmatch(before)
        if opening is None:
            if re.search(rf"\brefers? to\b|{_HASHED.pattern}", before):
                return None
            if before.endswith("#") and after.startswith("#"):
                return _summary(before[:-1], found[0], after[1:])
        elif closing := _CLOSING.match(after):
            return _summary("", found[0], after[closing.end() :])
        elif _VERB.match(after) and not set(opening["marks"]) & set("#["):
            return _summary("", found[0], after)
    return None


def find_anywhere(answer: str, words: str) -> Summary | None:
    """A paraphrase, which marks `words`, or marks nothing and holds them once."""
    places = [(answer[: m.start()], m[0], answer[m.end() :]) for m in _pattern(words).finditer(answer)]
    for opening, closing in _PAIRS:
        for before, found, after in places:
            punctuation, closed, rest = after.partition(closing)
            # A hashtag's own # serves as its opening mark.
            opened = before.endswith(opening) or found.startswith(opening)
            if opened and closed and not punctuation.strip(".,!?'\""):
                return _summary(before.removesuffix(opening), found, punctuation + rest)
    return _summary(*places[0]) if len(places) == 1 and not _ANY_MARKED.search(answer) else None


@lru_cache(maxsize=4096)
def _pattern(words: str) -> re.Pattern[str]:
    """`words` in any case and with any punctuation between them: `6 . 1` matches `6.1`."""
    parts = re.split(r"(\w+)", words)
    if len(parts) == 1:
        return re.compile(re.escape(words))
    lead, trail = re.escape(parts[0].strip()), re.escape(parts[-1].strip())
    core = r"\W{0,6}".join(parts[1::2])
    return re.compile(
        (f"(?:{lead} ?)?" if lead else "") + rf"(?<!\w){core}(?!\w)" + (f"(?: ?{trail})?" if trail else ""),
        re.IGNORECASE,
    )


def _summary(before: str, words: str, after: str) -> Summary | None:
    verb = _VERB.match(after)
    if not before and _NO_CONTENT.match(after, verb.end() if verb else 0):
        return None
    before, after = (_HASHED.sub(r"\1", side).replace("**", "") for side in (before, after))
    return Summary(before + words + after, len(before), len(before) + len(words))
