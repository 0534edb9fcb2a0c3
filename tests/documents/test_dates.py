from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdecr_hf.documents import InputError, as_documents
from cdecr_hf.documents.dates import iso_date


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (" 2013-07-02 ", "2013-07-02"),
        ("2013-07-02T23:30:00Z", "2013-07-02T23:30:00Z"),
        ("Tue, 02 Jul 2013 23:30:00 -0500", "2013-07-02T23:30:00-05:00"),
        ("Tue, 02 Jul 2013 23:30:00 EST", "2013-07-02T23:30:00"),
        ("July 2, 2013", "2013-07-02"),
        ("2nd July 2013", "2013-07-02"),
        ("2013/07/02", "2013-07-02"),
        ("22/07/2013", "2013-07-22"),
        ("7/22/2013", "2013-07-22"),
        (20130702, "2013-07-02"),
        (1372723200000, "2013-07-02T00:00:00+00:00"),
        ("1372723200.0", "2013-07-02T00:00:00+00:00"),
        (date(2013, 7, 2), "2013-07-02"),
        (datetime(2013, 7, 2, 9), "2013-07-02T09:00:00"),
        ("", None),
    ],
)
def test_unambiguous_dates_are_normalised(value, expected):
    assert iso_date(value) == expected


@pytest.mark.parametrize("value", ["July 2013", "July 2", "2013", "22/07/13", "2013-02-30", "Tuesday", 41457, "9" * 99])
def test_no_part_of_a_date_is_guessed(value):
    with pytest.raises(InputError, match="not a date with day, month and four-digit year"):
        iso_date(value)


def test_a_date_format_settles_an_ambiguous_date():
    with pytest.raises(InputError, match=r"ambiguous.*--date-format"):
        iso_date("02/07/2013")
    assert iso_date("02/07/2013", "%d/%m/%Y") == iso_date("2013-07-02", "%d/%m/%Y") == "2013-07-02"
    with pytest.raises(InputError, match="does not fit"):
        iso_date("07/22/2013", "%d/%m/%Y")


@pytest.mark.parametrize("date_format", ["%d/%m", "DD/MM/YYYY", "%d/%M/%Y", "%d%d"])
def test_a_date_format_must_give_the_whole_date(date_format):
    with pytest.raises(InputError, match="must give year, month and day"):
        as_documents([], date_format=date_format)


@given(st.dates(date(1900, 1, 1), date(2099, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%Y.%m.%d", "%d %b %Y"]))
def test_a_date_is_read_right_or_called_ambiguous(day, spelling):
    if day.month != day.day <= 12 and spelling in ("%d/%m/%Y", "%m-%d-%Y"):
        with pytest.raises(InputError, match="ambiguous"):
            iso_date(day.strftime(spelling))
    else:
        assert iso_date(day.strftime(spelling)) == day.isoformat()
