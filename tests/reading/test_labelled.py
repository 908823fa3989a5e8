from fractions import Fraction

import pytest

from rosenblatt.errors import InputError
from rosenblatt.files.labelled import read_labelled
from rosenblatt.files.read_options import ColumnChoices


def test_numbers_and_one_hot_categories(file):
    data = read_labelled(file("size;colour;kind\n0,1;red;+1\n\n2;blue;-1.0\n"))
    assert data.X.tolist() == [[0.1, 0, 1], [2, 1, 0]]
    assert data.feature_names == ["size", "colour=blue", "colour=red"]
    assert (data.y.tolist(), data.y.dtype.kind, data.label_name) == ([1, -1], "i", "kind")
    assert data.place(1).endswith("line 4")
    assert data.exact() is data.X
    assert data.exact_rows([0]).tolist() == [[Fraction(1, 10), 0, 1]]


def test_several_labels(file):
    data = read_labelled(file("0 1 0 1\n1 1 1 0\n"), label=[4, 3])
    assert (data.X.tolist(), data.y.tolist()) == ([[0, 1], [1, 1]], [[1, 0], [0, 1]])
    assert (data.feature_names, data.label_names) == (["x1", "x2"], ["y1", "y2"])


@pytest.mark.parametrize("labels", [["+", "-"], ["1", "-"], ["NA", "EU"], ["0.5", "x"]])
def test_labels_that_are_words(file, labels):
    path = file("x,y\n" + "".join(f"1,{label}\n" for label in labels))
    assert read_labelled(path).y.tolist() == labels


@pytest.mark.parametrize("form", ["7,{},1\n7,0.1,0\n", "1 1:7 2:{}\n0 2:0.1 1:7\n"])
@pytest.mark.parametrize(
    ("typed", "rounded"),
    [
        ("9007199254740993", True),
        ("0.10000000000000000001", True),
        ("1e-400", True),
        ("0.30000000000000004", False),
        ("2.500000000000000000e+00", False),
    ],
)
def test_a_number_means_the_decimal_typed(file, form, typed, rounded):
    data = read_labelled(file(form.format(typed)))
    expected = [[7, Fraction(typed)], [7, Fraction(1, 10)]]
    assert data.rounded == rounded
    assert data.exact_rows([0, 1]).tolist() == expected
    assert data.exact().tolist() == expected if rounded else data.exact() is data.X


def test_repeated_indices_add_exactly(file):
    data = read_labelled(file("1 1:0.1 1:0.2 2:1e20 2:1 2:-1e20\n0 1:1e20 1:1\n"))
    assert data.X.toarray().tolist() == [[0.3, 1], [1e20, 0]]
    assert data.exact().tolist() == [[Fraction(3, 10), 1], [10**20 + 1, 0]]
    assert data.exact_rows([1, 0], [1]).tolist() == [[0], [1]]


def test_free_text_becomes_word_counts(file):
    data = read_labelled(
        file('n,text,y\n2,"No, no, no, not so good",a\n3,很好 so GOOD a no no,b\n')
    )
    words = [",", "a", "good", "no", "not", "so", "so good", "好", "很"]
    assert data.feature_names == ["n", *(f"text: {word}" for word in words)]
    assert data.X.toarray().tolist() == [
        [2, 3, 0, 1, 3, 1, 1, 1, 0, 0],
        [3, 0, 1, 1, 2, 0, 1, 1, 1, 1],
    ]
    assert "free text" in data.notes[0]


def test_very_many_categories_stay_sparse(file):
    data = read_labelled(file("".join(f"id{at:04},{at % 2}\n" for at in range(8000))))
    assert data.X.indices.tolist() == list(range(8000))
    assert "differs in every row" in data.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,z,y\n1,2,a\n3,?,b\n", "line 3, column 'z': the value is missing"),
        ("x,y\n1,a\n3,\n", "line 3, column 'y': the label is missing"),
        ("x,y\n1,a\n1e-999999999,b\n", "line 3.*1,000 digits"),
    ],
    ids=range(3),
)
def test_faults_are_named_and_placed(file, content, message):
    with pytest.raises(InputError, match=message):
        read_labelled(file(content))


def test_fractions_are_exact_numbers(file):
    data = read_labelled(file("a,b,y\n1/2,0.5,1\n-1/3,2,-1\n2,2/3,1\n"))
    assert data.X.tolist() == [[0.5, 0.5], [-1 / 3, 2], [2, 2 / 3]]
    assert data.exact()[1:].tolist() == [[Fraction(-1, 3), 2], [2, Fraction(2, 3)]]


@pytest.mark.parametrize(
    ("name", "cell"), [("id", "{}"), ("PassengerId", "1{}"), ("", "{}"), ("name", "n{}")]
)
def test_a_column_that_names_the_rows_is_left_out(file, name, cell):
    path = file(f"{name},x,y\n" + "".join(f"{cell.format(k)},{k * k},{k // 3}\n" for k in range(6)))
    data = read_labelled(path)
    assert data.feature_names == ["x"]
    assert "left out" in data.notes[0]
    assert read_labelled(path, columns=ColumnChoices(categorical=["1"])).X.shape == (6, 7)


def test_dates_are_days(file):
    text = "day,y\n02/01/1970,a\n04/01/1970,b\n"
    with pytest.raises(InputError, match="--day-first"):
        read_labelled(file(text))
    assert read_labelled(file(text), columns=ColumnChoices(day_first=True)).X.tolist() == [[1], [3]]


def test_spellings_are_joined_as_in_training(file):
    path = file("colour,y\nRed,Yes\nred,no\nblue,yes.\n")
    with pytest.warns(UserWarning, match="differ only in spelling"):
        data = read_labelled(path)
    assert data.y.tolist() == ["Yes", "no", "Yes"]
    assert data.X.tolist() == [[1, 0], [1, 0], [0, 1]]
    assert len(set(read_labelled(path, columns=ColumnChoices(exact_labels=True)).y)) == 3


def test_a_question_mark_is_no_class(file):
    with pytest.raises(InputError, match="line 3, column 'y': the label is missing"):
        read_labelled(file("x,y\n1,a\n2,?\n3,b\n"))


def test_ignoring_every_feature(file):
    with pytest.raises(InputError, match="no features"):
        read_labelled(file("x,y\n1,a\n2,Total\n"), columns=ColumnChoices(ignore=["x"]))


def test_an_empty_cell_is_a_category_as_in_training(file):
    data = read_labelled(file("x,z,y\n1,u,a\n3,,b\n"))
    assert data.feature_names == ["x", "z=(empty)", "z=u"]
    assert data.X.tolist() == [[1, 0, 1], [3, 1, 0]]


def test_a_folder_is_one_table(file, tmp_path):
    file("x,y\n1.5,a\n", "0.csv"), file("y,x\nb,2\n", "1.csv")
    data = read_labelled(tmp_path)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5], [2]], ["a", "b"])
    assert data.place(1).endswith("row 2")
