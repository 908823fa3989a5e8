import math
import random
import struct
from decimal import Decimal, localcontext

import pytest
from sklearn.datasets import load_svmlight_file

from rosenblatt.errors import InputError
from rosenblatt.files.labelled import read_labelled
from rosenblatt.files.reading import limits


@pytest.mark.usefixtures("any_size")
def test_the_whole_syntax(read):
    data = read(
        "# a comment: 1:2\n+1 qid:3 1:0.5 7:-2e1 # 9:9\r\n\n-1\t5:1  2:3 5:.25 \n"
        "3,1 0:1\n2:4\n0\nspam 3:1#x"
    )
    assert data.labels == ["+1", "-1", "1,3", None, "0", "spam"]
    assert data.lines == [2, 4, 5, 6, 7, 8]
    assert data.rows == [
        [(1, 0.5), (7, -20)],
        [(2, 3), (5, 1.25)],
        [(0, 1)],
        [(2, 4)],
        [],
        [(3, 1)],
    ]
    assert data.layout.first_index == 0


def test_indices_never_shift_between_files(read):
    layout = read("1 1:1 3:2\n").layout
    assert layout.first_index == 1
    (batch,) = read("1 0:5 2:1 9:1\n", like=layout).batches
    assert batch.matrix(4).toarray().tolist() == [[5, 0, 1, 0]]
    assert batch.matrix(12).shape == (1, 12)
    assert read("1\n-1\n", like=layout).rows == [[], []]


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 3000000000:1", "line 3, column 3.*limit of 67,108,864"),
        ("1 18446744073709551617:1", "limit"),
        ("1 2:1 oops", "line 3, column 7.*'oops'"),
        ("1 -2:1", "line 3, column 3"),
        ("1 1.5:1", "line 3, column 3"),
        ("1 :1", "line 3, column 3"),
        *((f"1 2:{v}", "line 3, feature 2") for v in ["", "x", "nan", "1e999", "1e", ".", "1:2"]),
        ("1 2:1e308 2:1e308", "line 3, feature 2.*infinity"),
    ],
)
def test_faults_are_named_and_placed(read, line, message):
    with pytest.raises(InputError, match=message):
        read(f"1 1:0.25 2:0.25 3:0.25 4:0.25 5:0.25 6:1\n\n{line}\n")


def hard_numbers(count):
    """Every magnitude and length, and decimals on or beside the midpoint of two doubles."""
    rng = random.Random(0)
    numbers = ["0", "-0", "0e999", "5e-324", "1.7976931348623157e308", "1e23", "9007199254740993"]
    numbers += ["0." + "0" * 30 + "1", "0" * 25 + "1.5", "18446744073709551616", "1.", "+.5E+1"]
    while len(numbers) < count:
        (x,) = struct.unpack("d", rng.randbytes(8))
        x = (
            x
            if rng.random() < 0.5 and math.isfinite(x)
            else rng.gauss(0, 1) * 10 ** rng.randint(-8, 18)
        )
        with localcontext(prec=800):
            middle = (Decimal(x) + Decimal(math.nextafter(x, 0))) / 2
        numbers += [repr(x), f"{x:.{rng.randint(0, 20)}e}", f"{middle:.{rng.randint(15, 19)}e}"]
    return [number for number in numbers if math.isfinite(float(number))]


@pytest.mark.parametrize("line", ["1 1:{}\n", "{},a\n"])
def test_numbers_round_as_python_rounds_them(read, monkeypatch, line):
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", 0)
    numbers = hard_numbers(60_000)
    data = read("".join(map(line.format, numbers)))
    values = [row[0][1] if data.layout.sparse else row[0] for row in data.rows]
    assert [value.hex() for value in values] == [float(number).hex() for number in numbers]


@pytest.mark.parametrize("name", ["heart_scale", "a9a.t", "letor_qid_test.txt", "yeast_test.txt"])
def test_agrees_with_scikit_learn(shared_data, name):
    path = shared_data / "libsvm" / name
    X, y = load_svmlight_file(path, multilabel=True)
    data = read_labelled(path)
    assert (data.X != X).nnz == 0
    assert [tuple(map(float, str(label).split(","))) for label in data.y] == y
