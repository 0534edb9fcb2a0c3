"""An article's text as the page holds it: the title first, no markup, and offsets as JavaScript counts them."""

from collections.abc import Sequence

import numpy as np

from cdecr_hf.resolve.events import EventMention
from cdecr_hf.resolve.events.passages import Article

AFTER_TITLE = "\n\n"
LAST_OF_ONE_UTF16_UNIT = 0xFFFF


class ShownText:
    """`text[:body]` is the headline, where the article has one."""

    def __init__(self, article: Article, mentions: Sequence[EventMention]) -> None:
        document = article.document
        parting = AFTER_TITLE if document.title else ""
        given = (document.title or "") + parting + document.text
        self._text_start = len(given) - len(document.text)
        # A mention that someone marked inside markup could not be seen without that markup.
        blanked = given if any(found.words.isspace() for found in mentions) else article.title + parting + article.text
        characters = _code_points(blanked)
        kept = (characters != ord(" ")) | (_code_points(given) == ord(" "))
        units = kept * np.where(characters > LAST_OF_ONE_UTF16_UNIT, 2, 1)
        self._offsets = np.concatenate([[0], np.cumsum(units)])
        self.text = characters[kept].tobytes().decode("utf-32-le")
        self.body = int(self._offsets[self._text_start or article.headline_end])

    def offset(self, position: int, in_title: bool) -> int:
        """Where a position in the document's title or text lies in the page's text."""
        return int(self._offsets[position if in_title else self._text_start + position])


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", errors="replace"), dtype="<u4")
