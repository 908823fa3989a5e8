import json
import re
from fractions import Fraction

import numpy as np
import pytest
from proofs.by_hand import gaussian
from scipy import sparse
from typer.testing import CliRunner

from rosenblatt import InputError, UndecidedError, max_margin, separability, trace
from rosenblatt.cli.main import app
from rosenblatt.language import set_language
from rosenblatt.plots.proof import plot_verdict
from rosenblatt.plots.style import new_figure


@pytest.fixture
def check(tmp_path):
    """Run the command in this process, on a path or on a file's text."""

    def run(data, *options):
        if isinstance(data, str):
            (tmp_path / "data").write_text(data)
            data = tmp_path / "data"
        arguments = ["check", str(data), *map(str, options)]
        output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        return json.loads(output) if "--json" in options else output

    yield run
    set_language("en")


def test_separable_data_gets_its_theory(command, examples):
    result = command("check", examples / "three_points.csv")
    assert result.returncode == 0
    for text in "Separable", "1.41421, held by lines 2, 4", "at most 117 updates", "times smaller":
        assert text in result.stdout


def test_a_time_limit_ends_in_a_message_and_no_verdict(command, examples):
    result = command("check", examples / "xor.csv", "--time-limit", 0, "--json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "undecided" in result.stderr


def test_a_witness_is_named_by_its_lines(check):
    output = check("a,b,y\n0,0,no\n\n0,1,yes\n1,0,yes\n1,1,no\n9,9,no\n")
    assert "Not separable: lines 2, 4, 5 and" in output
    assert "(0.5, 0.5)" in output


def test_identical_rows_are_said_to_be_the_cause(check):
    output = check("size,colour,y\n1,red,a\n2,blue,a\n5,red,b\n2.0,blue,b\n")
    assert "lines 3 and 5 are identical but have different labels" in output


def test_the_json_separator_is_exact(check, examples):
    record = check(examples / "three_points.csv", "--json")
    w, b = list(map(Fraction, record["w"])), Fraction(record["b"])
    assert [np.dot(w, x) + b > 0 for x in ([3, 3], [4, 3], [1, 1])] == [True, True, False]
    assert record["separable"] is True
    assert record["mistake_bound"]["bound"] == 117
    assert record["max_margin"]["support"] == [0, 2]


def test_the_json_witness_is_exact(check):
    record = check("x,y\n0,a\n0.1,b\n0.3,a\n", "--json")
    assert (record["separable"], record["rows"], record["lines"]) == (False, [0, 1, 2], [2, 3, 4])
    assert record["weights"] == ["2/3", "1", "1/3"]


@pytest.mark.parametrize(
    "layout", ["x,y\n{},0\n{},1\n", "0 3:{}\n1 3:{}\n", "0 9999999:{}\n1 9999999:{}\n"]
)
def test_numbers_count_as_typed_beyond_a_doubles_digits(check, layout):
    record = check(layout.format("0.1", "0.10000000000000000000001"), "--json")
    assert record["max_margin"]["margin"] * 1e24 == pytest.approx(5)


def test_standardising_matches_the_bound_of_standardised_data(check):
    from rosenblatt import mistake_bound

    X, y = gaussian(50, 3)
    X = X * [1, 100, 0.01] + 40
    text = "\n".join(",".join(map(str, [*row, 7, int(k)])) for row, k in zip(X, y, strict=True))
    expected = mistake_bound((X - X.mean(axis=0)) / X.std(axis=0), y).bound
    assert check(text, "--json")["standardised_bound"]["bound"] == pytest.approx(expected)


def test_several_classes(check, examples):
    record = check(examples / "iris.csv", "--json", "--no-theory")
    assert record["separable"] is False
    assert [verdict["separable"] for verdict in record["verdicts"]] == [True, False, False]
    assert check(examples / "iris.csv", "--json", "--positive", "setosa")["separable"] is True


IN_A_LINE = "x,y\n-2,a\n-1,a\n0,b\n0.5,b\n2,c\n3,c\n"
ONE_STRAY = "x,noise,y\n" + "".join(f"{k},0,{int(k > 5 or k == 2)}\n" for k in range(12))


def test_the_headline_for_several_classes_is_the_joint_answer(check):
    output = check(IN_A_LINE)
    assert output.splitlines()[3].startswith("Separable")
    assert "never converge" not in output
    assert re.search(r"b +2  not separable", output)
    record = check(IN_A_LINE, "--json")
    assert (record["separable"], record["overlapping"]) == (True, [])
    assert [verdict["separable"] for verdict in record["verdicts"]] == [True, False, True]
    scores = [
        [
            Fraction(w) * x + Fraction(b)
            for (w,), b in zip(record["joint"]["w"], record["joint"]["b"], strict=True)
        ]
        for x in (-1, 0, 2)
    ]
    assert np.argmax(scores, axis=1).tolist() == [0, 1, 2]


def test_the_classes_that_overlap_are_named(check, examples):
    assert "Classes that overlap: versicolor with virginica." in check(examples / "iris.csv")
    record = check(examples / "iris.csv", "--json")
    assert record["overlapping"] == [["versicolor", "virginica"]]
    assert record["joint"]["lines"] == [row + 2 for row in record["joint"]["rows"]]


def test_rows_are_named_by_their_lines(check):
    assert "Without line 4 the rest are separable. 1 row is the fewest" in check(
        ONE_STRAY, "--rows"
    )
    record = check(ONE_STRAY, "--rows", "--json")["conflicts"]
    assert (record["rows"], record["lines"], record["at_least"]) == ([2], [4], 1)
    assert check(IN_A_LINE, "--rows", "--positive", "b", "--json")["conflicts"]["at_least"] == 2
    assert "No row needs" in check(IN_A_LINE, "--rows")


def test_columns_are_named(check):
    text = "a,leak,y\n1,0,no\n4,0,no\n2,1,yes\n3,1,yes\n"
    assert "Column 'leak' separates the classes by itself." in check(text, "--columns")
    assert check(text, "--columns", "--json")["separating_columns"]["names"] == ["leak"]
    assert "No columns separate" in check(ONE_STRAY, "--columns")


def test_a_figure_that_is_skipped_is_named(examples, monkeypatch):
    def too_slow(problem):
        raise UndecidedError("The answer is undecided.")

    monkeypatch.setattr("rosenblatt.proofs.side_figures.max_margin_of", too_slow)
    result = CliRunner().invoke(app, ["check", str(examples / "three_points.csv")])
    assert result.exit_code == 0
    assert "Skipped the best margin," in result.stderr
    assert "undecided" not in result.output
    assert "at most 117 updates" in result.stdout


@pytest.mark.parametrize(
    "text", [IN_A_LINE, ONE_STRAY, "x,y\n0,a\n1,b\n", "x,y\n0,a\n1,b\n2,c\n3,a\n"]
)
def test_chinese_leaves_no_english_and_the_same_json(check, text):
    output = check(text, "--rows", "--columns", "--lang", "zh")
    assert "线性" in output
    assert set(re.findall("[A-Za-z]{3,}", output.partition("：")[2])) <= {"sgn", "Cover"}
    assert check(text, "--json", "--lang", "zh") == check(text, "--json")


def test_each_label_of_a_multilabel_file_stands_alone(check):
    record = check("1,2 1:1\n2 1:2\n1,3 1:3\n", "--json")
    answers = {verdict["positive"]: verdict["separable"] for verdict in record["verdicts"]}
    assert answers == {1: False, 2: True, 3: True}


def test_free_text_is_checked_by_its_words(check):
    texts = ["the cat sat down", "the dog sat down", "the cat ran off", "the dog ran off"]
    rows = [f"{label}\t{text}" for label, text in zip("abba", texts, strict=True)]
    rows += [f"a\tsome other story about topic{k} and more" for k in range(60)]
    assert check("\n".join(rows), "--label", 1, "--json")["lines"] == [1, 2, 3, 4]


def test_without_an_intercept(check, examples):
    assert "Not separable through the origin" in check(
        examples / "three_points.csv", "--no-intercept"
    )


def test_labels_cannot_send_escapes_to_the_terminal(check):
    assert "\x1b" not in check("x,y\n0,a\n1,\x1b[31mb\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,a\n2,a\n", [], "only one class"),
        ("x,y\n1,0.1\n2,0.2\n3,0.3\n4,0.4\n", [], "looks continuous"),
        ("x,y\n" + "".join(f"{k},n{k}\n" for k in range(50)), [], "like text or an identifier"),
        ("x,z,y\n1,2,a\nNaN,3,b\n4,5,b\n", [], "line 3"),
        ("x,y\n1,a\n2,b\n", ["--positive", "c"], "The labels are 'a', 'b'"),
        ("1,2 1:1\n2 1:2\n1,3 1:3\n", ["--rows"], "Choose one with --positive"),
        ("x,y\n1,a\n2,b\n", ["--plot", "picture.doc"], "must end in"),
    ],
)
def test_bad_files_and_options(check, text, options, message):
    with pytest.raises(InputError, match=message):
        check(text, *options)


def test_a_picture_has_a_panel_for_each_class(check, examples, tmp_path):
    check(examples / "iris.csv", "--plot", tmp_path / "iris.svg")
    picture = (tmp_path / "iris.svg").read_text()
    assert (picture.count("Common point"), picture.count("Support rows")) == (2, 1)


def drawn(X, y, **options):
    ax = plot_verdict(X, y, ax=new_figure().add_subplot(), **options)
    return ax, {line.get_label().split(",")[0]: line.get_xydata() for line in ax.lines}


def test_the_picture_shows_both_lines_where_they_are():
    _, marks = drawn([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert marks["Perceptron"].sum(axis=1) == pytest.approx([3, 3])
    assert marks["SVM"].sum(axis=1) == pytest.approx([4, 4])
    assert marks["Support rows"].tolist() == [[3, 3], [1, 1]]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_projection_keeps_each_class_on_its_side_of_both_lines(form):
    X, y = gaussian(40, 6)
    ax, marks = drawn(form(X), y)
    for start, end in marks["Perceptron"], marks["SVM"]:
        normal = (end - start)[::-1] * [1, -1]
        sides = [
            set(np.sign((dots.get_offsets().data - start) @ normal)) for dots in ax.collections
        ]
        assert sides in ([{1}, {-1}], [{-1}, {1}])


@pytest.mark.parametrize(
    ("X", "y", "point"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], [0.5, 0.5]),
        ([[0], [1], [3]], [0, 1, 0], [1, 0]),
    ],
)
def test_the_picture_shows_the_common_point(X, y, point):
    ax, marks = drawn(X, y)
    assert marks["Common point"].tolist() == [point]
    assert len(ax.patches) == 2


@pytest.mark.parametrize(("plus", "minus"), [("+", "-"), ("正", "负"), ("0.5", "-0.5")])
def test_the_positive_class_is_the_one_that_trace_takes(check, plus, minus):
    proof = check(f"x,y\n1,{plus}\n0,{minus}\n", "--json")
    assert str(proof["positive"]) == plus
    assert Fraction(proof["w"][0]) > 0
    X, y = [[1], [0]], [proof["positive"], type(proof["positive"])(minus)]
    assert trace(X, y).labels.positive == y[0]
    assert separability(X, y).verify(X, y)
    assert (max_margin(X, y).w[0] > 0) == (y[0] > y[1])  # In Python, the larger label is positive.


def test_row_numbers_do_not_separate_a_sorted_file(check):
    xor = "id,a,b,y\n1,0,0,No\n2,1,1,No\n3,0,1,Yes\n4,1,0,Yes\n"
    assert not check(xor, "--json")["separable"]
    proof = check(xor, "--json", "--numeric", "id", "--ignore", "a", "--positive", "no")
    assert (proof["separable"], proof["features"], proof["positive"]) == (True, ["id", "b"], "No")
