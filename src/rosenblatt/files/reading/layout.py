"""How a training file was read, so that other files can be read the same way."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.phrases import listed, shown

ColumnKey = str | int
"""A column's name, or its position from 1."""
LabelKeys = ColumnKey | Sequence[ColumnKey] | None
"""The label column, or several for a layer, or None for the default."""

_SINCE_VERSION_1 = dict.fromkeys(("vectors", "layer", "off", "on"), ())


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
    vectors: tuple[str, ...] = ()  # The columns of lists, whose features are "name[0]" and so on.
    # Several label columns, of which `label` is the first, and the two values of each.
    layer: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    on: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.layer or (self.label,)

    def columns_of(self, features: Iterable[str]) -> list[str]:
        """The columns that hold these features."""
        return list(dict.fromkeys(map(self.column_of, features)))

    def column_of(self, feature: str) -> str:
        column, _, place = feature.rpartition("[")
        return column if column in self.vectors and place[:-1].isdecimal() else feature

    def vector_features(self) -> dict[str, list[str]]:
        return {v: [f for f in self.features if self.column_of(f) == v] for v in self.vectors}

    def flattened(self) -> "Layout":
        """With a column for each place in a vector, as a matrix has them."""
        places = self.vector_features()
        names = tuple(place for name in self.names for place in places.get(name, [name]))
        return replace(self, names=names, vectors=())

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
        values: dict[str, Any] = _SINCE_VERSION_1 | stored if isinstance(stored, dict) else {}
        if values.keys() != kinds.keys():
            raise damaged
        for key, value in values.items():
            if isinstance(value, list) and all(isinstance(item, str) for item in value):
                values[key] = tuple(value)
            if type(values[key]) is not kinds[key]:
                raise damaged
        layout = cls(**values)
        if (
            not set(layout.numeric) <= set(layout.features)
            or not set(layout.columns_of(layout.features)) <= set(layout.names) - {*layout.labels}
            or any(len(set(names)) < len(names) for names in (layout.names, layout.features))
            or not (layout.sparse or {layout.label} <= {*layout.labels} <= {*layout.names})
            or not len({*layout.layer}) == len(layout.layer) == len(layout.off) == len(layout.on)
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


def find_column(wanted: ColumnKey, names: Sequence[str], file: str) -> str:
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


def place_names(column: str, length: int) -> list[str]:
    return [f"{column}[{at}]" for at in range(length)]


def label_keys(label: LabelKeys) -> list[ColumnKey]:
    if label is None:
        return []
    return [label] if isinstance(label, str | int | Integral) else list(label)
