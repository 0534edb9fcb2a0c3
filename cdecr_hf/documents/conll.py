"""CoNLL-2012 files: one token a row, with coreference brackets in the last column.

A cluster lives inside one `#begin document` block, so a collection of articles is written as a single block. Its
extra columns say which article and characters a row stands for; in any other block a row is known by its position.
"""

import gzip
import re
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote, unquote

from cdecr_hf.documents.document import Document, Mention, Span
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.values import MAX_TEXT

_COLLECTION = "(cdecr); part 000"
# No column has a confidence, so this last line tells predictions from gold labels. It is outside the block.
PREDICTED = "# predicted by cdecr"
_COLUMNS = ("document", "part", "row", "word", "offset", "annotated", "spans", "label")
_NO_WORD = "_"
_NO_RANGES = "none"
_TOKEN = re.compile(r"[^\W_]+|\S")
_BEGIN = re.compile(r"#\s*begin document(.*)")
_END = re.compile(r"#\s*end document")
_BRACKET = re.compile(r"(\(?)([^()|]+)(\)?)")
_LABEL = re.compile(r"-|_|(?:(?:\([^()|]++\)?|[^()|]++\))\|?)++")
# The official scorer passes over a number without a bracket, which some files put on a mention's inner rows.
_BARE_NUMBER = re.compile(r"(?<![^|])[0-9]++(?:\||$)")
_WORD_COLUMN = 3
_SPAN = re.compile(r"([0-9]{1,10}):([0-9]{1,10})")


class _Row(NamedTuple):
    line: int
    fields: list[str]


class _Bracket(NamedTuple):
    first: int
    last: int
    cluster: str


class _LineError(Exception):
    """A line's number and what is wrong with it."""


def is_conll(path: str | Path) -> bool:
    """Whether a file's name or, failing that, its first line says that it is CoNLL."""
    if str(path).lower().removesuffix(".gz").endswith("conll"):
        return True
    if not Path(path).is_file():  # A look into a pipe would use it up.
        return False
    try:
        with _open(path) as file:
            return bool(_BEGIN.match(file.read(1000).lstrip()))
    except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error):
        return False


def read_conll(path: str | Path, *, key: Iterable[Document] = (), across_blocks: bool = False) -> Iterator[Document]:
    """Stream a file's documents: the articles that `write_conll` wrote, or else one document a block.

    Rows are known by position, whatever their words. So give a response its `key`, as read by this function, and
    it takes the key's words and offsets. A cluster number holds within its block, unless `across_blocks`.
    """
    keys = {document.id: document for document in key}
    seen = set()
    try:
        with _open(path) as file:
            for name, rows in _blocks(file):
                own = name == _COLLECTION
                for line, document in _articles(rows) if own else _by_position(name, rows, keys, across_blocks):
                    if document.id in seen:
                        raise _LineError(line, f"document {document.id!r} appears a second time")
                    seen.add(document.id)
                    yield document
    except _LineError as error:
        raise InputError(f"{path}, line {error.args[0]}: {error.args[1]}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8; save it as UTF-8") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}") from None


def own_number(document: Document, mention: Mention) -> str | None:
    """The cluster number that a mention has in its file, if that was read as holding within its block."""
    block, _, number = (mention.cluster or "").rpartition(" ")
    return number if block == document.id else None


def write_conll(documents: Iterable[Document], file: IO[str]) -> None:
    """Write resolved documents as one block, in order of id.

    The rows depend on the texts alone, so that a key and a response line up whatever mentions they hold.
    """
    numbers: dict[str, int] = {}
    is_predicted = True
    file.write(f"#begin document {_COLLECTION}\n")
    for document in sorted(documents, key=lambda document: document.id):
        file.writelines("\t".join(fields) + "\n" for fields in _article_rows(document, numbers))
        file.write("\n")
        is_predicted &= all(mention.confidence is not None for mention in document.mentions or ())
    file.write("#end document\n")
    if is_predicted:
        file.write(f"{PREDICTED}\n")


def _open(path: str | Path) -> IO[str]:
    if str(path).lower().endswith(".gz"):
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return Path(path).open(encoding="utf-8-sig")


def _blocks(file: IO[str]) -> Iterator[tuple[str, Iterator[_Row]]]:
    lines = ((number, text) for number, line in enumerate(file, 1) if (text := line.strip()))

    def rows(begun: int) -> Iterator[_Row]:
        for number, text in lines:
            fields = text.split()
            if text[0] != "#":
                yield _Row(number, fields)
            elif _END.match(text):
                return
            elif _BEGIN.match(text):
                break
            elif len(fields) > 1 and _LABEL.fullmatch(fields[-1]):  # The word "#", not a comment.
                yield _Row(number, fields)
        raise _LineError(begun, 'this document has no "#end document"; is the file cut short?')

    for number, text in lines:
        if begin := _BEGIN.match(text):
            yield " ".join(begin[1].split()), rows(number)
        elif text[0] != "#":
            raise _LineError(number, 'expected "#begin document" before this row; only CoNLL-2012 files are read')


def _brackets(rows: Sequence[_Row]) -> list[_Bracket]:
    """The paired brackets of the last column, in the order in which they open."""
    found: list[_Bracket] = []
    unclosed: dict[str, list[int]] = defaultdict(list)
    has_brackets = any("(" in fields[-1] for _, fields in rows)
    for position, (line, fields) in enumerate(rows):
        # With no bracket in the whole block, numbers mean that the last column is another one.
        label = _BARE_NUMBER.sub("", fields[-1]) if has_brackets else fields[-1]
        if label in ("-", "_", ""):
            continue
        if not _LABEL.fullmatch(label):
            raise _LineError(line, f"the last column is {label[:40]!r}; expected - or brackets such as (3), (3 or 3)")
        for opens, cluster, closes in _BRACKET.findall(label):
            if opens:
                unclosed[cluster].append(len(found))
                found.append(_Bracket(position, position, cluster))
            if closes:
                if not unclosed[cluster]:
                    raise _LineError(line, f"a mention of cluster {cluster!r} closes here, but none is open")
                index = unclosed[cluster].pop()
                found[index] = found[index]._replace(last=position)
    for indices in unclosed.values():
        if indices:
            first, _, cluster = found[indices[0]]
            raise _LineError(rows[first].line, f"a mention of cluster {cluster!r} opens here and never closes")
    return found


def _mentions(name: str, labelled: Iterable[tuple[Span, str]]) -> tuple[Mention, ...]:
    """Of a repeated span, the first wins."""
    clusters: dict[Span, str] = {}
    for span, cluster in labelled:
        clusters.setdefault(span, cluster)
    return tuple(Mention(f"{name}-{n}", *span, cluster) for n, (span, cluster) in enumerate(clusters.items()))


def _words(rows: Sequence[_Row]) -> list[str]:
    """CoNLL-2012's column of words or, if that holds only numbers or is missing, the nearest that does not."""
    width = min(len(fields) for _, fields in rows) - 1
    for column in (*range(_WORD_COLUMN, width), *reversed(range(min(_WORD_COLUMN, width)))):
        words = [fields[column] for _, fields in rows]
        if not all(map(str.isdecimal, words)) and (column or len(set(words)) > 1):  # The first may name the block.
            return words
    return [_NO_WORD] * len(rows)


def _by_position(
    name: str, block: Iterator[_Row], keys: Mapping[str, Document], across_blocks: bool
) -> Iterator[tuple[int, Document]]:
    """A block from elsewhere as one document, whose text is its words with a space between them."""
    rows = list(block)
    if not rows:
        return
    own = _words(rows)
    key = keys.get(name)
    words = key.text.split(" ") if key else own
    if len(words) != len(rows):
        raise _LineError(rows[0].line, f"document {name!r} has {len(rows)} rows here and {len(words)} in the key")
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    key_spans = {(mention.start, mention.end) for mention in key.mentions or ()} if key else set()
    labelled = []
    for first, last, cluster in _brackets(rows):
        span = starts[first], starts[last + 1] - 1
        # Other words on a mention that both sides hold mean that the rows are in another order.
        if span in key_spans and own[first] != words[first] and not {own[first], words[first]} & {"_", "-", "[WORD]"}:
            cause = f"this row holds {own[first]!r} where the key's holds {words[first]!r}"
            raise _LineError(rows[first].line, f"{cause}; both files must list the same rows in the same order")
        labelled.append((span, cluster if across_blocks else f"{name} {cluster}"))
    yield rows[0].line, Document(name, " ".join(words), mentions=_mentions(name, labelled))


def _articles(block: Iterator[_Row]) -> Iterator[tuple[int, Document]]:
    for name, group in groupby(block, key=lambda row: row.fields[0]):
        rows = list(group)
        yield rows[0].line, _article(unquote(name), rows)


def _article(name: str, rows: Sequence[_Row]) -> Document:
    """One article of a collection. Its words stand at their offsets, and all white space has become spaces."""
    tokens: list[Span] = []
    pieces = []
    end = 0
    for line, fields in rows:
        if len(fields) != len(_COLUMNS):
            raise _LineError(line, f"found {len(fields)} columns; expected {', '.join(_COLUMNS)}")
        word, offset = ("", "0") if fields[4] == "-" else fields[3:5]
        if not (offset.isdecimal() and len(offset) <= 10 and end <= int(offset) <= MAX_TEXT):
            raise _LineError(line, f"the offset is {offset[:40]!r}; expected a number from {end} to {MAX_TEXT}")
        pieces.append(" " * (int(offset) - end) + word)
        end = int(offset) + len(word)
        tokens.append((int(offset), end))

    labelled: list[tuple[Span, str]] = []
    for first, group in groupby(_brackets(rows), key=lambda bracket: bracket.first):
        opened = list(group)
        spans = _parse_spans(rows[first], 6) or [(tokens[first][0], tokens[bracket.last][1]) for bracket in opened]
        if len(spans) != len(opened):
            raise _LineError(rows[first].line, f"{len(opened)} mentions open here, but {len(spans)} spans are listed")
        labelled += zip(spans, (bracket.cluster for bracket in opened), strict=True)
    annotated = _parse_spans(rows[0], 5)
    length = max(end for _, end in (tokens[-1], *(span for span, _ in labelled), *(annotated or ())))
    return Document(name, "".join(pieces).ljust(length), mentions=_mentions(name, labelled), annotated=annotated)


def _parse_spans(row: _Row, column: int) -> tuple[Span, ...] | None:
    field = row.fields[column]
    if field == "-":
        return None
    spans = []
    for part in () if field == _NO_RANGES else field.split(","):
        match = _SPAN.fullmatch(part)
        if not match or not int(match[1]) <= int(match[2]) <= MAX_TEXT:
            raise _LineError(row.line, f"the {_COLUMNS[column]} column holds {part[:40]!r}; expected START:END")
        spans.append((int(match[1]), int(match[2])))
    return tuple(spans)


def _format_spans(spans: Iterable[Span] | None) -> str:
    return "-" if spans is None else ",".join(f"{start}:{end}" for start, end in spans) or _NO_RANGES


def _article_rows(document: Document, numbers: dict[str, int]) -> Iterator[tuple[str, ...]]:
    tokens = [match.span() for match in _TOKEN.finditer(document.text)] or [(0, 0)]
    placed = _place(document, tokens, numbers)
    labels = _labels([bracket for bracket, _ in placed], len(tokens))

    # Brackets cannot cut a word, nor let two mentions of one cluster cross: such rows list their exact spans.
    exact: dict[int, list[Span]] = defaultdict(list)
    inexact = set()
    read_back = _brackets([_Row(0, [label]) for label in labels])
    for (_, span), (first, last, _) in zip(placed, read_back, strict=True):
        exact[first].append(span)
        if span != (tokens[first][0], tokens[last][1]):
            inexact.add(first)

    name = quote(document.id, safe="/:")
    for n, ((start, end), label) in enumerate(zip(tokens, labels, strict=True)):
        word, offset = (document.text[start:end], str(start)) if end else (_NO_WORD, "-")
        annotated = _format_spans(None if n else document.annotated)
        yield name, "0", str(n), word, offset, annotated, _format_spans(exact[n] if n in inexact else None), label


def _place(document: Document, tokens: Sequence[Span], numbers: dict[str, int]) -> list[tuple[_Bracket, Span]]:
    """Each mention on the tokens that it touches, outer before inner. `numbers` gains the new clusters."""
    if document.mentions is None:
        raise InputError(f"document {document.id!r} has no mentions yet; CoNLL holds resolved documents only")
    starts, ends = zip(*tokens, strict=True)
    placed = []
    for mention in document.mentions:
        if mention.cluster is None:
            raise InputError(f"document {document.id!r}: mention {mention.id!r} has no cluster, which CoNLL needs")
        first = min(bisect_right(ends, mention.start), len(tokens) - 1)
        last = max(bisect_left(starts, mention.end) - 1, first)
        number = numbers.setdefault(mention.cluster, len(numbers))
        placed.append((_Bracket(first, last, str(number)), (mention.start, mention.end)))
    return sorted(placed, key=lambda item: (item[0].first, -item[0].last))


def _labels(brackets: Sequence[_Bracket], rows: int) -> list[str]:
    """The last column. A row opens before it closes, since the official scorer reads it in that order."""
    marks: dict[int, list[str]] = defaultdict(list)
    for first, last, cluster in brackets:
        marks[first].append(f"({cluster})" if first == last else f"({cluster}")
    for first, last, cluster in reversed(brackets):
        if first != last:
            marks[last].append(f"{cluster})")
    return ["|".join(marks.get(row, "-")) for row in range(rows)]
