import gzip
import json
import os
import pickle
import re
import subprocess
import sys

import pytest

from rosenblatt.errors import InputError
from rosenblatt.files.reading import Layout, ReadOptions, limits, open_data

TRAIN = "id,code,size,kind\nr1,007,1.5,a\nr2,NA,2.5,b\nr3,X1,3.5,a\n"


@pytest.fixture(params=[0, limits.SMALL_FILE_BYTES], ids=["compiled", "plain"])
def short_blocks(request, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_FILE_BYTES", request.param)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2000)


def column(cells):
    return "x,z,y\n" + "".join(f"{cell},{at},k\n" for at, cell in enumerate(cells))


@pytest.mark.usefixtures("short_blocks")
class TestKindsAreSettledByTheWholeFile:
    @pytest.mark.parametrize(
        "cells",
        [
            ["01", "02"] * 400 + ["A", "B"],
            ["NA"] * 800 + ["EU"] * 5,
            [str(at) for at in range(400)] + [f"T{at}" for at in range(400)],
            ["none at all"] * 400 + ["1", "2"] * 200,
        ],
    )
    def test_text(self, read, cells):
        assert [row[0] for row in read(column(cells)).rows] == cells

    def test_numbers_after_missing_values(self, read):
        assert read(column(["?"] * 800 + ["2.5"])).rows[-1] == (2.5, 800)

    def test_a_late_typing_error(self, read):
        with pytest.raises(InputError, match=r"line 802, column 'x': '8oo'.*--missing"):
            read(column([*range(800), "8oo", 801]))

    def test_numbers_after_a_placeholder(self, read):
        content = column(["unknown"] * 400 + list(range(400)))
        with pytest.raises(InputError, match="line 2, column 'x': 'unknown'"):
            read(content)
        assert read(content, {"missing": ["unknown"]}).rows[-1] == (399, 799)
        assert read(content, as_text=["x"]).rows[-1] == ("399", 799)

    def test_text_in_a_later_file(self, read, file):
        data = read([file(column([1, 1, 2]), "a"), file(column(["B", "C"]), "b")])
        assert [row[0] for row in data.rows] == ["1", "1", "2", "B", "C"]

    def test_a_late_accent(self, read, monkeypatch):
        monkeypatch.setattr(limits, "SAMPLE_BYTES", 500)
        content = column(["tea"] * 800 + ["café crème brûlée"]).encode("cp1252")
        assert read(content).rows[-1][0] == "café crème brûlée"


@pytest.mark.usefixtures("any_size")
class TestReadingLikeTheTrainingFile:
    @pytest.mark.parametrize(
        ("content", "labels"),
        [
            ("id,code,size,kind\nr9,007,4,a\n", ["a"]),
            ("kind;extra;Size ;CODE\na;?;4,0;007\n", ["a"]),
            ("A title\n\nsize,code\n4,007\n", []),
            ("r9,007,4,a\n", ["a"]),
            ("r9,007,4\n", []),
            ("r9,007,4,\n", [None]),
        ],
    )
    def test_columns_are_matched(self, read, content, labels):
        data = read(content, like=read(TRAIN).layout, columns=["code", "size"], need_label=False)
        assert (data.rows, data.labels) == ([("007", 4)], labels)

    def test_without_a_header(self, read):
        layout = read("p,x,1\ne,y,2\np,y,3\n", label=1).layout
        for content in ["q,z,5\n", "z,5\n", "class,shape,size\nq,z,5\n"]:
            assert read(content, like=layout, need_label=False).rows == [("z", 5)]
        assert read("z,5,q\n", like=layout, label=3).labels == ["q"]

    @pytest.mark.parametrize("header", ["", "text\n"])
    def test_lines_of_text_alone(self, read, header):
        layout = read("label\ttext\npos\tgood fun\nneg\tdull stuff\n", label=1).layout
        for texts in (["well, maybe", "no, never"], ["one two", "three four"], ["great"]):
            data = read(header + "\n".join(texts), like=layout, need_label=False)
            assert data.rows == [(text,) for text in texts]

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("id,code,kind\nr1,A,a\n", "lacks the column 'size'"),
            ("id,code,size\nr1,A,1\n", "lacks the column 'kind'"),
            ("r1,2\nr2,3\n", "has 2 columns, but the training data has 4"),
            ("id,code,size,kind\nr1,A,1,a\nr2,A,big,a\n", "line 3, column 'size': 'big'"),
            ("1 1:2\n", "LIBSVM format, but the training data is a table"),
        ],
    )
    def test_mismatches(self, read, content, message):
        layout = read(TRAIN).layout
        with pytest.raises(InputError, match=message):
            read(content, like=layout)

    def test_the_training_decimal_mark_settles_doubt(self, read):
        layout = read("x;y\n1.200,5;a\n").layout
        assert read("x;y\n1.200;a\n", like=layout).rows == [(1200,)]
        assert read("x,y\n1.200,a\n", like=layout).rows == [(1.2,)]

    def test_the_training_encoding_is_tried_first(self, read):
        layout = read("цвет,y\nбелый,1\n".encode("koi8-r"), {"encoding": "koi8-r"}).layout
        assert read("я,1\n".encode("koi8-r"), like=layout).rows == [("я",)]


def test_a_layout_can_be_stored(read):
    layout = read(TRAIN).layout
    stored = json.loads(json.dumps(layout.to_dict()))
    assert Layout.from_dict(stored) == layout == pickle.loads(pickle.dumps(layout))
    for change in [{"names": "abc"}, {"numeric": ["?"]}, {"label": 1}, {"units": []}, {"x": 1}]:
        with pytest.raises(InputError, match="damaged"):
            Layout.from_dict(stored | change)


def test_choosing_the_label(read):
    for label in ["code", "Code", 2, "2"]:
        assert read(TRAIN, label=label).labels == ["007", "NA", "X1"]
    for label in ["colour", 0, 5, "-1"]:
        with pytest.raises(InputError, match="1 to 4, or one of: 'id', 'code'"):
            read(TRAIN, label=label)


def test_several_files_in_several_passes(file, tmp_path):
    file("x,z,y\n1,2,a\n", "1.csv")
    file("", "2.csv")
    file(gzip.compress(b"y;z;x\n\nb;4;3\n"), "3.csv")
    with open_data(tmp_path / "*.csv") as source:
        for _ in range(2):
            first, second = source.batches()
            assert first.frame.rows() + second.frame.rows() == [(1, 2), (3, 4)]
            assert second.place(0) == f"{tmp_path / '3.csv'}, line 3"
            assert 0 < first.progress < second.progress == 1


def test_paths_that_are_not_files(read, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="the folder has no files"):
        read(tmp_path)


def test_standard_input_is_read_twice_and_leaves_nothing(tmp_path):
    script = (
        "import sys; from rosenblatt.files.reading import open_data\n"
        "with open_data('-') as source:\n"
        "    print([b.labels.to_list() for _ in 'ab' for b in source.batches()])\n"
        "    print({'numba', 'scipy', 'chardet', 'fastexcel', 'pandas'} & set(sys.modules))\n"
        "    raise KeyboardInterrupt"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        input=gzip.compress(TRAIN.encode()),
        capture_output=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    assert result.stdout.decode().splitlines() == [str([["a", "b", "a"]] * 2), "set()"]
    assert not list(tmp_path.iterdir())


def test_limits(read):
    with pytest.raises(InputError, match="line 2 is longer than the limit of 16 MB"):
        read(gzip.compress(b"1,a\n" + b"7" * (40 << 20), 1))
    with pytest.raises(InputError, match="more than 100,000 columns"):
        read("1," * 100_000 + "a\n")


@pytest.mark.parametrize(
    "option",
    [
        {"format": "doc"},
        {"separator": "ab"},
        {"encoding": "zlib"},
        {"decimal": ";"},
        {"skip_rows": -1},
    ],
)
def test_bad_options(option):
    with pytest.raises(InputError):
        ReadOptions(**option)


def test_public_files_have_their_stated_shapes(shared_data):
    sources = (shared_data / "SOURCES.md").read_text(encoding="utf-8")
    files = re.findall(r"## ([^\s{]+)\n(?:.*\n){3}- Shape: (\d+)(?: x (\d+))?", sources)
    assert len(files) > 20
    for name, rows, columns in files:
        with open_data(shared_data / name) as source:
            assert sum(map(len, source.scan(list))) == int(rows), name
            assert len(source.layout.names) == int(columns or 0), name


def test_a_row_of_totals_is_refused(read):
    with pytest.raises(InputError, match="line 5 holds totals"):
        read("kind,x\na,1.5\nb,2\na,3\nTotal,6.5\n", label=1)
    assert read("kind,x\na,1.5\nb,2\na,3\nTotal,4\n", label=1).labels[-1] == "Total"


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(("last", "kind"), [("Total,5050", "totals"), ("Average:,50.5", "means")])
def test_a_summary_is_refused_however_many_batches_it_sums(read, file, last, kind):
    rows = "kind,x\n" + "".join(f"{'ab'[k % 2]},{k}\n" for k in range(1, 101))
    for others in [], [file(rows, "second")]:
        with pytest.raises(InputError, match=f"first, line 102 holds {kind}"):
            read([file(f"{rows}{last}\n\n", "first"), *others], label=1)


@pytest.mark.usefixtures("any_size")
def test_a_class_may_be_called_average(read):
    rows = "x,y\n2,average\n" + "1,poor\n3,good\n" * 20 + "2,average\n"
    assert read(rows).labels[-1] == "average"


@pytest.mark.usefixtures("any_size")
def test_a_short_and_wide_table(read):
    cells = [[row * 1000.5 + column for column in range(300)] for row in range(3)]
    lines = [",".join(map(str, row)) + ",a\n\n" for row in cells]
    lines[2], cells[2][0] = lines[2].replace("2001.0", "?"), None
    assert read("".join(lines)).rows == list(map(tuple, cells))
