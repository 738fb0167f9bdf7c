"""Times as whole days in a stated time zone, counted from 1970-01-01."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from dateutil import parser

from graphcue.core.arrays import Array
from graphcue.core.keys import is_missing
from graphcue.errors import GraphcueError
from graphcue.settings import Settings

EPOCH = date(1970, 1, 1)
NO_DAY = -(10**9)
TWO_THEN_YEAR = re.compile(r"\s*(\d{1,2})([/.-])(\d{1,2})\2\d{2,4}\b")
SPREADSHEET_DAYS, SPREADSHEET_EPOCH = range(20_000, 80_000), 25_569


def days_of(values: Iterable[object], settings: Settings) -> Array:
    """The day of each value, NO_DAY where it is missing."""
    codes, distinct = pd.factorize(pd.Series(values, dtype=object).map(lambda v: str(v) if isinstance(v, list) else v))
    day_first = _day_first(distinct, settings)
    return np.array([*(_day(value, settings.zone, day_first) for value in distinct), NO_DAY], np.int64)[codes]


def day_of(value: object, settings: Settings) -> int:
    return _day(value, settings.zone, _day_first([value], settings))


def date_of(day: int) -> date:
    return EPOCH + timedelta(days=int(day))


def start_of(day: int, settings: Settings) -> datetime:
    return datetime.combine(date_of(day), time(), settings.zone)


def _day_first(values: Iterable[object], settings: Settings) -> bool:
    """One reading of 01/02/2024 for the whole column: a 13 or more in either place settles it."""
    if settings.date_order:
        return settings.date_order == "day_first"
    dates = [found for value in values if isinstance(value, str) and (found := TWO_THEN_YEAR.match(value))]
    if any(int(found[1]) > 12 for found in dates):
        return True
    if any(int(found[3]) > 12 for found in dates):
        return False
    for found in dates:
        if found[2] != "." and int(found[1]) != int(found[3]):  # dotted dates are day first everywhere
            raise GraphcueError(
                f"The date {found.string!r} could be day first or month first. "
                "Set date_order to day_first or month_first, or write dates as 2024-02-01."
            )
    return True


def _day(value: object, zone: ZoneInfo, day_first: bool) -> int:
    if is_missing(value):
        return NO_DAY
    try:
        if not isinstance(value, date | np.datetime64) and re.fullmatch(r"-?\d+(\.\d*)?", str(value).strip()):
            number = float(str(value))
            if int(number) in SPREADSHEET_DAYS:
                return int(number) - SPREADSHEET_EPOCH
            if number < SPREADSHEET_DAYS.start:  # the day of a study
                return int(number)
            if number < 1e8:
                moment = datetime.strptime(str(int(number)), "%Y%m%d")
            else:  # Unix time, in seconds or milliseconds
                moment = datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC)
        elif isinstance(value, str):
            moment = parser.parse(value, dayfirst=day_first and bool(TWO_THEN_YEAR.match(value)))
        else:
            moment = pd.Timestamp(value)
    except (ValueError, OverflowError, TypeError, OSError):
        raise GraphcueError(f"{str(value)[:80]!r} is not a date. Write it as 2024-02-01 or 2024-02-01T09:30.") from None
    return ((moment.astimezone(zone) if moment.tzinfo else moment).date() - EPOCH).days
