import datetime
import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from rosenblatt.errors import InputError

COLUMNS = {
    "size": [1 / 3, None, 1e-12],
    "count": [1, 2, 3],
    "code": ["007", " NA ", "X"],
    "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
    "ok": [True, False, True],
    "kind": [1, 0, 1],
}
ROWS = [
    (1 / 3, 1, "007", "2024-01-01", "true"),
    (None, 2, "NA", "2024-01-02", "false"),
    (1e-12, 3, "X", "2024-01-03", "true"),
]


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


def workbook(sheets, row=0, column=0):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, cells in enumerate(rows):
                sheet.write_row(row + at, column, cells)
    return out.getvalue()


SHEET = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
FORMS = {
    "Polars": lambda: pl.DataFrame(COLUMNS),
    "lazy": lambda: pl.LazyFrame(COLUMNS),
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas, nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas, objects": lambda: pd.DataFrame(COLUMNS).astype(object),
    "pandas, categories": lambda: pd.DataFrame(COLUMNS).astype(
        {"code": "category", "kind": "category"}
    ),
    "dictionary": lambda: COLUMNS,
    "records": lambda: pl.DataFrame(COLUMNS).to_dicts(),
    "Parquet": lambda: parquet(pl.DataFrame(COLUMNS)),
    "Parquet, gzip": lambda: gzip.compress(parquet(pl.DataFrame(COLUMNS))),
    "xlsx": lambda: workbook({"data": SHEET}),
    "xlsx with a cover": lambda: workbook(
        {"about": [["Notes"]], "data": [["Title"], [], *SHEET]}, 2, 1
    ),
}


@pytest.mark.parametrize("make", FORMS.values(), ids=FORMS)
def test_one_table_in_every_form(read, make):
    data = read(make())
    assert data.layout.names == tuple(COLUMNS)
    assert (data.rows, data.labels) == (ROWS, ["1", "0", "1"])


def test_frames_are_read_like_the_training_file(read):
    layout = read("code,size,y\n7,1,a\nA,2,b\nB,3,a\n").layout
    frame = pd.DataFrame({"size": ["?", 2.5], "other": [[1], [2]], "code": [7, np.nan]})
    assert read(frame, like=layout, need_label=False).rows == [("7", None), (None, 2.5)]
    for array in ([["A", 4]], np.array([["A", "4"]]), pd.DataFrame([["A", 4]])):
        assert read(array, like=layout, need_label=False).rows == [("A", 4)]


def test_a_category_type_keeps_digits_as_text(read):
    frame = pd.DataFrame({"zip": pd.Categorical([10, None, 20]), "y": [1, 0, 1]})
    assert read(frame).rows == [("10",), (None,), ("20",)]


def test_a_stored_pandas_index_is_not_the_label(read):
    frame = pl.DataFrame({"x": [1.5], "y": ["a"], "__index_level_0__": [7]})
    assert read(parquet(frame)).labels == ["a"]


def test_sheets_and_their_row_numbers(read):
    book = workbook({"one": SHEET, "two": [["x", "y"], [], [5, "a"]]}, row=3, column=2)
    assert "'one'" in read(book).notes
    for sheet in ("two", "2", 2):
        assert read(book, {"sheet": sheet}).lines == [6]
    with pytest.raises(InputError, match="no sheet 'three', only 'one', 'two'"):
        read(book, {"sheet": "three"})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pl.DataFrame({"x": [1.0, np.inf], "y": [0, 1]}), "row 2, column 'x'"),
        (pl.DataFrame({"x": [[1], [2]], "y": [0, 1]}), "column 'x' holds values of type List"),
        (pl.DataFrame({"x": [], "y": []}), "no rows"),
        ({"x": [1, 2], "y": [1, 2, 3]}, "can't be read"),
        (np.zeros(3), "2-D array"),
        (parquet(pl.DataFrame(COLUMNS))[:-20], "can't be read as Parquet"),
        (workbook({"data": SHEET})[:-20], "cut short or damaged"),
        (workbook({"data": []}), "no rows"),
        (workbook({"data": [[1, 2], *[[]] * 100_000, [None] * 16_000 + [1]]}), "too large"),
    ],
    ids=range(9),
)
def test_faults_are_named_and_placed(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)
