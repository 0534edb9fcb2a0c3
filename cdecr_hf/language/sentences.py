"""What English shows of where a sentence goes on, beyond what sentencex knows."""

import re

from cdecr_hf.language.calendar import WEEKDAYS

LANGUAGE_CODE = "en"
OPEN_END = re.compile(r"(,|\b(the|a|an|of|and|or|at|from|by|with|that|its|his|their|(Mr|Mrs|Ms|Dr)\.))$")
BYLINE = re.compile(r"by [A-Z].{,40}\w$")
# News says "at 5 p.m. Tuesday", which sentencex cuts in two.
AFTER_TIME = re.compile(rf"\.m\. +(?=({'|'.join(WEEKDAYS)}|[A-Z]{{1,3}}T|UTC)\b(?!['’]))")
