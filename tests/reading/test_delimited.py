import bz2
import csv
import gzip
import io
import lzma

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rosenblatt.errors import InputError

pytestmark = pytest.mark.usefixtures("any_size")

CLEAN = "size,mass,colour,kind\n1.5,1200,red,a\n-2.25,35,café,b\n3,7,red,a\n4.5,8,café,b\n"
ROWS = [(1.5, 1200, "red"), (-2.25, 35, "café"), (3, 7, "red"), (4.5, 8, "café")]
HEAD, BODY = CLEAN.split("\n", 1)
SAME = {
    "clean": CLEAN,
    "no final newline": CLEAN[:-1],
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed ends": CLEAN.replace("a\n", "a\r").replace("b\n", "b\r\n"),
    "Ctrl-Z": CLEAN + "\x1a",
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": "  " + CLEAN.replace(",", " \t ").replace("\n", "  \n "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "spaces, decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "spaced thousands": CLEAN.replace("1200", "1\u202f200"),
    "money": CLEAN.replace("1200", '"$1,200.00"').replace("-2.25", "(2.25)"),
    "typography": CLEAN.replace("-", "−").replace("35", "３５").replace("1.5", "150%"),
    "units": CLEAN.replace(",red", " kg,red").replace(",café", " kg,café"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "padded quotes": CLEAN.replace(",red,", ', "red" ,'),
    "blank rows": "\n" + CLEAN.replace("a\n", "a\n\n  \n,,,\n , , , \n") + "\n\n",
    "title": "Weights of things, 2024\n\n" + CLEAN,
    "padded title": "Weights,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# Made by hand\n" + CLEAN.replace("a\n", "a\n# and so on\n"),
    "savetxt header": "# " + CLEAN,
    "savetxt header, spaces": "# " + CLEAN.replace(",", " "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEAD + "\n" + BODY.replace("\n", ",,\n"),
    "units row": HEAD + "\ncm,kg,,\n" + BODY,
    "group names": "Body,Body,Look,Look\n" + CLEAN,
    "header repeated": CLEAN.replace("3,7", f"\ufeff{HEAD}\n3,7"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_one_table_however_it_is_saved(read, content):
    data = read(content)
    assert data.layout.names == ("size", "mass", "colour", "kind")
    assert data.rows == ROWS
    assert data.labels == list("abab")


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16"])
def test_chinese(read, encoding):
    text = "色泽,密度,好瓜\n青绿,0.697,是\n乌黑,0.774,是\n浅白,0.245,否\n青绿,0.243,否\n"
    data = read(text.encode(encoding))
    assert (data.layout.label, data.rows[2], data.labels[2]) == ("好瓜", ("浅白", 0.245), "否")


def test_two_chinese_characters_among_many_numbers(read):
    text = "".join(f"{at}.5,{at * at},{'是否'[at % 2]}\n" for at in range(50))
    assert read(text.encode("gbk")).labels == list("是否" * 25)


def test_skipped_lines_are_reported(read):
    assert "line 1 ('Weights of things 2024')" in read(SAME["title"]).notes
    assert "comments" in read(SAME["comments"]).notes
    assert "line 4" in read(SAME["header repeated"]).notes


def test_lines_count_blank_rows_and_breaks_within_cells(read):
    data = read('x,note,y\n\n1,"two\nlines, ""quoted""",a\n\n2,b,b\r\n3,"\n\n\n",a\n4,d,b\n')
    assert data.lines == [3, 6, 7, 11]
    assert data.rows == [(1, 'two\nlines, "quoted"'), (2, "b"), (3, None), (4, "d")]


def test_missing_numbers_but_real_categories(read):
    data = read("x,region,y\n?,NA,a\nNA,EU,NA\n,,a\n2,?,b\nNaN,007,b\nnull,EU,\n")
    assert data.rows == [
        (None, "NA"),
        (None, "EU"),
        (None, None),
        (2, "?"),
        (None, "007"),
        (None, "EU"),
    ]
    assert data.labels == ["a", "NA", "a", "b", "b", None]


def test_own_words_for_missing(read):
    data = read("x,y\n-999,a\n1,b\nunknown,a\n-999.0,b\n2,b\n", {"missing": ["-999", "Unknown"]})
    assert data.rows == [(None,), (1,), (None,), (None,), (2,)]
    assert read("x,y\nunknown,a\n", like=data.layout).rows == [(None,)]


@pytest.mark.parametrize(
    "texts",
    [
        ['"opens here', "plain", 'closes here"', 'a 5" disk', '"Great" he said'],
        ["plain", "plain too", '"never closed'],
        ["a, b, c", "d, e, f", "g, h, i"],
        ["item 1 2", "item 3 4", "item 5 6"],
    ],
)
def test_tab_separated_text_stays_as_it_is(read, texts):
    data = read("".join(f"pos\t{text}\n" for text in texts) + " \n", label=1)
    assert data.rows == [(text,) for text in texts]


def test_bare_quotes_between_commas(read):
    data = read('n,item,y\n1,5" disk,a\n2,"x, y",b\n3,"Big" one,a\n4,8" disk,b\n')
    assert [row[1] for row in data.rows] == ['5" disk', "x, y", '"Big" one', '8" disk']


@settings(suppress_health_check=list(HealthCheck), max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False), st.text('ab ,;\n"é#', max_size=8)
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_back_what_the_csv_module_writes(read, rows, separator, quoting):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, quoting=quoting)
    writer.writerows([("x", "text", "label"), *((x, text, "k") for x, text in rows)])
    assert read(out.getvalue()).rows == [(x, text.strip() or None) for x, text in rows]


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", None),
        ("0,1,no\n1,1,yes\n1,0,yes\n", None),
        ("1,2,3\n4,5,6\n", None),
        ("1,2,a\n", None),
        ("?,?,a\n1,2,b\n3,4,a\n", None),
        ("a,x,p\nb,y,q\na,y,p\n", None),
        ("spam,win a prize now\nham,see you at noon\nham,call me later\n", None),
        ("u,a\nv,b\nu,a\nv,b\n", None),
        ("x,y\n1,a\n", ("x", "y")),
        ("shape,edible\nflat,no\nbell,yes\nflat,yes\n", ("shape", "edible")),
        ("review,stars\ngood stuff,5\nbad stuff,1\n", ("review", "stars")),
        ("0,1,2\n0.5,1.5,1\n2.5,0.1,0\n", ("0", "1", "2")),
        ("0,1,label\n5,1,a\n2,0,b\n", ("0", "1", "label")),
        ("2019,2020,grew\n5,1,0\n2,3,1\n", ("2019", "2020", "grew")),
        (",x,y\n0,1.5,a\n1,2.5,b\n", ("column 1", "x", "y")),
        ("#,x,y\n1,1.5,a\n2,2.5,b\n", ("#", "x", "y")),
        ("x,x,y\n1,2,a\n3,4,b\n", ("x", "x (column 2)", "y")),
        ("^a$,*,y\n1,u,a\n3,v,b\n", ("^a$ ", "* ", "y")),
        ("x^2,y\n1,a\n4,b\n", ("x^2", "y")),
        ('"x" "z" "y"\n"1" 1.5 2 "a b"\n"2" 2.5 3 "c"\n', ("column 1", "x", "z", "y")),
    ],
)
def test_header_or_none(read, content, header):
    data = read(content)
    assert (data.layout.names if data.layout.header else None) == header
    assert len(data.rows) == content.count("\n") - bool(header)


def test_options_override_what_is_inferred(read):
    assert read("1,2,3\n4,5,6\n", {"header": True}).layout.names == ("1", "2", "3")
    assert read("7,3,grew\n4,5,no\n", label="grew").labels == ["no"]
    assert read("a,b\nc,d\n", {"header": False}).labels == ["b", "d"]
    assert read("9,9\n8,8\n1,a\n", {"skip_rows": 2}).lines == [3]
    assert read("1:2,5:a\n", {"separator": ":"}).rows == [(1, 2.5)]
    assert read("1,234\ta\n", {"decimal": "."}).rows == [(1234,)]
    assert read("1,234\ta\n", {"decimal": ","}).rows == [(1.234,)]
    assert read('1,"a"\n', {"quotes": False}).labels[0] == '"a"'
    assert read("1,да\n".encode("koi8-r"), {"encoding": "koi8-r"}).labels == ["да"]
    assert read("x,z,y\n007,1,a\n", as_text=["x"], ignore=[2]).rows == [("007",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("\n \n", "no rows"),
        ("x,y\n", "no rows below its header"),
        ("1\n2\n3\n", "only one column"),
        ("1,2,a\n3,b\n4,5,a\n6,7,8,b\n9,9,a\n", "line 2 has 2 cells"),
        ("1,a\n2,3,a\n4,5,b\n", "line 1 has 2 cells"),
        ("a,1\nb,2,3\na,4,5\n", "line 1 has 2 cells"),
        ("x,z,y\n1,a\n2,b\n3,a\n", "line 2 has 2 cells, but the header has 3"),
        ("x,y\n3,2,a\n4,3,b\n1,4,a\n", "line 2 has 3 cells, but the header has 2"),
        ("x,z,y\n1,2,a\n1,2,a\n3,4,b,c\n", "line 4 has 4 cells"),
        ("x,y\n1,a\n2,b\n3o,a\n4,b\n", "line 4, column 'x': '3o' isn't a number"),
        ("5.x,1,a\n1,2,a\n2,3,b\n3,4,a\n", "line 1, column 'column 1': '5.x'"),
        ("x,y\n1,a\n-inf,b\n", "line 3, column 'x'"),
        ("x,y\n1,a\n1e999,b\n", "line 3, column 'x'"),
        ("x\ty\n1,234\ta\n2,345\tb\n", "line 2, column 'x'.*--decimal"),
        ("x;y\n1.200;a\n35;b\n", "'1.200' could have.*--decimal"),
        ("x,y\n1,a\n2,b\n3,a\nTotal,\n", "line 5"),
        ("x,y\n1,a\n2\0,b\n", "line 3.*NUL"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ('[{"x": 1, "y": 2}]', "is JSON"),
        (b"\xd0\xcf\x11\xe0rest", "Excel"),
    ],
)
def test_faults_are_named_and_placed(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
