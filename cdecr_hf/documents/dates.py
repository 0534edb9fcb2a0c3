"""Publication dates, from their many spellings to ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.values import json_value

_ISO = re.compile(r"\d{4}-\d\d-\d\d($|[T ])", re.ASCII)
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?", re.ASCII)
_MAX_LENGTH = 100
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 20)


def iso_date(value: Any, date_format: str | None = None) -> str | None:
    """`value` as a string that starts with YYYY-MM-DD, or None if it is empty. No part of a date is guessed."""
    if isinstance(value, datetime):
        return _written(value)
    value = json_value(value)
    if value is None:
        return None
    if not isinstance(value, str | int | float):
        raise InputError(f"the date must be a string such as 2013-07-02, not {shown(value)}")
    text = value.strip() if isinstance(value, str) else str(value).removesuffix(".0")
    if not text:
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
    return _written(_only_reading(text))


def check_date_format(date_format: str) -> None:
    sample = datetime(2013, 7, 22, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(sample.strftime(date_format), date_format).date() == sample.date():
            return
    raise InputError(f"the date format {shown(date_format)} must give year, month and day, as %d/%m/%Y does")


def _only_reading(text: str) -> datetime:
    """Parse under opposite assumptions, and accept the date only if they make no difference."""
    moment = _parse(text, _DEFAULTS[0])
    if moment is None or moment != _parse(text, _DEFAULTS[1]) or f"{moment.year:04}" not in text:
        raise InputError(
            f"{shown(text)} is not a date with day, month and four-digit year; write it as 2013-07-02, "
            "give its spelling with --date-format, or ignore dates with --date-column ''"
        )
    if not text.startswith(f"{moment.year:04}") and moment != _parse(text, _DEFAULTS[0], day_first=True):
        raise InputError(
            f"the date {shown(text)} is ambiguous: day or month first? "
            "Give its spelling with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        )
    return moment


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
