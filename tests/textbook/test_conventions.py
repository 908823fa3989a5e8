"""Runs without an intercept, with the strict rule, and in Chinese."""

import json
import re

import pytest

from rosenblatt import InputError, trace
from rosenblatt.language import speaking
from rosenblatt.plots import plot_boundary
from rosenblatt.plots.style import new_figure
from rosenblatt.textbook.notation import NOTATIONS
from rosenblatt.textbook.working import working

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
WITH_ONES = [[1, *row] for row in X]
FORMS = ["primal", "batch", "dual", "pocket"]


def all_working(run, notation):
    return "\n".join(
        str(line) for step in run.steps.with_start() for line in working(run, step, notation)
    )


def test_a_column_of_ones_gives_the_seven_updates(command, tmp_path):
    (path := tmp_path / "ones.csv").write_text("x0,x1,x2,y\n1,3,3,1\n1,4,3,1\n1,1,1,-1\n")
    record = json.loads(command("trace", path, "--no-intercept", "--json").stdout)
    assert [step["row"] for step in record["steps"]] == [1, 3, 3, 3, 1, 3, 3]
    assert (record["w"], record["b"]) == (["-3", "1", "1"], "0")
    assert (record["model"], record["bound"]) == ("sgn(−3·x0 + x1 + x2)", 117)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("notation", NOTATIONS)
def test_without_an_intercept_no_bias_is_written(form, notation):
    run = trace(WITH_ONES, y, form, fit_intercept=False)
    text = run.table(notation).text() + all_working(run, notation)
    assert not re.search(r"\b(b|θ|w4)\b|x3, 1\)|\(x, 1\)|G \+ 1", text)


def test_a_column_of_ones_gets_no_axis():
    def line(run):
        ax = plot_boundary(run, ax=new_figure().add_subplot())
        return next(line for line in ax.get_children() if line.get_gid() == "boundary").get_xydata()

    assert line(trace(WITH_ONES, y, fit_intercept=False)) == pytest.approx(line(trace(X, y)))


@pytest.mark.parametrize("b0", [1, "random"])
def test_a_starting_bias_needs_an_intercept(b0):
    with pytest.raises(InputError, match="leave out b0"):
        trace(X, y, b0=b0, fit_intercept=False)


@pytest.mark.parametrize("form", FORMS)
def test_a_strict_run_from_zero_says_why_nothing_happens(form):
    run = trace(X, y, form, strict=True)
    assert (run.n_updates, run.converged, run.stop_reason) == (0, False, "zero")
    assert "every score is 0" in run.message


def test_a_strict_run_may_end_with_rows_on_the_boundary():
    run = trace(X, y, w0=[1, 1], b0=-2, strict=True)
    assert (run.n_updates, run.converged, run.separates) == (0, True, False)
    assert "1 row lies on the boundary" in run.message
    with pytest.raises(InputError, match=r"not a mistake at update 1: y\(w·x \+ b\) = 0\."):
        trace(X, y, order=[2], w0=[1, 1], b0=-2, strict=True)
    assert "= −2 < 0: a mistake" in all_working(trace(X, y, w0=[1, 1], strict=True), "bias")


def test_the_dual_form_keeps_to_augmented_notation():
    text = all_working(trace(X, y, "dual"), "augmented")
    assert "ŵ·z = yΣ αy(G + 1) = (−1)·(1·1·(6 + 1)) = −7 ≤ 0: a mistake" in text
    assert "ŵ = Σ αz = (1, 1, −3)" in text
    assert not re.search(r"score|\bb\b", text)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("notation", NOTATIONS)
def test_chinese_leaves_no_english_and_changes_no_number(form, notation):
    run = trace(X, y, form, "random", seed=1)
    english = run.table(notation).csv(), run.table(notation).to_dict()
    with speaking("zh"):
        text = run.table(notation).text() + all_working(run, notation)
        chinese = run.table(notation).csv(), run.table(notation).to_dict()
    assert set(re.findall("[A-Za-z]{3,}", text)) <= {"sgn", "Gram"}
    assert english[0] == chinese[0]
    assert english[1] | {"message": ""} == chinese[1] | {"message": ""}


@pytest.mark.parametrize("gate", ["and", "xor"])
def test_the_command_promises_nothing_of_a_strict_run_from_zero(command, examples, gate):
    printed = command("trace", examples / f"{gate}.csv", "--strict").stdout
    assert "nothing is learned" in printed
    assert "converge" not in printed


def test_the_command_speaks_chinese_of_a_chinese_file(command, tmp_path):
    rows = [f"{n},0.{n * 37 % 100},{'甲乙丙'[n % 3]}" for n in range(1, 31)]
    (tmp_path / "瓜").write_text("\n".join(["编号,密度,等级", *rows]), "gbk")
    options = "--lang", "zh", "--encoding", "gbk", "--max-updates", 5
    for more, status in ((), 1), (("--positive", "甲"), 0):
        result = command("trace", "瓜", *options, *more, cwd=tmp_path)
        words = re.findall(r"(?<![-\w])[A-Za-z]{3,}", result.stdout + result.stderr)
        assert (result.returncode, set(words) - {"sgn", "positive"}) == (status, set())
