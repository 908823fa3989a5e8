"""Deciding what each column holds, from the first rows of the training data."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.cells import Role
from rosenblatt.files.dates import (
    are_words,
    could_be_dates,
    parse_days,
    without_markers,
)
from rosenblatt.files.read_options import ColumnChoices
from rosenblatt.language import say
from rosenblatt.phrases import shown

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|idx|key|no\.?|nr\.?|#|row[\W_]?(id|n[a-z]*)?"
    r"|unnamed: 0|编号|序号)$)|[a-z]I[dD]$"
)
INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|level_0")  # As pandas and R leave it.
_COUNTER_NAME = re.compile(
    r"(?i)(s[lr]?|serial|seq|sample|obs|record|case|item)[\W_]*(no|nr|num|number|#)\W*|s/?n|serial"
    r"|sample|obs|observation|record|example|instance|样本(号|编号)?|样例|序列号|行号"
)
HANDFUL = 10  # In so few rows, 1, 2, 3 may well be measurements.
_SERIAL_NAME = re.compile(r"(?i)[\W_](number|no\.?|code|key)$")
_CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(zip|plz|postal|(zip|post|postal|pin)?code)$|^(邮编|邮政编码)$)|[a-z](Code|Zip)$"
)
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_FEW_VALUES = 100
_PHRASE = 1.6  # The mean number of words from which cells may be text.


def table_roles(sample: pl.DataFrame, forced: Mapping[str, Role]) -> dict[str, Role]:
    """Give each column of `sample` a role. Those named in `forced` have theirs already."""
    plain = _plain_categories(sample)
    known: dict[str, Role] = {**dict.fromkeys(plain, "category"), **forced}
    roles = {
        values.name: known.get(values.name) or guess_role(values, is_first=position == 0)
        for position, values in enumerate(sample)
    }
    # Beside other features, a few rows are enough to show a column of names.
    categories = [name for name in roles if roles[name] == "category" and name not in known]
    names = [name for name in categories if sample[name].n_unique() == len(sample) > 4]
    if len(names) < sum(role != "identifier" for role in roles.values()):
        roles |= dict.fromkeys(names, "identifier")
    if set(roles.values()) == {"identifier"}:  # With nothing else to go on, they are the features.
        roles = {name: "number" if sample[name].dtype.is_numeric() else "text" for name in roles}
    used = [name for name, role in roles.items() if role != "identifier"]
    if len(used) == 1 and roles[used[0]] == "category" and used[0] not in forced:
        # As a lone category, a new phrase would leave the model nothing to go on.
        cells = sample[used[0]].drop_nulls().cast(pl.String).unique(maintain_order=True)
        if len(cells) and _mean_words(cells.head(500)) >= _PHRASE:
            roles[used[0]] = "text"
    return roles


def _plain_categories(sample: pl.DataFrame) -> list[str]:
    """Columns of a few short values that aren't dates, which `guess_role` would call categories.

    They are found together, since the calls to Polars for one column take a millisecond.
    """
    few = {
        cells.name: (distinct, len(distinct) / cells.count())
        for cells in sample
        if cells.dtype == pl.String and 0 < len(distinct := _first_values(cells)) <= _FEW_VALUES
    }
    values = pl.Series(list({v for distinct, _ in few.values() for v in distinct}), dtype=pl.String)
    dates = values.filter(~are_words(values))
    if len(dates):
        dates = dates.filter(
            parse_days(dates, True).fill_null(parse_days(dates, False)).is_not_null()
        )
    words = dict(zip(values, _words(values).tolist(), strict=True)) | dict.fromkeys(dates, np.inf)
    return [
        name
        for name, (distinct, share) in few.items()
        if share < 0.9 and max(map(words.__getitem__, distinct)) < (5 if share <= 0.5 else _PHRASE)
    ]


def _first_values(cells: pl.Series) -> set[str]:
    """All that the column has, or else more than a few."""
    some = cells if len(cells) < 500 else cells.unique().head(_FEW_VALUES + 2)
    return set(some.to_list()) - {None}


def guess_role(values: pl.Series, *, is_first: bool) -> Role:
    present = values.drop_nulls()
    if values.dtype.is_numeric():
        return _role_of_numbers(present, is_first=is_first)
    if present.is_empty():
        return "category"
    if _are_dates(present):
        return "date"
    distinct = present.unique(maintain_order=True)
    share = len(distinct) / len(present)
    if share >= 0.9 and ID_NAME.search(values.name):
        return "identifier"
    words = _mean_words(distinct.head(500))
    is_varied = share > 0.5 or len(distinct) > (_FEW_VALUES if words >= 3 else 1000)
    if words >= 5 or (words >= _PHRASE and is_varied):
        return "text"
    return "identifier" if share >= 0.95 and len(present) >= 10 else "category"


def _role_of_numbers(values: pl.Series, *, is_first: bool) -> Role:
    numbers = values.to_numpy()
    if len(numbers) < 2 or numbers[0] % 1 or (numbers != np.rint(numbers)).any():
        return "number"
    rows, distinct = len(numbers), values.n_unique()
    if ID_NAME.search(values.name):
        if distinct >= 0.9 * rows:
            return "identifier"
        return "category" if values.name.lower().endswith("id") else "number"
    if distinct >= 0.9 * rows and rows >= 20 and _SERIAL_NAME.search(values.name):
        return "identifier"
    if _CODE_NAME.search(values.name):  # Neighbouring postcodes needn't be alike.
        return "category"
    if distinct < rows:
        return "number"
    is_likely = is_first and not re.fullmatch(r"x\d*", values.name)  # A textbook's x often counts.
    is_counter = _counts_rows(numbers) and (
        _COUNTER_NAME.fullmatch(values.name) or rows > (1 if is_likely else 2) * HANDFUL
    )
    return "identifier" if is_counter or _is_an_index(numbers, is_first) else "number"


def _counts_rows(numbers: np.ndarray) -> bool:
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _is_an_index(numbers: np.ndarray, is_first: bool) -> bool:
    """Whether whole numbers that all differ are row numbers: offset, shuffled or sampled."""
    rows, low = len(numbers), float(numbers.min())
    span = float(numbers.max()) - low + 1
    if not is_first:
        return span == rows >= 100
    is_sorted, is_dense = bool((np.diff(numbers) > 0).all()), span <= 10 * rows
    # Measurements in this range would have about rows² / 2·span ties, and these have none.
    lacks_ties = rows * rows >= 20 * span
    if is_sorted:
        return is_dense and (lacks_ties or rows >= 50)
    return lacks_ties and (is_dense or 0 <= low <= 10 * span / rows)


def doubt_about(values: pl.Series, *, is_first: bool) -> str | None:
    """What to tell the user about a short column that is a feature, but may count the rows."""
    if not (3 if is_first else 4) <= len(values) <= 2 * HANDFUL or values.has_nulls():
        return None
    numbers = values.to_numpy()
    is_a_run = is_first and len(numbers) > 3 and (np.diff(np.sort(numbers)) == 1).all()
    if not (_counts_rows(numbers) or is_a_run) or guess_role(values, is_first=is_first) != "number":
        return None
    return say(
        "counts the rows, but was kept as a feature, as there are so few. If it only "
        "numbers them, leave it out with --ignore {name}.",
        name=shown(values.name),
    )


def is_named_as_a_code(name: str) -> bool:
    return any(pattern.search(name) for pattern in (ID_NAME, _SERIAL_NAME, _CODE_NAME))


def _mean_words(texts: pl.Series) -> float:
    return float(_words(texts).mean())


def _words(texts: pl.Series) -> np.ndarray:
    """Two characters of an unspaced script count as a word, and so do a URL's parts."""
    spaced = texts.str.count_matches(r"\S+").to_numpy()
    unspaced = texts.str.count_matches(UNSPACED).to_numpy() / 2
    parts = texts.str.count_matches(r"\b\p{L}{3,}\b").to_numpy()
    return np.maximum.reduce([spaced, unspaced, parts * (parts > 3)])


def _are_dates(values: pl.Series) -> bool:
    """A few words, such as "never", may stand among them, however often."""
    words = are_words(values)
    dates = values.filter(~words)
    if not could_be_dates(dates) or values.filter(words).n_unique() > max(dates.n_unique() - 1, 1):
        return False
    return min(_unread(dates, True), _unread(dates, False)) <= 0.05


def _unread(values: pl.Series, day_first: bool) -> float:
    """The share of the values that aren't dates in this order."""
    present = without_markers(values).drop_nulls()
    return parse_days(present, day_first).null_count() / max(1, len(present))


class NamesColumns(Protocol):
    def column(self, wanted: str) -> str: ...


def forced_roles(source: NamesColumns, choices: ColumnChoices) -> dict[str, Role]:
    chosen: dict[Role, Sequence[str]] = {
        "number": choices.numeric,
        "category": choices.categorical,
        "text": choices.text,
    }
    roles: dict[str, Role] = {}
    for role, columns in chosen.items():
        for name in map(source.column, columns):
            if roles.setdefault(name, role) != role:
                raise InputError(f"The column {name!r} can't be both {roles[name]} and {role}.")
    return roles
