"""The layout of a training table: which column is the label, and which features are numbers."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.layer_labels import off_and_on
from rosenblatt.files.reading.layout import (
    ColumnKey,
    Layout,
    column_names,
    find_column,
    loosely,
    place_names,
)
from rosenblatt.files.reading.numbers import common_unit
from rosenblatt.files.reading.table_reader import TableReader, check_width
from rosenblatt.files.roles import HANDFUL, INDEX_NAME, doubt_about, is_named_as_a_code
from rosenblatt.language import say
from rosenblatt.phrases import listed, shown

LABEL_NAMES = {"label", "labels", "class", "target", "标签", "类别"}
_WHOLE = re.compile(r"[+-]?[0-9]+")


def infer_layout(
    table: TableReader,
    label_keys: Sequence[ColumnKey],
    as_text: Iterable[ColumnKey],
    as_number: Iterable[ColumnKey],
    ignore: Iterable[ColumnKey],
    *,
    need_label: bool,
    exact: bool,
) -> tuple[Layout, set[str]]:
    """The layout that the first rows suggest, and the features whose kind is only a guess."""
    names = column_names(table.header, table.width)
    if len(names) < 2:
        raise InputError(
            f"{table.name} has {'only one column' if names else 'no columns'}, and a label "
            "and a feature are needed. If it has more, name their --separator."
        )
    text, numbers, ignored = (
        {find_column(column, names, table.name) for column in chosen or ()}
        for chosen in (as_text, as_number, ignore)
    )
    if both := text & numbers:
        raise InputError(f"The column {shown(min(both))} can't be both numbers and text.")
    index = {names[at] for at in index_columns(table)} - text - numbers - ignored
    labels = [find_column(key, names, table.name) for key in label_keys]
    if len(set(labels)) < len(labels):
        raise InputError("The same column is named as a label twice.")
    if not labels:
        candidates = [name for name in names if name not in ignored and name not in index]
        labels = [_default_label(table, names, candidates or names, ask=need_label)]
    layer = tuple(labels) if labels[1:] else ()
    values = [off_and_on(table.first_cells(names.index(n)), n, table.name) for n in layer]
    columns = {
        name: at for at, name in enumerate(names) if name not in ignored and name not in labels
    }
    if (index := index & columns.keys()) and len(index) < len(columns):
        columns = {name: at for name, at in columns.items() if name not in index}
        table.notes["index"] = say(
            "{file}, column {name} only names the rows, and was left out. --numeric or "
            "--categorical keeps it.",
            file=table.name,
            name=listed(sorted(index)),
        )
    vectors = _vectors(table, {name: at for name, at in columns.items() if name not in text})
    plain = {name: at for name, at in columns.items() if name not in vectors}
    guessed = _numeric_columns(table, plain, exact)
    units = {
        n: guessed.get(n, "") for n in plain if n in numbers or (n in guessed and n not in text)
    }
    units |= {feature: "" for features in vectors.values() for feature in features}
    features = tuple(feature for name in columns for feature in vectors.get(name, [name]))
    numeric = tuple(name for name in features if name in units)
    _note_counters(
        table, {name: plain[name] for name in units.keys() & plain.keys() - numbers}, features
    )
    layout = Layout(
        names=names,
        label=labels[0],
        layer=layer,
        off=tuple(off for off, _ in values),
        on=tuple(on for _, on in values),
        features=features,
        numeric=numeric,
        units=tuple(units[name] for name in numeric),
        vectors=tuple(vectors),
        missing=table.spelling.missing,
        header=table.header is not None,
        separator=table.separator,
        decimal=table.spelling.decimal or "",
    )
    return layout, {n for n, at in plain.items() if at not in table.categorical} - text - numbers


def index_columns(table: TableReader) -> set[int]:
    """The row names that a format declares, or that pandas and R write first, without a name."""

    def is_index(at: int) -> bool:
        assert table.header is not None
        return bool(INDEX_NAME.fullmatch(table.header[at])) and all(
            map(_WHOLE.fullmatch, table.first_cells(at))
        )

    return {*table.row_names, *takewhile(is_index, range(len(table.header or ())))}


def _default_label(
    table: TableReader, names: Sequence[str], candidates: Sequence[str], *, ask: bool
) -> str:
    if table.label_at is not None and names[table.label_at] in candidates:
        return names[table.label_at]
    last = candidates[-1]
    named = [name for name in candidates if loosely(name) in LABEL_NAMES]
    if ask and named and last not in named:
        raise InputError(
            f"{table.name}: is the label {shown(named[0])}, or the last column, {shown(last)}? "
            f"Say --label {shown(named[0])} or --label {shown(last)}."
        )
    return last


def _vectors(table: TableReader, columns: dict[str, int]) -> dict[str, list[str]]:
    lengths = {name: length for name, at in columns.items() if (length := table.vector_length(at))}
    check_width(sum(lengths.values()), table.name)
    vectors = {name: place_names(name, length) for name, length in lengths.items()}
    for name, features in vectors.items():
        if twice := set(features).intersection(table.header or ()):
            raise InputError(f"{table.name}: rename {shown(min(twice))}, or {shown(name)}.")
        if any(cell.startswith("(") for cell in table.sample.get(columns[name], ())[:1]):
            table.notes["points"] = say(
                "{file}, column {name}: each cell, such as {cell}, was read as {n} numbers.",
                file=table.name,
                name=shown(name),
                cell=shown(table.sample[columns[name]][0]),
                n=len(features),
            )
    return vectors


def _note_counters(table: TableReader, numeric: dict[str, int], features: Sequence[str]) -> None:
    for name, at in sorted(numeric.items(), key=lambda item: item[1]) if features[1:] else ():
        if len(cells := table.first_cells(at)) > 2 * HANDFUL:
            return
        if all(map(_WHOLE.fullmatch, cells)):
            values = pl.Series(name, [*map(float, cells)], pl.Float64)
            if doubt := doubt_about(values, is_first=name == features[0]):
                table.notes.setdefault(
                    "counter",
                    say(
                        "{file}, column {name} {note}",
                        file=table.name,
                        name=shown(name),
                        note=doubt,
                    ),
                )


def _numeric_columns(table: TableReader, columns: dict[str, int], exact: bool) -> dict[str, str]:
    """The columns that seem to hold numbers, each with its unit."""
    numbers, words = table.spelling.sort(
        cell for at in columns.values() for cell in table.sample.get(at, ())
    )
    units = {}
    for name, at in columns.items():
        cells = table.sample.get(at, ())
        if at in table.categorical or _are_long_codes(name, cells, exact):
            continue
        strays = [cell for cell in cells if cell in words]
        unit = common_unit(set(strays))
        if not strays or unit or 20 * len(strays) <= sum(cell in numbers for cell in cells):
            units[name] = unit
    return units


def _are_long_codes(name: str, cells: Sequence[str], exact: bool) -> bool:
    """Whole numbers too long for a double, which are ids if so named or if their doubles repeat."""
    if max(map(len, cells), default=0) < 16:
        return False
    whole = [cell for cell in cells if cell and cell != "NA"]
    if not all(map(_WHOLE.fullmatch, whole)) or max(abs(float(cell)) for cell in whole) < 2**53:
        return False
    repeats = len(set(map(float, whole))) < 0.9 * len(whole)
    return is_named_as_a_code(name) or (repeats and not exact)
