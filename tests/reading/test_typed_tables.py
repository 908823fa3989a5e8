import datetime
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from rosenblatt.errors import InputError
from rosenblatt.files.dates import parse_days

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
        (
            pl.DataFrame({"x": [{"a": 1}] * 2, "y": [0, 1]}),
            "column 'x' holds values of type .Struct",
        ),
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


TABLE = pd.DataFrame(
    {"x": [1.5, 2.5, 3.5, 4.5], "g": ["a b", "c/d", "a b", None], "y": [0, 1, 1, 0]}
)


@pytest.mark.parametrize("name", ["parts", "parts/**/*.parquet", "parts/**", "parts/*"])
@pytest.mark.parametrize("by", [["g"], ["y"], ["y", "g"]], ids="".join)
def test_partitioned_parquet(read, tmp_path, by, name):
    TABLE.to_parquet(tmp_path / "parts", partition_cols=by)
    for bookkeeping in "_metadata", ".part.crc":
        (tmp_path / "parts" / bookkeeping).write_text("?")
    data = read(tmp_path / name)
    assert data.layout.names == ("x", "g", "y")
    found = sorted((*row, label) for row, label in zip(data.rows, data.labels, strict=True))
    assert found == [(1.5, "a b", "0"), (2.5, "c/d", "1"), (3.5, "a b", "1"), (4.5, None, "0")]


def test_a_partition_of_unknown_place_is_not_the_label(read, tmp_path):
    for year in 2023, 2024:
        (tmp_path / f"year={year}").mkdir()
        pl.DataFrame({"x": [1.5], "kind": ["a"]}).write_parquet(tmp_path / f"year={year}" / "0")
    assert read(tmp_path).rows == [(2023, 1.5), (2024, 1.5)]


@pytest.mark.parametrize("name", [None, "when", "__null_dask_index__", ["i", "j"]], ids=str)
def test_a_stored_index_is_neither_label_nor_feature(read, name):
    index = [[7, 3, 9, 1]] * (2 if isinstance(name, list) else 1)
    data = read(TABLE.set_index(index).rename_axis(name).to_parquet())
    assert (data.layout.features, data.layout.label) == (("x", "g"), "y")


def test_a_stored_index_can_be_named_as_the_label(read):
    assert read(TABLE.set_index("y").to_parquet(), label="y").labels == list("0110")


INDIA = datetime.timezone(datetime.timedelta(hours=5, minutes=30))


@pytest.mark.parametrize(
    "save", [lambda frame: frame, pd.DataFrame.to_parquet], ids=["", "Parquet"]
)
@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pd.to_timedelta([90, None], unit="s"), 90),
        (np.array([2, 3], "m8[m]"), 120),
        (np.array([86_400, 0], "M8[s]"), "1970-01-02 00:00:00"),
        (pd.date_range("2024-01-01 05:30", periods=2, tz=INDIA), "2024-01-01 00:00:00"),
    ],
    ids=range(4),
)
def test_times(read, save, cells, first):
    (found,) = read(save(pd.DataFrame({"t": cells, "y": [0, 1]}))).rows[0]
    assert (found.partition(".")[0] if isinstance(first, str) else found) == first


def test_values_that_polars_lacks_are_text(read):
    columns = {
        "bin": pd.cut([1, 9], [0, 5, 10]),
        "month": pd.period_range("2024-01", "2024-02", freq="M"),
    }
    frame = pd.DataFrame({**columns, "y": [0, 1]})
    assert read(frame).rows == [("(0, 5]", "2024-01"), ("(5, 10]", "2024-02")]


def test_durations_in_text_are_days():
    cells = pd.Series(pd.to_timedelta([0.25, 2.5, -0.25], unit="D")).astype(str)
    assert parse_days(pl.Series(list(cells)), True).to_list() == [0.25, 2.5, -0.25]


def drawn(draw, replace=(b"", b"")):
    """A workbook whose sheet is written by `draw`, and then edited as XML."""
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet("data")
        for at, row in enumerate([["g", "x", "y"], ["a", 1.234, 0], ["b", 2.5, 1], ["c", 3, 1]]):
            sheet.write_row(at + 1, 1, row)
        draw(sheet, book)
    with zipfile.ZipFile(out) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(*replace))
    return edited.getvalue()


def test_stored_numbers_ignore_the_decimal_mark(read):
    book = drawn(lambda sheet, _: [sheet.write("C4", "2,5"), sheet.write("C5", "1.200")])
    for options in {}, {"decimal": ","}:
        assert [x for _, x in read(book, options).rows] == [1.234, 2.5, 1200]


def test_merged_cells_hold_their_value(read):
    book = drawn(lambda s, _: [s.merge_range("B1:D1", "Title"), s.merge_range("B3:B4", "both")])
    assert read(book).rows == [("both", 1.234), ("both", 2.5), ("c", 3)]


def test_new_kinds_of_error_are_missing_values(read):
    book = drawn(lambda s, _: s.write_formula("C4", "=A1", None, "#REF!"), (b"#REF!", b"#SPILL!"))
    assert [x for _, x in read(book).rows] == [1.234, None, 3]


@pytest.mark.parametrize("value", [b"<v>0</v>", b"<v></v>", b"<v />", b""])
def test_a_formula_needs_its_value(read, value):
    book = drawn(lambda s, _: s.write_formula("C4", "=1+1"), (b"</f><v>0</v>", b"</f>" + value))
    with pytest.raises(InputError, match=r"row 4, column 'x': the formula.*--ignore"):
        read(book)
    assert len(read(book, ignore=["x"]).rows) == 3
    assert read(drawn(lambda s, _: s.write_formula("C4", "=1+1", None, 2))).rows[1] == ("b", 2)


def test_a_far_cell_in_another_sheet_does_no_harm(read):
    def draw(_, book):
        book.add_worksheet("notes").write("A1", "near")
        book.get_worksheet_by_name("notes").write("XFD1000000", "far")

    assert len(read(drawn(draw)).rows) == 3


def test_an_empty_row_in_a_sheet_gets_its_prediction(read):
    like = read("x,z,y\n1,2,a\n3,4,b\n").layout
    book = workbook({"data": [["x", "z"], [], [1, 2], [], [3, 4]]})
    assert read(book, like=like, need_label=False).lines == [2, 3, 4, 5]


def test_one_long_text_repeated_is_refused_before_it_is_unpacked(read):
    words = pa.DictionaryArray.from_arrays([0] * 100 + [1] * 5000, ["short", "long " * 300_000])
    table, out = pa.table({"t": words, "y": [0, 1] * 2550}), io.BytesIO()
    pq.write_table(table, out, compression="zstd", dictionary_pagesize_limit=1 << 22)
    book = workbook({"data": [["t", "y"], *[["long " * 6000, 1]] * 8000]})
    for content in out.getvalue(), book:
        assert len(content) < 100_000
        with pytest.raises(InputError, match=r"repeats .* 200 MB"):
            read(content)


def test_an_arrow_table_from_pandas(read):
    times = pd.date_range("2024-01-01 05:30", periods=3, tz=INDIA)
    data = read(pa.Table.from_pandas(pd.DataFrame({"t": times, "y": [0, 1, 0]}, [7, 3, 9])))
    assert (data.rows[0][0][:19], data.labels) == ("2024-01-01 00:00:00", ["0", "1", "0"])
