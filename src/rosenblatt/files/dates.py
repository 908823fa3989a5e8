"""Reading dates and times of day, in their usual spellings, as days since 1970."""

import re

import polars as pl

from rosenblatt.errors import InputError

_TIMESTAMP = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?$"
_CLOCK = (
    r"(?i)^(?<day>.*?)(?:(?:^|T|,?\s+\+?)(?<hour>\d{1,2}):(?<minute>\d\d)"
    r"(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[ap]m)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?<zone_hour>[+-]\d\d):?(?<zone_minute>\d\d)?)?)?$"
)
# Each is the shape that a text must have once its separators are dashes, and its format.
_SPELLINGS = [
    (r"^\d{4}-\d\d?-\d\d?$", "%Y-%m-%d"),
    (r"^\d\d?-[a-z]+-\d{4}$", "%d-%B-%Y"),
    (r"^\d\d?-[a-z]+-\d\d$", "%d-%B-%y"),
    (r"^[a-z]+-\d\d?-\d{4}$", "%B-%d-%Y"),
]
_EITHER_WAY = [(r"^\d\d?-\d\d?-\d{4}$", "{}-%Y"), (r"^\d\d?-\d\d?-\d\d$", "{}-%y")]
_DAY_AND_MONTH = r"^\D*\d\d?[-/. ]+\d\d?[-/. ]"
_COULD_BE_A_DATE = r"\d[-/.:年 ]\d|\d[- ]\p{L}{3}|\p{L}{3}\.? \d"
_DURATION = r"^(-?\d{1,7}) days?$"  # As in "2 days 03:00:00", from pandas.
_VERSION_NUMBER = r"^\d\d?\.\d\d?\.\d$|^\d\.\d\d?\.\d\d$|^\d\d\.\d\.\d\d$"
_LONGEST = 48
_MISSING = r"(?i)^(\?|-+|na|n/a|#n/a|nan|nat|null|none|0000-00-00.*)$"


def without_markers(values: pl.Series) -> pl.Series:
    """Null in place of the usual ways of writing that there is no date."""
    return values.set(values.str.contains(_MISSING).fill_null(False), None)


def are_words(values: pl.Series) -> pl.Series:
    """Which cells have no digit, and so can't be dates."""
    return ~values.str.contains(r"\d").fill_null(True)


def could_be_dates(values: pl.Series) -> bool:
    """A quick look, which spares most columns the full parse."""
    start = without_markers(values.head(2000)).drop_nulls()
    alike = start.str.contains(_COULD_BE_A_DATE) & (start.str.len_bytes() <= _LONGEST)
    return alike.sum() > len(start) / 2


def settle_order(values: pl.Series) -> bool | None:
    """Whether dates such as 1/2/2024 have the day first, or None if there are none."""
    values = values.filter(values.str.contains(_DAY_AND_MONTH))
    by_day, by_month = parse_days(values, True), parse_days(values, False)
    if by_day.null_count() != by_month.null_count():
        return by_day.null_count() < by_month.null_count()
    differing = values.filter(by_day != by_month)
    if len(differing) and not re.match(r"\d+\.", differing[0]):  # With dots, the day is first.
        raise InputError(
            f"In column {values.name!r}, {differing[0]!r} could have the day or the month first. "
            "Train with --day-first or --month-first."
        )
    return True if len(differing) else None


def parse_days(values: pl.Series, day_first: bool) -> pl.Series:
    """Days since 1970 as Float64, or null. A lone time or a duration is its length in days."""
    if values.str.contains(_TIMESTAMP).all():  # The usual case, and ten times as quick.
        stamps = values.str.replace(" ", "T", literal=True)
        moments = stamps.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
        return moments.to_physical() / 86_400e6
    distinct = values.unique().drop_nulls()
    parts = distinct.str.extract_groups(_CLOCK).struct.unnest()
    day = pl.col("day")
    dashed = (
        day.str.to_lowercase()
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", "")
        .str.replace(r"(\d)(st|nd|rd|th)\b", "${1}")
        .str.replace_all(r"[-/., 年月日]+", "-")
        .str.strip_chars_end("-")
        .str.replace(r"^(\d{4}-\d\d?)$", "${1}-1")
        .str.replace(r"^([a-z]+-\d{4})$", "1-${1}")
    )
    parts = parts.with_columns(dashed=pl.when(~day.str.contains(_VERSION_NUMBER)).then(dashed))
    order = "%d-%m" if day_first else "%m-%d"
    spellings = _SPELLINGS + [(shape, form.format(order)) for shape, form in _EITHER_WAY]
    text = pl.col("dashed")
    dates = [
        pl.when(text.str.contains(shape)).then(text).str.to_date(form, strict=False).to_physical()
        for shape, form in spellings
    ]
    length = day.str.extract(_DURATION).cast(pl.Int32)
    days = pl.coalesce(*dates, length, pl.when(day == "").then(0)) + _seconds() / 86_400
    return values.replace_strict(
        distinct, parts.select(days).to_series(), default=None, return_dtype=pl.Float64
    )


def _seconds() -> pl.Expr:
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "pm") * 12)
    zone = zone_hour * 60 + zone_minute * zone_hour.sign()
    return (hour * 60 + minute - zone) * 60 + second
