"""Publication dates, from their many spellings to ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.values import json_value
from cdecr_hf.language.calendar import NO_DATE

_ISO = re.compile(r"\d{4}-\d\d-\d\d($|[T ])", re.ASCII)
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?(\.\d+)?", re.ASCII)
_MAX_LENGTH = 100
_NUMERIC = re.compile(r"\s*(\d\d?)[/.-](\d\d?)[/.-]\d{4}\b", re.ASCII)
_MONTHS = 12
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 20)


class AmbiguousDateError(InputError):
    """The date can be read with its day first, and with its month first."""


def iso_date(value: Any, date_format: str | None = None, day_first: bool | None = None) -> str | None:
    """`value` as a string that starts with YYYY-MM-DD, or None if it is empty. No part of a date is guessed."""
    if isinstance(value, datetime):
        return _written(value)
    value = json_value(value)
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        raise InputError(f"the date must be a string such as 2013-07-02, not {shown(value)}")
    text = value.strip() if isinstance(value, str) else str(value).removesuffix(".0")
    if text.lower() in NO_DATE:
        return None
    if date_format is not None:
        with suppress(ValueError):
            return _written(datetime.strptime(text, date_format))
    if _ISO.match(text):
        with suppress(ValueError):
            datetime.fromisoformat(text)
            return text
    if date_format is not None:
        raise InputError(f"the date {shown(text)} does not fit the date format {shown(date_format)}")
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC).isoformat()
    return _written(_only_reading(text, day_first))


def has_day_first(value: Any) -> bool | None:
    """Whether a date such as 22/07/2013 has its day first, if it shows that."""
    if isinstance(value, str) and (numbers := _NUMERIC.match(value)):
        first, second = (int(number) > _MONTHS for number in numbers.groups())
        return None if first == second else first
    return None


def check_date_format(date_format: str) -> None:
    sample = datetime(2013, 7, 22, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(sample.strftime(date_format), date_format).date() == sample.date():
            return
    raise InputError(f"the date format {shown(date_format)} must give year, month and day, as %d/%m/%Y does")


def _only_reading(text: str, day_first: bool | None) -> datetime:
    """Parse under opposite assumptions, and accept the date only if they make no difference or are settled."""
    moment = _parse(text, _DEFAULTS[0])
    if moment is None or moment != _parse(text, _DEFAULTS[1]) or f"{moment.year:04}" not in text:
        raise InputError(
            f"{shown(text)} is not a date with day, month and four-digit year; write it as 2013-07-02, "
            "give its spelling with --date-format, or ignore dates with --date-column ''"
        )
    other = moment if text.startswith(f"{moment.year:04}") else _parse(text, _DEFAULTS[0], day_first=True)
    if other is None or (other != moment and day_first is None):
        raise AmbiguousDateError(
            f"the date {shown(text)} is ambiguous: day or month first? "
            "Give its spelling with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        )
    return other if day_first else moment


def _parse(text: str, default: datetime, day_first: bool = False) -> datetime | None:
    from dateutil.parser import parse

    if len(text) <= _MAX_LENGTH:
        with suppress(ValueError, ArithmeticError):
            moment = parse(text, default=default, dayfirst=day_first, tzinfos=lambda _, offset: offset)
            moment.utcoffset()  # An impossible offset raises only when it is asked for.
            return moment
    return None


def _written(moment: datetime) -> str:
    return moment.date().isoformat() if moment.time() == time() and not moment.tzinfo else moment.isoformat()
