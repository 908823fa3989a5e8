"""What a run has to import and compile before it can begin."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def imports(*arguments):
    lines = python("-X", "importtime", "-m", "rosenblatt", *map(str, arguments)).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_cached_kernels_need_neither_numbas_library_nor_scipys(tmp_path):
    iris, model = EXAMPLES / "iris.csv", tmp_path / "iris.model"
    for command in (["train", iris, "-o", model], ["predict", model, iris]):
        imports(*command)  # This one may have to compile.
        found = imports(*command)
        assert "numba" in found
        assert not found & {"numba.np.arraymath", "scipy.linalg", "scipy.sparse", "sklearn"}


@pytest.mark.parametrize("command", ["trace", "check"])
def test_exact_commands_do_without_numba(command):
    found = imports(command, EXAMPLES / "and.csv")
    assert "polars" in found
    assert "numba" not in found


def test_a_first_run_says_so_and_gives_the_same_model(tmp_path):
    (tmp_path / "numpy.py").write_text("open('imported', 'w')")  # The user's, and not to be run.
    train = [sys.executable, "-P", "-m", "rosenblatt", "train", EXAMPLES / "iris.csv", "-o"]
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run([*train, name], capture_output=True, text=True, cwd=tmp_path, env=env)
        for name in "ab"
    )
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("classes", [2, 3])
def test_the_rehearsal_compiles_just_what_units_need(classes):
    program = f"""
import json
from rosenblatt import train
from rosenblatt.compiled import learning, scoring, unit_firing, unit_search
from rosenblatt.engine.rehearsal import rehearse

kernels = [learning.learn, scoring.score_rows, unit_firing.fire, unit_firing.find_levels]
kernels += [unit_search.find_edges, unit_search.choose_tests]
rehearse({classes})
rehearsed = [len(kernel.signatures) for kernel in kernels]
labels = [k % {classes} for k in range(60)]
table = dict(x=[k % 7 / 2 for k in range(60)], c=list("abcd") * 15, y=labels)
train(table, estimator="association", holdout=False)
print(json.dumps([rehearsed, [len(kernel.signatures) for kernel in kernels]]))
"""
    assert json.loads(python("-c", program).stdout) == [[1] * 6, [1] * 6]
