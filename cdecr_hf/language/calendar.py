"""The names of days and months."""

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# Each way to write a weekday or a month, and its full name.
FULL_NAMES = {name: name for name in WEEKDAYS + MONTHS} | {month[:3]: month for month in MONTHS} | {"Sept": "September"}
