"""Headlines and clauses: the pieces of an article that can stand as a label."""

import re

# A label has at least so many words if its sentence allows, and at most so many characters.
LEAST_WORDS = 6
MOST_CHARACTERS = 110
HEADLINE_CHARACTERS = 200

_BREAK = re.compile(
    r"(?:[,;:]['’\"”]?\s+|\s+[-–—]+\s+|—|\s+(?=(?:after|before|as|when|while|but|because|although|amid|who|which)\s))"
)
_LINK = re.compile(r"(?:and|after|before|as|when|while|but|because|although|where)\s")
_DEPENDENT = re.compile(r"(?:who|which|that|amid|with|(?:after |before |while )?\w+ing)\s")
_REMARK = re.compile(r"\b(I|[Ww]e|[Yy]ou|[Oo]ur|[Mm]y)\b|\?")
_FULL_STOP = re.compile(r"(?<!\.\w)(?<!\.)\.$")
_DATELINE = re.compile(r"\(\w[\w ]{1,20}\)[\s–—-]*|[A-Z][A-Z. ]{2,30}(,[\w. ]{1,25})?(\([\w ]+\))? ?[:–—-]+\s+")
_SITE_NAME = re.compile(r"\s+(\||[-–—](?=(\s+[A-Z][\w.]*){1,4}$))\s.{1,40}$")
_FIRST_LINE = re.compile(rf"\s*+([^\n]{{0,{HEADLINE_CHARACTERS}}}[^\s.,;:])[ \r]*\n\s*(?![a-z\s])")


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
    """From the start of the clause that has these characters, as many whole clauses as fit in a label."""
    dateline = _DATELINE.match(sentence)
    opening = dateline.end() if dateline and dateline.end() <= start else 0
    breaks = list(_BREAK.finditer(sentence, opening))
    lefts = [opening, *(found.end() for found in breaks if found.end() <= start)]
    rights = [len(sentence), *(found.start() for found in breaks[::-1] if found.start() >= end)]
    left, right = lefts.pop(), rights.pop()
    while lefts and right - lefts[-1] <= MOST_CHARACTERS and not _stands_alone(sentence[left:right], start - left):
        left = lefts.pop()
    if lefts and (link := _LINK.match(sentence, left, start)):
        left = link.end()
    while rights and (rights[-1] - left <= MOST_CHARACTERS or len(sentence[left:right].split()) < LEAST_WORDS):
        right = rights.pop()
    return _shortened(sentence[left:start], sentence[start:end], sentence[end:right])


def is_fragment(clause: str) -> bool:
    """Whether a clause is less than a whole sentence of the outlet's own."""
    return clause[:1].islower() or clause.endswith("…") or needs_context(clause)


def needs_context(clause: str) -> bool:
    """Whether a clause has lost its start, or is someone's remark, and so says little when read alone."""
    return clause.startswith("…") or bool(_REMARK.search(clause))


def _stands_alone(clause: str, mention_start: int) -> bool:
    """Whether a clause is long enough, and has room for a subject before its mention."""
    before = clause[:mention_start]
    return len(clause.split()) >= LEAST_WORDS and len(before.split()) >= 2 and not _DEPENDENT.match(before)


def _shortened(before: str, words: str, after: str) -> str:
    """The three parts as one, cut at spaces on either side of the words so that it fits."""
    words, after = words[:MOST_CHARACTERS], _FULL_STOP.sub("", after.rstrip())
    room = MOST_CHARACTERS - len(words)
    room_before = max(room - len(after), room * 2 // 3)
    if len(before) > room_before:
        before = "…" + before[len(before) - room_before :].partition(" ")[2]
    if len(after) > room - len(before):
        after = after[: max(0, room - len(before))].rpartition(" ")[0].rstrip(",;:") + "…"
    return (before + words + after).strip()
