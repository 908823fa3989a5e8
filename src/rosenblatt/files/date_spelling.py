"""Reading one date or time of day, in any of the usual spellings, as days since 1970."""

import re
from datetime import date
from functools import lru_cache

from rosenblatt.errors import InputError

MISSING_DATE = r"(?i)^(\?|-+|na|n/a|#n/a|nan|nat|null|none|0000-00-00.*)$"
DAY_AND_MONTH = r"^\D*\d\d?[-/. ]+\d\d?[-/. ]"
is_missing_date = re.compile(MISSING_DATE).match
MICROSECONDS = 86_400e6
DATE_ADVICE = (
    "is not a date. If it stands for a missing one, name it with --missing; if the order is wrong, "
    "train with --day-first or --month-first."
)

_CLOCK = re.compile(
    r"(?:^|T|,?\s+\+?)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]+))?)?\s*([ap]m)?\s*"
    r"(?:Z|UTC|GMT)?(?:([+-][0-9]{2}):?([0-9]{2})?)?$",
    re.I,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_SEPARATORS = re.compile(r"[-/., 年月日]+")
_YEAR, _ANY_YEAR = "(?P<year>[0-9]{4})", "(?P<year>[0-9]{4}|[0-9]{2})"
_DAY, _MONTH, _NAME = "(?P<day>[0-9]{1,2})", "(?P<month>[0-9]{1,2})", "(?P<month>[a-z]+)"
# The shapes that a date may have once its separators are dashes, by whether the day comes first.
_SHAPES = {
    day_first: [
        re.compile(f"{_YEAR}-{_MONTH}(-{_DAY})?"),
        re.compile(f"{_DAY}-{_MONTH}-{_ANY_YEAR}" if day_first else f"{_MONTH}-{_DAY}-{_ANY_YEAR}"),
        re.compile(f"{_DAY}-{_NAME}-{_ANY_YEAR}"),
        re.compile(f"{_NAME}-({_DAY}-)?{_YEAR}"),
    ]
    for day_first in (True, False)
}
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTHS = {name[:size]: at for at, name in enumerate(_MONTH_NAMES, 1) for size in (3, None)}
_DURATION = re.compile(r"(-?[0-9]{1,7}) days?")  # As in "2 days 03:00:00", from pandas.
_VERSION_NUMBER = re.compile(r"\d\d?\.\d\d?\.\d|\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")
_FIRST_DAY = date(1970, 1, 1).toordinal()
_LONGEST = 100


def parse_day(text: str, day_first: bool) -> float | None:
    """A lone time or a duration is its length in days. None if the text is no such thing."""
    if len(text) > _LONGEST:
        return None
    if ":" not in text or not (clock := _CLOCK.search(text)):
        return _whole_days(text, day_first)
    if (days := _whole_days(text[: clock.start()], day_first)) is None:
        return None
    hour, minute, second, fraction, half, zone_hour, zone_minute = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    minutes = (24 * days + hours) * 60 + int(minute)
    if zone_hour:
        minutes -= int(zone_hour) * 60 + int(zone_hour[0] + (zone_minute or "0"))
    seconds = minutes * 60 + int(second or 0)
    return (seconds * 10**6 + int(fraction[:6].ljust(6, "0"))) / MICROSECONDS


@lru_cache(1 << 14)
def _whole_days(text: str, day_first: bool) -> int | None:
    if not text or (duration := _DURATION.fullmatch(text)):
        return int(duration[1]) if text and duration else 0
    if _VERSION_NUMBER.fullmatch(text):
        return None
    dashed = _SEPARATORS.sub("-", _ORDINAL.sub("", _WEEKDAY.sub("", text.lower()))).rstrip("-")
    if not (found := next(filter(None, (s.fullmatch(dashed) for s in _SHAPES[day_first])), None)):
        return None
    year, month = int(found["year"]), found["month"]
    if len(found["year"]) == 2:
        year += 2000 if year < 70 else 1900
    try:
        moment = date(year, _MONTHS.get(month) or int(month), int(found["day"] or 1))
    except ValueError:
        return None
    return moment.toordinal() - _FIRST_DAY


def order_among(texts: list[str], column: str) -> bool | None:
    """Whether dates such as 1/2/2024 have the day first, or None if these don't show it."""
    readings = [(text, parse_day(text, True), parse_day(text, False)) for text in texts]
    if lead := sum((by_month is None) - (by_day is None) for _, by_day, by_month in readings):
        return lead > 0
    differing = next((text for text, a, b in readings if a != b and None not in (a, b)), None)
    if differing and not re.match(r"\d+\.", differing):  # With dots, the day is first.
        raise InputError(
            f"In column {column!r}, {differing!r} could have the day or the month first. "
            "Train with --day-first or --month-first."
        )
    return True if differing else None
