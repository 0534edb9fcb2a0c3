"""Signs that a mention is a story's news, or is not."""

import re
from functools import lru_cache

from cdecr_hf.language.calendar import WEEKDAYS
from cdecr_hf.language.words import PRONOUNS, REPORTING_VERBS, kind_and_stem, words_of

# They tell how the news became known.
REPORTING = """announce announcement statement state report claim confirm comment note explain describe write wrote
    written speak spoke spoken ask answer reply respond argue insist suggest mention quote cite recall acknowledge
    declare reveal tweet post interview remark"""
# They name a subject that runs on, and nothing that happened.
THEMES = """politics policy economy business trade immigration violence crime terrorism racism corruption poverty
    climate warming weather crisis controversy tension issue problem situation security safety health life career
    history relationship relation news story coverage effort process program programme work role use support"""
# They say nothing without the words around them.
EMPTY = """a an the to of in on at up out it is are was were be been has have had do did done make made get got go went
    come came take took taken place happen occur seem appear include want think thought know knew believe see saw seen
    look show try need continue share click subscribe read"""

_DAY = re.compile("|".join([*WEEKDAYS, "today", "yesterday"]))
_DAY_BEFORE, _DAY_AFTER = 15, 40


def _stems(text: str) -> frozenset[str]:
    return frozenset(kind_and_stem(word)[1] for word in words_of(text.lower()))


_MINOR = _stems(" ".join([REPORTING, THEMES, EMPTY, *PRONOUNS]))


@lru_cache(maxsize=1 << 16)
def is_minor(words: str) -> bool:
    """Whether a mention has only reporting verbs, themes and empty words."""
    return _stems(" ".join(set(words_of(words.lower())) - REPORTING_VERBS)) <= _MINOR


def has_weekday(text: str, start: int, end: int) -> bool:
    """Whether a day of the week stands beside these characters."""
    return bool(_DAY.search(text, max(0, start - _DAY_BEFORE), end + _DAY_AFTER))


def is_past(words: str) -> bool:
    """Whether a mention starts with the past form of a regular verb."""
    return words.partition(" ")[0].endswith("ed")
