"""A key and a response from their files."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cdecr_hf.documents import Document, read_documents
from cdecr_hf.documents.conll import is_conll, own_number, read_conll
from cdecr_hf.documents.errors import advising

_FORMATS = (
    'scoring reads UTF-8 files in two formats: documents (JSON Lines or JSON) with "text" and "mentions", as '
    '`cdecr resolve` writes them, and CoNLL-2012, which starts with "#begin document"'
)


def read_key_and_response(
    key: str | Path, response: str | Path, *, across_blocks: bool = False
) -> tuple[list[Document], list[Document]]:
    """The documents of two files, each of documents or CoNLL.

    With `across_blocks`, a CoNLL cluster number means the same event in every `#begin document` block.
    """

    def read(path: str | Path, rows_of: Iterable[Document] = ()) -> list[Document]:
        if is_conll(path):
            return list(read_conll(path, key=rows_of, across_blocks=across_blocks))
        with advising(_FORMATS):
            return list(read_documents(path))

    documents = read(key)
    return documents, read(response, documents if is_conll(key) else ())


def recurring_numbers(documents: Iterable[Document]) -> int:
    """How many CoNLL cluster numbers were read as different clusters, because they are in different blocks."""
    blocks = Counter(number for d in documents for number in {own_number(d, m) for m in d.mentions or ()} if number)
    return sum(count > 1 for count in blocks.values())
