import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from rosenblatt import InputError
from rosenblatt.cli.main import app


@pytest.fixture
def run(examples):
    """The command, in this process, on an example or any other file."""

    def invoke(file, *options):
        arguments = ["trace", str(examples / file), *map(str, options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return invoke


def test_three_points_end_with_the_theory(command, examples):
    result = command("trace", examples / "three_points.csv")
    assert result.returncode == 0
    assert result.stdout.splitlines()[-3:] == [
        "Model: sgn(x1 + x2 − 3)",
        "Updates: 7, against a bound of 117 from (R/γ)².",
        "Margin: 0.7071, against the best possible, 1.414.",
    ]


def test_a_run_that_fails_ends_with_the_verdict(run):
    assert "Not separable: lines 2, 3, 4 and 5" in run("xor.csv").stdout
    assert "A longer run would converge" in run("and.csv", "--max-updates", 3).stdout
    assert json.loads(run("xor.csv", "--json").stdout)["separable"] is False
    assert "separable" not in run("xor.csv", "--no-theory").stdout


@pytest.mark.parametrize("options", [("--form", "batch"), ("--w0", "-5,2")])
def test_the_bound_is_claimed_only_where_it_holds(run, options):
    assert "doesn't apply" in run("three_points.csv", *options).stdout


@pytest.mark.parametrize("gate", ["and", "or", "nand", "nor", "not"])
def test_the_gates_are_learnt_within_their_bound(run, gate):
    record = json.loads(run(f"{gate}.csv", "--json").stdout)
    assert record["converged"]
    assert record["updates"] <= record["bound"]
    assert 0 < record["margin"] <= record["best_margin"] * (1 + 1e-6)


def test_settings_reach_the_run(run):
    assert "0.2·x2 − θ), θ = 0.4" in run("and.csv", "--eta", 0.1, "--notation", "threshold").stdout
    assert "2·x1 + x2 − 5" in run("three_points.csv", "--order", "1,3,3,3,2,3,3,3,1,3,3").stdout
    assert "after 0 updates" in run("three_points.csv", "--w0", "(1, 1)", "--b0", "-3").stdout
    assert "(y = +1): setosa" in run("iris.csv", "--positive", "setosa").stdout
    layer = run("layer.csv", "--label", "y1", "--label", 4, "--w0", "-4,1;1,-2", "--json")
    assert json.loads(layer.stdout)["w"] == [["-4", "1"], ["1", "-2"]]


def test_a_label_column_chosen_by_default_is_named(run):
    assert "the last column, 'y2'" in run("layer.csv").stderr
    assert not run("layer.csv", "--label", "y2").stderr


def test_a_table_on_standard_output_is_nothing_else(run):
    result = run("three_points.csv", "--table", "csv")
    assert result.stdout.splitlines()[7:] == ["7,3,-1,2,1,1,-3,0,0"]
    assert "117" in result.stderr


def test_numbers_mean_what_was_typed(run, tmp_path):
    (file := tmp_path / "long.txt").write_text("0.10000000000000000001 1\n-1\t-1\n")
    assert json.loads(run(file, "--json").stdout)["steps"][0]["w"] == ["0.10000000000000000001"]


def test_course_files(run, shared_data):
    assert "x1 + x2 − 3" in run(shared_data / "course/lihang_data_2-1.txt").stdout
    assert "after 45 updates" in run(shared_data / "course/hw1_15_train.dat").stdout


def test_redirecting_into_a_file_loses_no_step(run, examples, tmp_path):
    options = ["--order", "random", "--max-updates", "200", "--no-theory"]
    assert len(run("xor.csv", *options).stdout.splitlines()) < 50
    with (path := tmp_path / "steps.txt").open("w") as file:
        program = [sys.executable, "-m", "rosenblatt", "trace", examples / "xor.csv"]
        subprocess.run([*program, *options], stdout=file, check=True)
    assert len(path.read_bytes().splitlines()) > 200


def test_files_are_written(run, tmp_path):
    table, plot, page = (tmp_path / name for name in ("t.tex", "p.svg", "p.html"))
    run("three_points.csv", "-o", table, "--plot", plot, "--html", page)
    for path, mark in (table, r"\begin{tabular}"), (plot, "<svg"), (page, "<!doctype html>"):
        assert mark in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--order", "1,2"], r"Row 2 \(counting from 1\) is not a mistake at update 2"),
        (["--order", "0,2"], "from 1 to 3"),
        (["--eta", "fast"], "eta is 'fast'"),
        (["--plot", "run.bmp"], r"\.png"),
        (["-o", "points.csv"], "also an input"),
        (["-o", "a.txt", "--html", "a.txt"], "file of their own"),
    ],
)
def test_refusals_write_nothing(run, examples, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "points.csv").write_text(
        text := (examples / "three_points.csv").read_text()
    )
    with pytest.raises(InputError, match=message):
        run(file, *options)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_no_output_replaces_a_redirected_input(command, tmp_path):
    (path := tmp_path / "data.csv").write_text("x,y\n0,a\n1,b\n")
    with path.open() as file:
        assert command("trace", "-", "-o", path, stdin=file).returncode == 1
    assert path.read_text() == "x,y\n0,a\n1,b\n"
