"""Columns of dates and times of day. `date_spelling.py` reads each cell."""

import polars as pl

from rosenblatt.files.date_spelling import (
    DAY_AND_MONTH,
    MICROSECONDS,
    MISSING_DATE,
    order_among,
    parse_day,
)

_TIMESTAMP = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?$"
_COULD_BE_A_DATE = r"\d[-/.:年 ]\d|\d[- ]\p{L}{3}|\p{L}{3}\.? \d"
_LONGEST = 48


def without_markers(values: pl.Series) -> pl.Series:
    """Null in place of the usual ways of writing that there is no date."""
    return values.set(values.str.contains(MISSING_DATE).fill_null(False), None)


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
    return order_among(values.filter(values.str.contains(DAY_AND_MONTH)).to_list(), values.name)


def parse_days(values: pl.Series, day_first: bool) -> pl.Series:
    """Days since 1970 as Float64, or null."""
    if values.str.contains(_TIMESTAMP).all():  # The usual case, and ten times as quick.
        stamps = values.str.replace(" ", "T", literal=True)
        moments = stamps.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
        return moments.to_physical() / MICROSECONDS
    distinct = values.unique().drop_nulls()
    days = pl.Series([parse_day(text, day_first) for text in distinct.to_list()], dtype=pl.Float64)
    return values.replace_strict(distinct, days, default=None, return_dtype=pl.Float64)
