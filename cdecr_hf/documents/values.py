"""Single values: the limits on them, and their form in JSON."""

import base64
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import PurePath
from typing import Any, NoReturn
from uuid import UUID

from cdecr_hf.documents.errors import InputError, shown

MAX_TEXT = 10_000_000
MAX_RECORD = 100_000_000
MAX_VALUES = 5_000_000
MAX_DEPTH = 100
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
TOO_LONG = f"the record is longer than the limit of {MAX_RECORD:,} characters"

# JSON lets these stand unescaped, but terminals obey them or other tools end a line at them.
_CONTROLS = re.compile("[\x80-\x9f\u2028\u2029]")
# JSON up to the next comma or opening bracket outside a string.
_TO_NEXT_VALUE = re.compile(r"""(?:"(?:[^"\\]++|\\.)*+"?|[^"\[{,]++)*+(?:[\[{,]|\Z)""", re.DOTALL)


def check_width(source: str) -> None:
    """Refuse JSON with so many values that parsing it would fill the memory."""
    suspect = len(source) > MAX_VALUES and sum(map(source.count, "[{,")) > MAX_VALUES
    if suspect and next(islice(_TO_NEXT_VALUE.finditer(source), MAX_VALUES, None), None):
        raise InputError(f"the record has more values than the limit of {MAX_VALUES:,}; split it")


def parse_json(source: str) -> Any:
    """Parse JSON, refusing what Python would let through: NaN, and a key given twice."""
    check_width(source)
    try:
        return _DECODER.decode(source)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"not valid JSON ({error})") from None


def dump_json(value: Any) -> str:
    """One line of JSON."""
    line = json.dumps(value, ensure_ascii=False, allow_nan=False, default=json_value)
    return line if line.isascii() else _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def json_value(value: Any, depth: int = 0) -> Any:
    """`value` in the types that JSON has. NaN, which is how tables mark a missing value, becomes None."""
    if isinstance(value, str):
        return unicode_text(value, "a string")
    if is_missing(value):
        return None
    if isinstance(value, int | float):
        if value in (math.inf, -math.inf):
            raise InputError("an infinite number cannot be written as JSON")
        return value
    if depth >= MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(value, Mapping):
        check_distinct(map(str, value), "key")
        return {json_value(str(key)): json_value(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(item, depth + 1) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | timedelta | PurePath):
        return str(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):
        return json_value(value.tolist(), depth + 1)
    raise InputError(f"{shown(value)} cannot be written as JSON")


def is_missing(value: Any) -> bool:
    """Whether this is None, or one of the marks that pandas has for it."""
    return value is None or (math.isnan(value) if isinstance(value, float) else type(value).__name__ in _PANDAS_NULLS)


def unicode_text(text: str, name: str) -> str:
    """`text`, unless it holds something that no file or tokenizer could take."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        half = shown(text[error.start])
        raise InputError(f"{name} has a lone surrogate (half a character), {half}, at offset {error.start}") from None
    return text


def check_distinct(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"the {kind} {shown(name)} is given twice")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        check_distinct((key for key, _ in pairs), "key")
    return found


def _constant(name: str) -> NoReturn:
    raise InputError(f"JSON has no {name}; write null for a missing value")


_PANDAS_NULLS = ("NAType", "NaTType")
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant)
