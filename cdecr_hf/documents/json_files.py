"""The records of JSON Lines and of JSON arrays, a piece at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NoReturn, TextIO

from cdecr_hf.documents.endings import ending_of
from cdecr_hf.documents.entries import Entry, decoded, numbered_lines
from cdecr_hf.documents.errors import InputError, located
from cdecr_hf.documents.values import MAX_RECORD, TOO_DEEP, TOO_LONG, check_width, parse_json

_BLOCK = 1 << 20
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
# It only finds where a value ends; `parse_json` judges the value.
_LENIENT = json.JSONDecoder(strict=False, parse_int=str)


def json_entries(file: TextIO, name: str) -> Iterator[Entry]:
    """The start of the file tells its layout, since .json files often hold lines and .jsonl files an array."""
    number = 1
    while (head := file.readline(_BLOCK)).isspace():
        number += 1
    runs_on = ending_of(name) == ".json" and head.endswith("\n") and head.rstrip().endswith(("{", "[", ","))
    if head.lstrip().startswith("[") or head.strip() == "{" or runs_on:
        yield from _Scanner(file, name, head, number).entries()
        return
    if not head.endswith(("\n", "\r")):
        head += next(numbered_lines(file, name, number), (number, ""))[1]
    for n, line in chain([(number, head)], numbered_lines(file, name, number + 1)):
        # Files that were joined keep their byte-order marks.
        if line := line.removeprefix("\ufeff").rstrip():
            yield Entry(f"{name}, line {n}", line, _parse)


def _parse(source: str) -> Any:
    return parse_json(decoded(source))


class _Scanner:
    """Cuts arrays of records, or records that take several lines, into the source of each."""

    def __init__(self, file: TextIO, name: str, head: str, line: int) -> None:
        self.file, self.name, self.buffer, self.line = file, name, head, line
        self.position = self.count = 0

    def entries(self) -> Iterator[Entry]:
        while first := self._peek():
            if first != "[":
                yield self._entry()
                continue
            self._advance(self.position + 1)
            while self._peek() != "]":
                yield self._entry()
                if self._peek() == ",":
                    self._advance(self.position + 1)
                elif self._peek() != "]":
                    self._fail("not valid JSON (expecting ',' or ']'); is the file cut short?")
            self._advance(self.position + 1)

    def _entry(self) -> Entry:
        while True:
            try:
                end = _LENIENT.raw_decode(self.buffer, self.position)[1]
                break
            except RecursionError:
                self._fail(TOO_DEEP)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 20
                if cut_short and len(self.buffer) - self.position > MAX_RECORD:
                    self._fail(TOO_LONG)
                if cut_short:
                    with located(f"{self.name}, line {self.line}"):
                        check_width(self.buffer[self.position :])
                if not (cut_short and self._read_more()):
                    self._advance(error.pos)
                    self._fail(f"not valid JSON ({error.msg.removesuffix(' at')})")
        self.count += 1
        entry = Entry(f"{self.name}, line {self.line}, record {self.count}", self.buffer[self.position : end], _parse)
        self._advance(end)
        return entry

    def _peek(self) -> str:
        """Move to the next character that is not white space; "" at the end of the file."""
        while not (found := _NOT_SPACE.search(self.buffer, self.position)):
            self._advance(len(self.buffer))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def _read_more(self) -> bool:
        # Doubling keeps the time linear, though a long record is scanned again from its start.
        more = self.file.read(max(_BLOCK, len(self.buffer) - self.position))
        if more:
            self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _fail(self, cause: str) -> NoReturn:
        with located(f"{self.name}, line {self.line}"):
            decoded(self.buffer[self.position : self.position + 2])
            raise InputError(cause)
