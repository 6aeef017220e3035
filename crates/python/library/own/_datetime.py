"""The classes of `datetime`, under the names that programs and pickles know them by."""

from _pydatetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone, tzinfo

__all__ = ["MAXYEAR", "MINYEAR", "UTC", "date", "datetime", "time", "timedelta", "timezone", "tzinfo"]

for _class in (date, datetime, time, timedelta, timezone, tzinfo):
    _class.__module__ = "datetime"
