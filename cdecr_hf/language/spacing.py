"""The spaces that a tokeniser puts into English text."""

import re

# What each pattern's groups match is deleted.
SURPLUS_SPACES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"( )(?=[,.;:!?%)\]”’]|''|n['’]t\b|'(?:s|re|ve|ll|d|m|t)?(?: |$))",
        r"(?:[(\[$£€“‘]|``)( )",
        r"\w ?['’]( )(?=(?:s|re|ve|ll|d|m|t)\b)",
        r"\d ?[.:]( )(?=\d)",
        r"\d ?,( )(?=\d{3}\b)",
        r"\w( )(?=[-/] \w)",
        r"\w [-/]( )(?=\w)",
        r"(`)`",
        r"(')'",
        r'"( ?)[^"\n]*?( ?)"',
    )
]
