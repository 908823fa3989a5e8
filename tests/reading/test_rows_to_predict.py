"""A file to predict on gives one row for each of its rows, with the right cells in it."""

import pytest

from rosenblatt.errors import InputError

pytestmark = pytest.mark.usefixtures("any_size")

TEXTS = ["Sorry", "12345", '"warm bread', "# 1, really", 'she said ok"', None, "text", "fine"]


@pytest.fixture
def rows(read):
    def rows(content, training, options=None, **choices):
        like = read(training, label=choices.pop("label", None)).layout
        return read(content, options, like=like, need_label=False, **choices).rows

    return rows


@pytest.mark.parametrize(
    "training",
    [
        "good fun here,pos\ndull stuff there,neg\nnice one mate,pos\nnot at all,neg\n",
        "text\tlabel\ngood fun\tpos\ndull stuff\tneg\n",
        "__label__pos good fun\n__label__neg dull stuff\n",
        "1 good fun here\n0 dull stuff there now\n1 very good fun all round\n0 so very dull\n",
    ],
    ids=range(4),
)
@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        [None, "label"],
        ["well, maybe", "no, never"],
        ["it was good", "it was bad"] * 8,
        ["7"],
    ],
    ids=range(5),
)
def test_each_line_is_a_text(rows, training, texts):
    assert rows("".join(f"{text or ''}\n" for text in texts), training) == [(t,) for t in texts]


def test_texts_under_their_header_are_csv(rows):
    training = "id,text,label\nr1,good fun,pos\nr2,dull stuff,neg\n"
    expected = [("two\nlines",), (None,), (None,), ("a, b",)]
    assert rows('Text\n"two\nlines"\n""\n\n"a, b"\n', training, columns=["text"]) == expected
    assert rows('"two\nlines"\nb\n', training, {"quotes": True}, columns=["text"])[0] == expected[0]


@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_rows_of_missing_cells_are_kept(rows, header):
    found = rows(header + ",\n1,u\n\n,\n?,\n,v\n,\n", "a,b,y\n1,u,p\n2,v,q\n")
    empty = None, None
    assert found == [empty, (1, "u"), empty, empty, (None, "v"), empty]


def test_a_blank_line_in_one_column_is_a_missing_number(rows):
    assert rows("x\n1\n\n3\n", "x,y\n1,a\n2,b\n") == [(1,), (None,), (3,)]


@pytest.mark.parametrize(
    "content",
    [
        "id,a,b\n1,5,6\n2,7,8\n",
        "a,b,PassengerId\n5,6,892\n7,8,893\n",
        ",a,b\n17,5,6\n3,7,8\n",
        "id,a,b,y\nr1,5,6,0\nr2,7,8,1\n",
        "a,b,y\n5,6,0\n7,8,1\n",
        "0,1\n" + "5.0,6.0\n7.0,8.0\n" * 6,
    ],
    ids=range(6),
)
def test_an_id_never_shifts_the_columns(rows, content):
    assert rows(content, "1.5,2,0\n3,4,1\n")[:2] == [(5, 6), (7, 8)]


def test_a_counter_without_a_header_is_dropped_only_if_it_shifts_the_rest(rows):
    shifted = "".join(f"{k},5,6.5\n" for k in range(20))
    assert rows(shifted, "1.5,2,0\n3,4,1\n")[0] == (5, 6.5)
    assert rows(shifted.replace("6.5", "1"), "1.5,2,0\n3,4,1\n")[0] == (0, 5)
    with pytest.raises(InputError, match="has 5 columns"):
        rows("a,b,c,d,e\n7,2,3,4,5\n", "1.5,2,0\n3,4,1\n")
