"""What a site shows in place of an article: a paywall, a check for robots, an error."""

import re

from cdecr_hf.language.words import words_of

MOST_CHARACTERS = 1200
# A sentence of no more words is a heading or a button, and tells nothing either way.
FEW_WORDS = 4
LEAST_SIGNS = 2

_SIGN = re.compile(
    r"\b(access|browser|cookies?|javascript|scripts|captcha|robot|human|ad.?block\w*|subscri\w+|(?:log|sign).?in|reload"
    r"|refresh|enable|verify\w*|forbidden|denied|unavailable|not available|not found|40[34]|50[23]|error|removed"
    r"|deleted|page|site|website|content|continue reading|ip address|(?:unusual|odd) traffic"
    r"|newsletter|facebook|messenger)\b"
)
_BARE_NOTICE = re.compile(
    r"((error )?\d{3} )?(error|removed|deleted|forbidden|loading|access denied|just a moment|attention required"
    r"|(page |article )?not found|(content|service) (not |un)available|too many requests|bad gateway)( \d{3})?"
)
_TO_THE_READER = re.compile(
    r"^(enable|subscribe|click|turn on|(log|sign) in)\b"
    r"|\b(you|your|we|our|please|(with|follow) us|this (page|site|website|content|article))\b"
)
_SENTENCE_END = re.compile(r"[.!?]\s+|\n")
_QUOTATION = re.compile(r'“[^”]*”|"[^"]*"')


def is_notice(text: str) -> bool:
    """Whether a text is such a notice. A report on one, or a brief with a footer about cookies, is not."""
    if len(text) > MOST_CHARACTERS:
        return False
    text = _QUOTATION.sub("", text.lower())
    if _BARE_NOTICE.fullmatch(" ".join(words_of(text))):
        return True
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if len(words_of(sentence)) > FEW_WORDS]
    to_the_reader = [bool(_TO_THE_READER.search(sentence)) for sentence in sentences]
    if not sentences or not (to_the_reader[0] or len(set(_SIGN.findall(sentences[0]))) > LEAST_SIGNS):
        return False
    return 2 * sum(to_the_reader) >= len(sentences) and len(set(_SIGN.findall(text))) >= LEAST_SIGNS
