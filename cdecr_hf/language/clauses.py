"""Headlines and clauses: the pieces of an article that can stand as a label."""

import re

# A label has at least so many words if its sentence allows, and at most so many characters.
LEAST_WORDS = 6
MOST_CHARACTERS = 110
HEADLINE_CHARACTERS = 200

_BREAK = re.compile(
    r"(?:[,;:]['’\"”]?\s+|\s+[-–—]+\s+|—|\s+(?=(?:after|before|as|when|while|but|because|although|amid|who|which)\s))"
)
_LINK = re.compile(r"(?:and|after|before|as|when|while|but|because|although|amid|who|which|that|where)\s")
_DATELINE = re.compile(r"\(\w[\w ]{1,20}\)[\s–—-]*|[A-Z][A-Z. ]{2,30}(,[\w. ]{1,25})?(\([\w ]+\))? ?[:–—-]+\s+")
_SITE_NAME = re.compile(r"\s+(\||[-–—](?=(\s+[A-Z][\w.]*){1,4}$))\s.{1,40}$")
_FIRST_LINE = re.compile(rf"\s*([^\n]{{0,{HEADLINE_CHARACTERS}}}[^\s.,;:])[ \r]*\n\s*(?![a-z\s])")


def headline_end(text: str) -> int:
    """Where a text's first line ends, if that is a headline; or else 0."""
    line = _FIRST_LINE.match(text)
    return line.end(1) if line and len(line[1].split()) > 2 else 0


def without_site_name(headline: str) -> str:
    """A headline, less an ending such as " | Harbour Post"."""
    bare = _SITE_NAME.sub("", headline)
    return bare if len(bare.split()) > 3 else headline


def opening_of(sentence: str) -> str:
    """As much of a sentence as fits in a label, without its dateline."""
    dateline = _DATELINE.match(sentence)
    return _shortened("", "", sentence[dateline.end() if dateline else 0 :])


def clause_around(sentence: str, start: int, end: int) -> str:
    """The clause that has these characters, with as many of its neighbours as it needs to say something."""
    dateline = _DATELINE.match(sentence)
    opening = dateline.end() if dateline and dateline.end() <= start else 0
    breaks = list(_BREAK.finditer(sentence, opening))
    lefts = [opening, *(found.end() for found in breaks if found.end() <= start)]
    rights = [len(sentence), *(found.start() for found in breaks[::-1] if found.start() >= end)]
    left, right = lefts.pop(), rights.pop()
    # The subject stands to the left, so a clause grows that way first, and always if it starts with its verb.
    while lefts and _lacks_subject(sentence[left:start]) and right - lefts[-1] <= MOST_CHARACTERS:
        left = lefts.pop()
    while len(sentence[left:right].split()) < LEAST_WORDS and (lefts or rights):
        if lefts and (right - lefts[-1] <= MOST_CHARACTERS or not rights):
            left = lefts.pop()
        else:
            right = rights.pop()
    return _shortened(sentence[left:start], sentence[start:end], sentence[end:right])


def _lacks_subject(before: str) -> bool:
    return len(before.split()) < 2 or bool(_LINK.match(before))


def _shortened(before: str, words: str, after: str) -> str:
    """The three parts as one, cut at spaces on either side of the words so that it fits."""
    words, after = words[:MOST_CHARACTERS], after.rstrip().removesuffix(".")
    room = MOST_CHARACTERS - len(words)
    room_before = max(room - len(after), room * 2 // 3)
    if len(before) > room_before:
        before = "…" + before[len(before) - room_before :].partition(" ")[2]
    if len(after) > room - len(before):
        after = after[: max(0, room - len(before))].rpartition(" ")[0].rstrip(",;:") + "…"
    return (before + words + after).strip()
