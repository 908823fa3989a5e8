import csv
import io
import json
import shutil
import subprocess
from fractions import Fraction

import pytest

from rosenblatt import InputError, trace
from rosenblatt.textbook.working import working

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def records(table):
    return list(csv.DictReader(io.StringIO(table.csv())))


@pytest.mark.parametrize(
    ("notation", "header", "second"),
    [
        ("bias", "step row y score w1 w2 b loss mistakes", "3 3 -1 4 1 1 -1 1 1"),
        ("threshold", "step row y score w1 w2 θ loss mistakes", "3 3 -1 4 1 1 1 1 1"),
        ("augmented", "step row y ŵ·z w1 w2 w3 loss mistakes", "3 3 -1 -4 1 1 -1 1 1"),
    ],
)
def test_each_notation_has_its_columns(notation, header, second):
    lines = [" ".join(line.split()) for line in str(trace(X, y).table(notation)).splitlines()]
    assert {header, second} <= set(lines)


def test_the_dual_table_shows_gram_and_alpha():
    table = trace(X, y, "dual").table()
    assert "|   2 | 21 | 25 | 7 |" in table.markdown()
    assert r"$\alpha_{3}$" in table.latex()
    assert [records(table)[-1][f"alpha{row}"] for row in "123"] == ["2", "0", "5"]
    assert json.loads(table.json())["steps"][3]["alpha"] == ["1", "0", "3"]


def test_a_layer_shows_its_matrix_and_thresholds():
    layer = trace(X, [[1, 0], [1, 0], [0, 1]])
    assert str(layer).split()[-8:] == ["y1", "1", "1", "3", "y2", "-1", "-1", "-3"]
    assert [record["unit"] for record in records(layer.table())] == ["y1"] * 7 + ["y2"] * 7
    assert layer.table().to_dict()["thresholds"] == ["3", "-3"]


@pytest.mark.parametrize("form", ["primal", "dual", "pocket"])
def test_long_runs_are_elided_on_screen_only(form, tmp_path):
    run = trace(*XOR, form, "random", max_updates=300, seed=0)
    for screen in str(run), run._repr_html_():
        assert len(screen.splitlines()) < 50
        assert "steps 16 to 290" in screen
    for suffix in ".txt", ".md", ".tex", ".CSV":
        run.table().save(path := tmp_path / f"steps{suffix}")
        assert len(path.read_text("utf-8").splitlines()) > 300
    assert "longtable" in run.table().latex()
    assert len(run.table().to_dict()["steps"]) == 300
    with pytest.raises(InputError, match=r"\.csv"):
        run.table().save(tmp_path / "steps.docx")


def test_printing_works_out_only_the_steps_it_shows():
    run = trace(*XOR, order="random", max_updates=2000, seed=0)
    assert not run.steps.mistake_counts
    str(run)
    assert len(run.steps.mistake_counts) < 30


def test_files_are_exact_and_the_screen_marks_its_rounding():
    run = trace([[0.1234567890123456], [-1]], [1, 0], eta="1/7")
    assert "≈" in str(run)
    assert Fraction(records(run.table())[0]["w1"]) == Fraction("0.1234567890123456") / 7
    assert Fraction(run.table().to_dict()["w"][0]) == run.w[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX isn't installed")
def test_latex_compiles(tmp_path):
    names = [r"\nosuch{%", "[$a_b^2$ & #~]"]
    runs = [
        trace(X, ["<b>", "<b>", "*|`"], "dual", eta=1e-30, feature_names=names),
        trace(*XOR, "pocket", "random", "1/3", max_updates=60, seed=0),
        trace(X, [[1, 0], [1, 0], [0, 1]], "batch", unit_names=names),
    ]
    notations = "bias", "threshold", "augmented"
    body = "\n".join(run.table(notation).latex() for run in runs for notation in notations)
    opening = r"\documentclass{article}\usepackage{longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(opening + body + r"\end{document}", "ascii")
    program = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=batchmode", "all.tex"]
    assert subprocess.run(program, cwd=tmp_path).returncode == 0, (tmp_path / "all.log").read_text()


def test_names_stay_text():
    labels = ["=1+1", "=1+1", "<b>|\x1b[2J"]
    table = trace(X, labels, feature_names=[r"\input{x}%", "$a_b$ & c"]).table()
    assert records(table)[0]["label"] == "'=1+1"
    assert "<b>" not in table._repr_html_()
    assert r"\<b\>\|" in table.markdown()
    assert r"w(\textbackslash{}input\{x\}\%) & w(\$a\_b\$ \& c)" in table.latex()
    assert "\x1b" not in str(table) + table.text() + table.csv()


@pytest.mark.parametrize(
    ("form", "notation", "line"),
    [
        ("primal", "bias", "score = w·x + b = 3·1 + 3·1 + 1 = 7"),
        ("primal", "bias", "w ← w + ηyx = (3, 3) + 1·(−1)·(1, 1) = (2, 2)"),
        ("primal", "threshold", "θ ← θ − ηy = −1 − 1·(−1) = 0"),
        ("primal", "augmented", "ŵ ← ŵ + ηz = (3, 3, 1) + 1·(−1, −1, −1) = (2, 2, 0)"),
        ("dual", "bias", "score = Σ αyG + b = 1·1·6 + 1 = 7"),
        ("batch", "bias", "w ← w + ηΣyx = (6, 5) + 1·(−1, −1) = (5, 4)"),
        ("pocket", "bias", "The pocket keeps step 1, with 1 mistake."),
    ],
)
def test_the_second_update_written_out(form, notation, line):
    run = trace(X, y, form)
    assert line in map(str, working(run, run.steps[1], notation))
