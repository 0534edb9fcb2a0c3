"""Opening a file, which may be compressed, as bytes or as text. None stands for standard input."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from cdecr_hf.documents.errors import InputError, printable, shown

# UTF-32's mark starts as UTF-16's does, so it comes first.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_NOT_TEXT = {
    b"%PDF-": "a PDF file; extract its text first, with pdftotext for example",
    b"PK\x03\x04": "a zip archive or an Office file; unpack it, or save it as CSV or plain text",
    b"\xd0\xcf\x11\xe0": "an Office file; save it as CSV or plain text",
}


def file_name(path: Path | None) -> str:
    return "standard input" if path is None else printable(str(path))


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"{shown(encoding)} is not a known text encoding") from None


@contextmanager
def opened_bytes(path: Path | None) -> Iterator[Any]:
    name = file_name(path)
    try:
        with ExitStack() as stack:
            binary: Any
            if path is None:
                binary = io.BufferedReader(sys.stdin.buffer)
                stack.callback(binary.detach)
            else:
                binary = stack.enter_context(path.open("rb"))
            yield stack.enter_context(gzip.open(binary)) if name.lower().endswith(".gz") else binary
    except UnicodeError as error:
        raise InputError(f"{name}: cannot be decoded ({error}); name its encoding with --encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: cannot be read ({getattr(error, 'strerror', None) or error})") from None


@contextmanager
def opened(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file as text. `encoding` is for a file that has no byte-order mark, and is not UTF-8."""
    with opened_bytes(path) as binary:
        head = binary.peek(8)
        if advice := next((advice for start, advice in _NOT_TEXT.items() if head.startswith(start)), None):
            raise InputError(f"{file_name(path)}: this is {advice}")
        if codecs.lookup(encoding).name != "utf-8" and path and path.is_file() and _is_utf8(path):
            encoding = "utf-8"
        encoding = next((codec for codec, marks in _MARKS.items() if head.startswith(marks)), encoding)
        # Bytes that do not decode are kept, so that `decoded` can refuse them with their line.
        file = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
        try:
            yield file
        finally:
            file.detach()


def _is_utf8(path: Path) -> bool:
    """Whether all of a file is UTF-8 and some of it is not ASCII, which text in another encoding hardly ever is."""
    with opened_bytes(path) as binary:
        blocks = codecs.iterdecode(iter(lambda: binary.read(1 << 20), b""), "utf-8")
        try:
            return sum(not block.isascii() for block in blocks) > 0
        except UnicodeDecodeError:
            return False
