"""The same rows in each format, and the formats that are refused by name."""

import bz2
import io
import json
import lzma
import zipfile

import numpy as np
import pytest
from scipy import sparse
from scipy.io import arff, savemat

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits

pytestmark = pytest.mark.usefixtures("any_size")

CSV = b"x,z,y\n1.5,2,0\n-3,4,1\n"
X, Y = np.array([[1.5, 2], [-3, 4]]), np.array([0, 1])


def saved(save, *arrays, **named):
    save(out := io.BytesIO(), *arrays, **named)
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def streams(module, padding=b""):
    return b"".join(module.compress(part) + padding for part in (CSV[:9], b"", CSV[9:]))


SAME = {
    "zip": zipped({"d/": "", "d/a.csv": CSV, "README.txt": "Hi", "__MACOSX/d/._a.csv": "?"}),
    "zip of npz": zipped({"a.npz": saved(np.savez, X=X, y=Y)}),
    "xz streams": streams(lzma),
    "xz, padded": streams(lzma, b"\0" * 8),
    "bzip2 streams": streams(bz2),
    "bzip2, padded": streams(bz2, b"\0" * 70_000),
    "npy": saved(np.save, np.c_[X, Y]),
    "npy, by columns": saved(np.save, np.asfortranarray(np.c_[X, Y], ">f4")),
    "npy of records": saved(np.save, np.rec.fromarrays([*X.T, Y], names="x,z,y")),
    "npy of text": saved(np.save, np.array([["1.5", "2", "0"], ["-3", "4", "1"]])),
    "npz": saved(np.savez, y=Y, X=X, about=np.array("points"), names=np.array(list("abc"))),
    "npz, unnamed": saved(np.savez_compressed, X.reshape(2, 1, 2), Y[:, None]),
    "JSON Lines": '{"x": 1.5, "z": 2, "y": 0}\n{"y": 1, "x": -3, "z": 4.0}',
    "JSON Lines, spaced": '\n{"x" : 1.5, "z": "2", "y": 0}\r\n\r\n {"y": 1, "x": -3e0, "z": 4}\n',
    "ARFF": "% About\n@RELATION r\n\n@ATTRIBUTE x REAL\n@attribute\t'z z' integer\n"
    "@attribute y { 0, 1 }\n@DATA\n% first\n1.5, 2,'0' % why\n\n-3,4,1\n",
    "ARFF, sparse": "@relation r\n@attribute x numeric\n@attribute z numeric\n"
    "@attribute y {0,1}\n@data\n{0 1.5, 1 2}\n{0 -3,1 4,2 1}\n",
    "full-width commas": "x，z，y\n1.5， 2，0\n-3,4，1\n",
    "doubled tabs": "x\tz\t\ty\n1.5\t\t2\t0\n-3\t4\t1\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_rows(read, content):
    data = read(content)
    assert (data.rows, data.labels) == ([(1.5, 2), (-3, 4)], ["0", "1"])


def test_full_width_commas_in_a_text_are_text(read):
    assert read("1,很好，谢谢\n0,不好，再见\n", label=1).rows == [("很好，谢谢",), ("不好，再见",)]


def test_arff_agrees_with_scipy(read):
    text = (
        "@relation r\n@attribute size numeric\n@attribute code {1,2}\n"
        "@attribute kind {'a, b',c}\n@data\n1.5,2,'a, b'\n?,1,c\n"
    )
    expected, _ = arff.loadarff(io.StringIO(text))
    data = read(text)
    assert data.rows == [(expected["size"][0], "2"), (None, "1")]
    assert data.labels == [kind.decode() for kind in expected["kind"]]
    assert data.lines == [6, 7]


def test_arff_strings(read):
    text = "@relation r\n@attribute t string\n@attribute y {a,b}\n@data\n"
    text += "'it\\'s \"5%\", ok?',a\n?,b\n'?',b\n"
    assert read(text).rows == [('it\'s "5%", ok?',), (None,), ("?",)]


@pytest.mark.parametrize("blank", ["", "\n"], ids=["by Polars", "by Python"])
def test_json_values(read, blank):
    records = [
        {"t": 'a "b":\n é', "n": None, "ok": True, "tags": ["u", "v"], "y": "p"},
        {"t": "c", "n": 0.1, "ok": False, "y": "q"},
    ]
    data = read(blank + "".join(json.dumps(record) + "\n" for record in records))
    assert data.rows == [('a "b":\n é', None, "true", '["u", "v"]'), ("c", 0.1, "false", None)]
    assert read('{"x": NaN, "y": 0}\n{"x": 2, "y": 1}\n').rows == [(None,), (2,)]


def test_a_late_json_key_is_pointed_out(read, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 100)
    data = read('{"x": 1, "y": 0}\n' * 60 + '{"x": 1, "w": 2, "y": 0}\n')
    assert "'w', on line 61" in data.notes


@pytest.mark.parametrize(
    "line",
    [
        "__label__{1} {0}",
        "__label__{1} , {0}",
        "__label__{1}\t{0}",
        "{0} __label__{1}",
        "{1} {0}",
        "{0} {1}",
    ],
)
def test_labelled_lines(read, line):
    pairs = [("fine, warm bread", "1"), ("cold soup today", "0"), ("a very good meal indeed", "1")]
    pairs += [("so very very dull", "0"), ("the best that we ever had", "1")]
    content = "\n\n".join(line.format(*pair) for pair in pairs)
    data = read(content)
    assert list(zip((text for (text,) in data.rows), data.labels, strict=True)) == pairs
    assert data.lines == [1, 3, 5, 7, 9]
    assert read(content, like=data.layout).labels == data.labels
    assert read(content, like=data.layout, need_label=False).rows[::2] == data.rows


def test_lines_can_be_asked_for(read):
    assert read("pos a b\nneg c d\n", {"format": "lines"}).rows == [("a b",), ("c d",)]


def damaged(content, at):
    return content[:at] + b"?" + content[at + 1 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lzma.compress(CSV) + damaged(lzma.compress(CSV), 7), "damaged"),
        (bz2.compress(CSV) + damaged(bz2.compress(CSV), 5), "damaged"),
        (bz2.compress(CSV) + bz2.compress(CSV)[:-4], "cut short"),
        (zipped({"train.csv": CSV, "test.csv": CSV}), "'train.csv', 'test.csv'.*Unpack"),
        (saved(np.save, np.array([[1, "a"]], object)), "Python objects"),
        (saved(np.save, X)[:-8], "can't be read as a NumPy file"),
        (saved(np.savez, x_train=X, x_test=X, y=Y), "'x_train', 'x_test', 'y'. Save one table"),
        (saved(sparse.save_npz, sparse.csr_array(X)), "SciPy sparse"),
        (saved(savemat, {"X": X}), "MATLAB"),
        ("1 |f a:2.48 b:-0.39\n-1 |f a:0.41\n", "Vowpal Wabbit's format"),
        ("1 2.0 'first| 1:0.5 7:1\n-1 | 2:3\n", "Vowpal Wabbit's format"),
        ("1 |words good fun\n-1 |words dull\n", "Vowpal Wabbit's format"),
        ("1 0:3:1 1:7:0.5\n0 0:2:1 1:9:1\n", "libffm"),
        ("1 a:2.48 b:-0.39\n0 b:1\n", "name:value"),
        ('{\n  "x": [1, 2]\n}', "not JSON Lines"),
        ('{"x":{"0":1,"1":2},"y":{"0":0,"1":1}}', "not JSON Lines"),
        ('{"x": 1, "y": 0}\n\n{"x": 2, "y"}\n', "line 3 isn't a JSON object"),
        ('// Mine\n{"x": 1, "y": 0}\n', "line 1 isn't a JSON object"),
        ("@relation r\n@attribute x real\n", "no @data"),
        ("@relation r\n@attribute x real\n@attribute y real\n@data\n1,2\n3\n", "line 6 has 1 cell"),
        ("@relation r\n@attribute x real\n@attribute y real\n@data\n{5 1}\n", "line 5"),
        ("__label__a __label__b text\n__label__a more\n", "line 1 has several labels"),
    ],
    ids=range(22),
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_bars_between_cells_are_not_vowpal_wabbit(read):
    assert read("1 | meet at 12:30\n0 | call at 9:15\n", label=1).rows[0] == ("meet at 12:30",)


def test_a_quote_that_stays_open_is_refused_early(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL_LINES", 20)
    content = 'x,t,y\n1,a,0\n2,"b,1\n' + "3,c,0\n" * 50 + '4,d",1\n'
    with pytest.raises(InputError, match=r"line 3: a double quote.*--no-quotes"):
        read(content)
    assert len(read(content, {"quotes": False}).rows) == 53
