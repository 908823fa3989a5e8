"""How a training file was read, so that other files can be read the same way."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.phrases import listed, shown


@dataclass(frozen=True)
class Layout:
    """The columns of a data set, and what each one holds."""

    sparse: bool = False
    names: tuple[str, ...] = ()
    label: str = "label"
    features: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # What follows the number in each numeric column: "" or "kg".
    missing: tuple[str, ...] = ()  # The user's own words for a missing number.
    header: bool = False
    separator: str = ""
    decimal: str = ""
    encoding: str = ""
    first_index: int = 1

    def to_dict(self) -> dict[str, Any]:
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
        }

    @classmethod
    def from_dict(cls, stored: object) -> "Layout":
        """The inverse of `to_dict`, which trusts nothing in its argument."""
        damaged = InputError("The description of the training file's columns is damaged.")
        kinds = {field.name: type(field.default) for field in fields(cls)}
        if not isinstance(stored, dict) or stored.keys() != kinds.keys():
            raise damaged
        values: dict[str, Any] = dict(stored)
        for key, value in stored.items():
            if isinstance(value, list) and all(isinstance(item, str) for item in value):
                values[key] = tuple(value)
            if type(values[key]) is not kinds[key]:
                raise damaged
        layout = cls(**values)
        if (
            not set(layout.numeric) <= set(layout.features) <= set(layout.names) - {layout.label}
            or any(len(set(names)) < len(names) for names in (layout.names, layout.features))
            or not (layout.sparse or layout.label in layout.names)
            or len(layout.units) != len(layout.numeric)
            or layout.decimal not in ("", ".", ",")
            or layout.first_index not in (0, 1)
        ):
            raise damaged
        return layout


def loosely(name: str) -> str:
    """A name without the differences that people don't mean: case, spacing, underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def column_names(header: Sequence[str] | None, width: int) -> tuple[str, ...]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header or [""] * width, 1):
        name = cell.strip() or f"column {position}"
        if name == "*" or (name[0], name[-1]) == ("^", "$"):
            name += " "  # Polars would take it for a pattern.
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return tuple(names)


def find_column(wanted: str | int, names: Sequence[str], file: str) -> str:
    """The column that a user means by a name or a position from 1."""
    text = str(wanted).strip()
    if isinstance(wanted, str) and text in names:
        return text
    if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    close = [name for name in names if loosely(name) == loosely(text)]
    if len(close) == 1:
        return close[0]
    raise InputError(
        f"{file} has no column {shown(text)}. Give a position from 1 to {len(names)}, "
        f"or one of: {listed(names)}."
    )


def match_columns(
    layout: Layout, wanted: Sequence[str], header: Sequence[str] | None, width: int, file: str
) -> dict[str, int]:
    """Where another file keeps the layout's columns. Each of `wanted` must be there."""
    found: dict[str, int] = {}
    if header is not None:
        names = column_names(header, width)
        exact = {name: position for position, name in enumerate(names)}
        known = set(layout.names)
        loose = {loosely(name): exact[name] for name in names if name not in known}
        for name in layout.names:
            position = exact[name] if name in exact else loose.pop(loosely(name), None)
            if position is not None:
                found[name] = position
        absent = [name for name in wanted if name not in found]
        if not absent:
            return found
        if layout.header:
            raise InputError(
                f"{file} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}. "
                f"It has: {listed(names)}."
            )
    order = [name for name in layout.names if name != layout.label or width == len(layout.names)]
    if width != len(order) or not set(wanted) <= set(order):
        raise InputError(
            f"{file} has {width} column{'s' * (width != 1)}, but the training data has "
            f"{len(layout.names)}, counting the label. Without a header in both, columns are "
            "matched by position."
        )
    return {name: position for position, name in enumerate(order)}
