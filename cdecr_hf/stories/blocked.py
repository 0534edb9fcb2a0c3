"""Blocked pages: a scraper got a notice where it expected an article."""

from cdecr_hf.documents import Document
from cdecr_hf.documents.prose import prose
from cdecr_hf.language.notices import FEW_WORDS, is_notice
from cdecr_hf.language.words import words_of


def title_and_text(document: Document) -> tuple[str, str]:
    """What a document has of news. A feed's headline outlasts a paywall; the name of a site or a notice does not."""
    title, text = prose(document.title or "").strip(), prose(document.text).strip()
    if text and not is_notice(text):
        return title, text
    is_headline = not is_notice(title) and (not text or len(words_of(title)) >= FEW_WORDS)
    return title if is_headline else "", ""


def is_blocked(document: Document) -> bool:
    """Whether a document is a blocked or an empty page, and so no story."""
    return not any(title_and_text(document))
