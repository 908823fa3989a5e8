"""Finding the training data's columns in another table."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.inference import index_columns
from rosenblatt.files.reading.layout import ColumnKey, Layout, column_names, find_column, loosely
from rosenblatt.files.reading.table_reader import TableReader
from rosenblatt.files.roles import ID_NAME, guess_role
from rosenblatt.phrases import listed, shown


def match_columns(layout: Layout, wanted: Sequence[str], table: TableReader) -> dict[str, int]:
    """Where a table keeps the layout's columns. Each of `wanted` must be there."""
    names = column_names(table.header, table.width)
    if table.header is not None:
        found = by_name(layout, names)
        absent = [name for name in wanted if name not in found]
        if not absent:
            return found
        if layout.header and not _only_counts(table.header):
            raise InputError(
                f"{table.name} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}. "
                f"It has: {listed(names)}."
            )
    in_order = by_position(layout, wanted, range(table.width))
    ids = _added_ids(layout, wanted, table, in_order)
    if ids and (found := by_position(layout, wanted, sorted({*range(table.width)} - ids))):
        table.notes["ids"] = (
            f"{table.name}, column {listed(names[at] for at in sorted(ids))} only names the rows, "
            "so the other columns were matched to the training data's, by position."
        )
        return found
    if not in_order:
        raise InputError(
            f"{table.name} has {table.width} column{'s' * (table.width != 1)}, but the training "
            f"data has {len(layout.names)}, counting the label. Without a header in both, columns "
            "are matched by position."
        )
    return in_order


def locate(wanted: ColumnKey, matched: dict[str, int], table: TableReader) -> tuple[str, int]:
    """A column's name and position. Without a header, it may go by its name in training."""
    names = column_names(table.header, table.width)
    if isinstance(wanted, str) and wanted in matched and wanted not in names:
        return wanted, matched[wanted]
    name = find_column(wanted, names, table.name)
    return name, names.index(name)


def by_name(layout: Layout, names: Sequence[str]) -> dict[str, int]:
    exact, known = {name: position for position, name in enumerate(names)}, set(layout.names)
    loose = {loosely(name): exact[name] for name in names if name not in known}
    found = {n: exact[n] if n in exact else loose.pop(loosely(n), None) for n in layout.names}
    return {name: position for name, position in found.items() if position is not None}


def _only_counts(header: Sequence[str]) -> bool:
    """Whether the names are just those that unnamed columns are given, but for a label's."""
    cells = [cell for cell in header if cell]
    counted = [cell in (str(at), f"column {at + 1}") for at, cell in enumerate(cells)]
    return any(counted) and all(counted[:-1])


def by_position(layout: Layout, wanted: Sequence[str], places: Sequence[int]) -> dict[str, int]:
    """The columns, if `places` has room for all, or all but the label, or just those wanted."""
    needed = set(wanted)
    unlabelled = [name for name in layout.names if name not in layout.labels]
    for order in layout.names, unlabelled, [name for name in unlabelled if name in needed]:
        if len(order) == len(places) and needed.issubset(order):
            return dict(zip(order, places, strict=True))
    return {}


def _added_ids(
    layout: Layout, wanted: Sequence[str], table: TableReader, in_order: dict[str, int]
) -> set[int]:
    """The columns that name the rows, if taking them in order would make features of them."""
    names = column_names(table.header, table.width)
    named = {at for at, name in enumerate(names) if ID_NAME.search(name)}
    # A column of 1, 2, 3 may have been a feature, unless the rest of the row then makes no sense.
    label_cells = table.first_cells(in_order[layout.label]) if layout.label in in_order else ()
    is_shifted = (
        not in_order or (_cells("", label_cells, table).cast(float, strict=False) % 1).sum()
    )
    ids = index_columns(table) | {
        at
        for at in (named | {0} if is_shifted and table.width else named)
        if guess_role(_cells(names[at], table.first_cells(at), table), is_first=True)
        == "identifier"
        or (at in named and len(table.first_cells(at)) == 1)
    }
    return ids if not in_order or ids & {in_order[name] for name in wanted} else set()


def _cells(name: str, cells: Sequence[str], table: TableReader) -> pl.Series:
    plain, values = table.spelling.read(text := pl.Series(name, cells, pl.String))
    return values if values.count() == plain.count() else text


def relabelled(
    like: Layout, table: TableReader, keys: Sequence[ColumnKey], used: Sequence[str]
) -> Layout:
    """The training layout, for a file that keeps its label under another name or position."""
    names = column_names(table.header, table.width)
    if not keys or tuple(keys) == like.labels:
        return like
    label, *others = (find_column(key, names, table.name) for key in keys)
    if others or like.layer:
        if {label, *others} == {*like.labels}:
            return like
        raise InputError(f"The model's labels are {listed(like.labels)}. Leave --label out.")
    if like.header and table.header is not None:
        if label in like.columns_of(used):
            raise InputError(f"The column {shown(label)} is a feature, so not the label.")
        return replace(like, label=label, names=(*like.columns_of(like.features), label))
    order = [name for name in like.names if name != like.label]
    order.insert(names.index(label), like.label)
    return replace(like, names=tuple(order))
