"""Cells that hold several numbers each: `[0.4, 1.2]`, `(1,5)`, or a typed list."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.number_spelling import MISSING_WORDS
from rosenblatt.files.reading.batches import Batch
from rosenblatt.files.reading.numbers import as_doubles, blanked
from rosenblatt.phrases import shown

_WRAPPING = r"^(?:array|tensor)\(|,\s*dtype=[\w.]+\)$|np\.\w+\("  # As Python prints arrays.
_ITEM = r"[^\s,;()\[\]{}]+"
_NUMBER = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++|/[0-9]++)?|nan|NaN|None|null"
_LIST = re.compile(rf"(?:[\s,;()\[\]{{}}]++(?:{_NUMBER}|\.\.\.)?)++")
_NEGATIVE_AMOUNT = re.compile(r"\([1-9][0-9]{0,2}([, ][0-9]{3})+([.,][0-9]+)?\)")
_DECIMAL_COMMA = re.compile(r"\([0-9.]+,[0-9]+\)")
# A bare list, which a comma or a space would cut to pieces.
_BARE = re.compile(rb"(?<![^,;\s])(\([-+0-9.eE/, ]++\)|\[[-+0-9.eE/, ]++\])(?![^,;\s])")
_FRAGMENT = re.compile(r'"?[(\[]+[+-]?[0-9.][0-9.eE/+-]*,?')


def vector_length(cells: Iterable[str], decimal: str | None) -> int:
    """How many numbers the first cell holds, if every cell is a list of numbers, and else 0."""
    present, lengths = [], []
    for cell in cells:
        if cell.lower() not in MISSING_WORDS:
            if not (length := _length(cell)):
                return 0
            present.append(cell)
            lengths.append(length)
    # Accountants put a negative number in parentheses.
    if all(map(_NEGATIVE_AMOUNT.fullmatch, present)) or (
        decimal == "," and all(map(_DECIMAL_COMMA.fullmatch, present))
    ):
        return 0
    # Whole numbers in lists of any length are tokens or tags, which are best read as text.
    are_tokens = len(set(lengths)) > 1 and not any("." in cell for cell in present)
    return 0 if are_tokens else lengths[0]


def _length(cell: str) -> int:
    if not (cell[0] + cell[-1] in ("[]", "()", "{}") or cell.startswith(("array(", "tensor("))):
        return 0
    bare = re.sub(_WRAPPING, "", cell)
    length = len(re.findall(_ITEM, bare)) if _LIST.fullmatch(bare) else 0
    return 0 if length == 1 and cell[0] == "(" else length


def is_cut_up(cells: Iterable[str]) -> bool:
    """Whether a row's cells include the start of a list that has lost its end."""
    return any(map(_FRAGMENT.fullmatch, cells))


def with_lists_quoted(text: bytes) -> bytes:
    return _BARE.sub(rb'"\1"', text)


def as_text(lists: pl.Series) -> pl.Series:
    return "[" + lists.cast(pl.List(pl.String)).list.join(", ") + "]"


def spread(cells: pl.Series, names: list[str], batch: Batch, exact: bool) -> pl.DataFrame:
    """A column of Float64, or of text if `exact`, for each place in the lists."""
    if cells.dtype == pl.String:
        cells = blanked(cells, cells.str.to_lowercase().is_in(MISSING_WORDS))
        lists = cells.str.replace_all(_WRAPPING, "").str.extract_all(_ITEM)
    else:
        lists = cells.cast(pl.List(pl.String if exact else pl.Float64))

    def fault(row: int, reason: str) -> InputError:
        cell = cells if cells.dtype == pl.String else as_text(cells[row : row + 1])
        text = cell[row if cells.dtype == pl.String else 0]
        place = f"{batch.place(row)}, column {shown(cells.name)}"
        return InputError(
            f"{place}: {shown(text)} {reason}, or leave the column out with --ignore."
        )

    if len(uneven := (lists.list.len() != len(names)).arg_true()):
        raise fault(uneven[0], f"isn't a list of {len(names):,} numbers, as others are. Correct it")
    items = lists.fill_null([None] * len(names)).explode()
    values = items
    if items.dtype == pl.String:
        items = blanked(items, items.is_in(["nan", "NaN", "None", "null"]))
        values = as_doubles(items)
    wrong = values.is_infinite() | (values.is_null() & items.is_not_null())
    if wrong.any():
        row, at = divmod(wrong.arg_true()[0], len(names))
        if items[row * len(names) + at] == "...":
            raise fault(row, "was shortened with '...' when it was saved. Save it as Parquet")
        raise fault(row, "holds something other than finite numbers. Correct it")
    if exact:
        return pl.DataFrame({name: items[at :: len(names)] for at, name in enumerate(names)})
    matrix = np.ascontiguousarray(values.to_numpy().reshape(-1, len(names)).T)
    return pl.DataFrame(dict(zip(names, matrix, strict=True)), nan_to_null=True)
