"""The names of days and months, and how exports write that there is no date."""

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# Each way to write a weekday or a month, and its full name.
FULL_NAMES = {name: name for name in WEEKDAYS + MONTHS} | {month[:3]: month for month in MONTHS} | {"Sept": "September"}
NO_DATE = frozenset({"", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n", "unknown", "undated"})
