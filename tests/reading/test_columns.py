"""Columns that aren't what they seem: indexes, headers, labels, long ids and lists."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rosenblatt.errors import InputError
from rosenblatt.files.reading import Layout
from rosenblatt.files.roles import doubt_about, guess_role, table_roles

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(40, 3)).round(2), np.arange(40) % 2
POINTS = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})
ROWS = [tuple(row) for row in X[:, :2].tolist()]


@pytest.mark.parametrize(
    ("name", "numbers", "is_first", "role"),
    [
        ("column 1", range(1, 12), True, "identifier"),
        ("Day", range(14), True, "identifier"),
        ("样本", range(1, 5), True, "identifier"),
        ("S.No", range(1, 5), False, "identifier"),
        ("Sl. No.", range(1, 5), True, "identifier"),
        ("n", range(1, 30), False, "identifier"),
        ("n", range(1001, 1031), True, "identifier"),
        ("column 1", RNG.permutation(400)[:300], True, "identifier"),
        ("column 1", RNG.permutation(100_000)[:3000], True, "identifier"),
        ("hours", range(1, 11), True, "number"),
        ("age", RNG.integers(18, 90, 300), True, "number"),
        ("age", RNG.permutation(70)[:25] + 18, True, "number"),
        ("price", RNG.permutation(900_000)[:300] + 50_000, True, "number"),
        ("time", np.arange(5000) * 60 + 1_700_000_000, True, "number"),
        ("sample", [3, 9, 4, 20], True, "number"),
    ],
    ids=range(15),
)
def test_what_counts_the_rows(name, numbers, is_first, role):
    assert guess_role(pl.Series(name, list(numbers)).cast(float), is_first=is_first) == role


def test_a_handful_of_rows_leaves_doubt():
    assert "--ignore 'x'" in doubt_about(pl.Series("x", [1.0, 2, 3, 4]), is_first=True)
    assert doubt_about(pl.Series("x", [3.0, 4, 1]), is_first=True) is None


@pytest.mark.parametrize(
    "text",
    [
        POINTS.set_index(RNG.permutation(900)[:40]).to_csv(),
        POINTS.set_index(np.arange(40) % 20).to_csv(sep="\t"),
        POINTS.set_index([np.arange(40) // 20, np.arange(40) % 20]).to_csv(),
        POINTS.rename_axis("Unnamed: 0").reset_index().to_csv(),
        POINTS.set_index(np.arange(1, 41)).to_csv(index_label=False),
        POINTS.set_index(np.arange(1, 41)).to_csv(index_label=False, sep=";"),
        POINTS.set_index(np.arange(99, 59, -1).astype(str)).to_csv(index_label=False, quoting=2),
    ],
    ids=range(7),
)
def test_an_unnamed_index_is_left_out(read, text):
    data = read(text)
    assert (data.layout.features, data.rows) == (("a", "b"), ROWS)
    assert "only names the rows" in data.notes
    assert len(read(text, as_number=[1]).layout.features) == 3
    assert read(text, like=data.layout, need_label=False).rows == ROWS


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.c_[X[:, :2], Y]),
        pd.concat([pd.DataFrame(X[:, :2]), pd.Series(Y)], axis=1, ignore_index=True),
        pd.concat([pd.DataFrame(X[:, :2]), pd.Series(Y)], axis=1),
        pd.DataFrame({0: X[:, 0], 1: Y}),
        pd.DataFrame({0: X[:, 0], 1: X[:, 1], 2: np.arange(40) % 3}),
        pd.DataFrame({0: np.arange(40) * 7 % 9, 1: np.arange(40) % 5, 2: Y}),
        pd.DataFrame({0: [f"some text {k}" for k in range(40)], 1: Y}),
        pd.DataFrame({0: np.arange(40) % 7, 1: np.where(Y, "yes", "no")}),
    ],
    ids=range(8),
)
def test_pandas_numeric_header(read, frame, index):
    data = read(frame.to_csv(index=index))
    assert (data.layout.header, len(data.rows)) == (True, 40)
    for text in frame.to_csv(index=index), frame.iloc[:, :-1].to_csv(index=False):
        assert read(text, like=data.layout, need_label=False).rows == data.rows


def test_any_numbers_above_an_index_are_a_header(read):
    text = pd.DataFrame(np.c_[X[:, :2], Y], columns=[7, 3, 1]).to_csv().replace("\n", ",\n")
    assert read(text).rows == ROWS


def test_a_first_row_that_may_be_either_is_pointed_out(read):
    data = read("0,1,2\n" + "".join(f"{k % 4},{k % 5},{k % 3}\n" for k in range(30)))
    assert len(data.rows) == 31
    assert "--header" in data.notes


def test_orange_names_its_label_and_what_to_leave_out(read):
    data = read("kind\tname\tx\nd\ts\tc\nclass\tmeta\t\nyes\tAl\t1.5\nno\tBo\t2\n")
    assert (data.rows, data.labels) == ([(1.5,), (2,)], ["yes", "no"])


@pytest.mark.parametrize("name", ["label", "Class", "TARGET", "类别"])
def test_a_column_called_label_raises_the_question(read, name):
    text = f"{name},x,smoker\na,1,0\nb,2,1\n"
    with pytest.raises(InputError, match=f"--label '{name}' or --label 'smoker'"):
        read(text)
    assert read(text, label="smoker").labels == read(text, ignore=[name]).labels == ["0", "1"]
    assert read(text.replace("smoker", "labels")).labels == ["0", "1"]


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("kind", [int, bool, float])
@pytest.mark.parametrize("classes", [2, 3])
def test_one_hot_labels(read, kind, classes):
    dummies = pd.get_dummies(np.arange(40) % classes, prefix="is", dtype=kind)
    text = pd.concat([POINTS[["a", "b"]], dummies], axis=1).to_csv(index=False)
    for label in None, "is_0":
        with pytest.raises(InputError, match=r"'is_0', 'is_1'.* are one label"):
            read(text, label=label)
    assert read(text, ignore=list(dummies)[:-1]).rows == ROWS


def test_binary_neighbours_are_no_one_hot_label(read):
    assert len(read("a,b,y\n0,0,1\n0,1,0\n1,0,0\n1,1,0\n").rows) == 4
    colours = pd.get_dummies(np.arange(40) % 3, prefix="is", dtype=int)
    assert len(read(pd.concat([POINTS[["a"]], colours, POINTS["y"]], axis=1)).rows) == 40


@pytest.mark.parametrize("name", ["user_id", "who"])
def test_long_ids_keep_their_digits(read, name):
    ids = [1234567890123456780 + k % 4 for k in range(12)]
    frame = pd.DataFrame({name: ids, "y": Y[:12]})
    gapped = frame.astype({name: "Int64"}).reindex(range(13))
    lines = frame.to_json(orient="records", lines=True)
    for data in frame, gapped, frame.to_csv(index=False), frame.to_parquet(), lines:
        assert read(data).rows[:12] == [(str(number),) for number in ids]


def test_nanoseconds_are_still_numbers(read):
    stamps = 1_700_000_000_000_000_000 + np.arange(12) * 10**9
    assert read(pd.DataFrame({"at": stamps, "y": Y[:12]})).layout.numeric == ("at",)


def with_cells(write):
    return pd.DataFrame({"e": [write(row) for row in X], "y": Y})


VECTORS = {
    "lists": lambda: with_cells(np.ndarray.tolist),
    "arrays": lambda: with_cells(np.array),
    "a matrix": lambda: {"e": X, "y": Y},
    "Parquet": lambda: with_cells(np.array).to_parquet(),
    "JSON Lines": lambda: with_cells(list).to_json(orient="records", lines=True),
    "CSV of lists": lambda: with_cells(np.ndarray.tolist).to_csv(index=False),
    "CSV of NumPy's numbers": lambda: with_cells(lambda row: str(list(row))).to_csv(index=False),
    "CSV of arrays": lambda: with_cells(np.array).to_csv(index=False, sep=";"),
    "CSV of reprs": lambda: with_cells(repr).to_csv(index=False),
    "tuples": lambda: with_cells(lambda row: tuple(row.tolist())).to_csv(index=False, sep="\t"),
    "unquoted": lambda: "e,y\n" + "".join(f"{r.tolist()},{y}\n" for r, y in zip(X, Y, strict=True)),
    "spaces": lambda: "e y\n" + "".join(f"({a}, {b}, {c}) 1\n" for a, b, c in X),
}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("make", VECTORS.values(), ids=VECTORS)
def test_a_column_of_vectors(read, make):
    data = read(make())
    assert data.layout.numeric == data.layout.features == ("e[0]", "e[1]", "e[2]")
    assert data.rows == list(map(tuple, X.tolist()))
    like = Layout.from_dict(data.layout.to_dict())
    new = read({"e": [[1.0, None, 3.0], None]}, like=like, need_label=False)
    assert new.rows == [(1, None, 3), (None, None, None)]
    assert read(X, like=like, need_label=False).rows == data.rows


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        (["(1,5)", "(3,5)"], [(1, 5), (3, 5)]),
        (["(1,5)", "3,5"], [(-1.5,), (3.5,)]),
        (["(12)", "(3)"], [(-12,), (-3,)]),
        (["(1,200.50)", "(3,000.00)"], [(-1200.5,), (-3000,)]),
        (["(0.5, 1.0]", "(1.0, 1.5]"], [("(0.5, 1.0]",), ("(1.0, 1.5]",)]),
        (["[1, 2]", "[7]"], [("[1, 2]",), ("[7]",)]),
        (["a:2.48", "a:-1", "a:.5"], [(2.48,), (-1,), (0.5,)]),
        (["type:1", "type:2", "type:3"], [("type:1",), ("type:2",), ("type:3",)]),
    ],
)
def test_brackets_and_keys(read, cells, rows):
    assert read("x\ty\n" + "".join(f"{cell}\tk\n" for cell in cells)).rows == rows


def test_the_user_can_say_what_brackets_mean(read):
    text = "x\ty\n(1,5)\ta\n(3,5)\tb\n"
    assert read(text, {"decimal": ","}).rows == [(-1.5,), (-3.5,)]
    assert read(text, as_text=[1]).rows == [("(1,5)",), ("(3,5)",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('e,y\n"[1.5, 2]",a\n"[3.5]",b\n', r"line 3, column 'e': '\[3.5\]' isn't a list of 2"),
        ("e,y\n[1.5 ... 2],a\n[3.5 ... 1],b\n", "line 2.*shortened"),
        ({"e": [[1.5, 2.0], [np.inf, 1.0]], "y": [0, 1]}, "row 2, column 'e'.*finite"),
        ("((3,3),1)\n((4,3),1)\n((1,1),-1)\n", "brackets"),
    ],
    ids=range(4),
)
def test_bad_lists(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_layout_from_before_vectors_reads_them_as_text(read):
    text = 'e,y\n"[1.5, 2]",a\n"[3.5, 1]",b\n'
    stored = read(text, as_text=["e"]).layout.to_dict()
    del stored["vectors"]
    assert read(text, like=Layout.from_dict(stored)).rows == [("[1.5, 2]",), ("[3.5, 1]",)]


def test_roles_are_the_same_one_by_one_and_all_together():
    pools = [["aa", "ab", None], ["0/0", "0/1"], ["1/2/2024", "13/2/2024", "never"], ["12:30"]]
    pools += [
        ["dark red", "light blue"],
        ["a b c d e f", "g h i j k"],
        [None],
        ["很好很好很好很好很好"],
    ]
    pools += [[f"{word} {k}".strip() for k in range(n)] for word in ("", "a b") for n in (30, 900)]
    for rows in 12, 600:
        columns = {
            f"c{at}": RNG.choice(np.array(p, object), rows).tolist() for at, p in enumerate(pools)
        }
        sample = pl.DataFrame(columns).cast(pl.String)
        alone = {cells.name: guess_role(cells, is_first=False) for cells in sample}
        assert table_roles(sample, {}) == alone
