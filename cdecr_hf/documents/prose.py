"""What a reader would see of a text: markup, scripts and styles are blanked out, so that offsets stay true."""

import html
import re
from dataclasses import replace

from cdecr_hf.documents.document import Document
from cdecr_hf.language.detection import is_foreign

EMPTY, NOT_ENGLISH = "empty", "not English"

_BLOCK_NAMES = (
    "address article aside blockquote body br button caption dd div dl dt figcaption figure footer form h1 h2 h3 h4 h5 "
    "h6 head header hr html label li main nav ol option p pre section table td th title tr ul"
)
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_ENTITY = re.compile(r"&(#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,30});", re.ASCII | re.IGNORECASE)
# A scrape may be cut off inside one of these.
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)(?:\s[^<>]*+)?(?<!/)>.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE
)
# A tag is a bare name, or has an attribute with a value: "x <y and z> 0" and <desk@post.example> are prose.
_TAG = re.compile(
    r"""</?([a-z][\w:-]*+)(?:\s*+/?>|\s++(?=(?:[\w:-]++\s++){0,3}[\w:-]++=)(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+(?:>|\Z))"""
    r"|<[!?][a-z][^<>]*+>|<!\[CDATA\[|\]\]>"
    r"|\]\((?:https?:)?/[^\s()]*+\)",  # The target of a Markdown link.
    re.IGNORECASE,
)


def prose(text: str) -> str:
    """A text of the same length, with spaces for markup and a blank line for each tag that parts blocks."""
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "</" in text or "-->" in text:  # Otherwise, it is prose that speaks of a <script>.
        text = _HIDDEN.sub(lambda found: "\n\n".ljust(len(found[0])), text)
    return _TAG.sub(_blank, text) if "<" in text or "](" in text else text


def as_prose(document: Document) -> Document:
    """The document with `prose` for its text and title."""
    return replace(document, text=prose(document.text), title=document.title and prose(document.title))


def why_unread(document: Document) -> str | None:
    """EMPTY or NOT_ENGLISH, for a document in which no mentions are looked for."""
    words = prose(f"{document.title or ''}\n\n{document.text}")
    if words.isspace():
        return EMPTY
    return NOT_ENGLISH if is_foreign(words) else None


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0]).replace("\xa0", " ")
    # Feeds escape their tags, and this keeps the "<" beside the tag's name.
    return character.rjust(len(entity[0])) if character == "<" else character.ljust(len(entity[0]))


def _blank(tag: re.Match[str]) -> str:
    return ("\n\n" if (tag[1] or "").lower() in _BLOCKS else "").ljust(len(tag[0]))
