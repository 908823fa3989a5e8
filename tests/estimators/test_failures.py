"""Bad input gets a clear error and changes nothing; odd surroundings change nothing either."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plain_loop import one_decimal_data
from scipy import sparse

import rosenblatt
from rosenblatt import Perceptron

X, Y = one_decimal_data(0, 40, 6, 3)
SHORT = {"max_iter": 3, "tol": None}


def with_cell(value):
    changed = X.copy()
    changed[17, 4] = value
    return changed


def with_index(index, form=sparse.csr_array):
    rows = form(X)
    rows.indices[3] = index
    return rows


BAD_ROWS = [
    (with_cell(np.nan), "NaN in row 17, column 4"),
    (with_cell(-np.inf), "infinity in row 17, column 4"),
    (sparse.csr_array(with_cell(np.nan)), "NaN in row 17, column 4"),
    (np.ma.masked_equal(with_cell(9), 9), "NaN in row 17, column 4"),
    (with_index(6), "row 0 has an entry in column 6"),
    (with_index(-1), "row 0 has an entry in column -1"),
    (with_index(10**6, sparse.csc_array), "column 0 has an entry in row 1000000"),
    (np.where(with_cell(9) == 9, "tall", X), "row 17, column 4.*tall"),
    (X[:, 0], "Expected 2D"),
    ([[1, 2], [3]], "equally long"),
]
BAD_CALLS = [
    *(({"X": rows}, message) for rows, message in BAD_ROWS),
    ({"X": X * 1e300}, "overflow"),
    ({"y": np.arange(len(Y)) + 0.5}, "continuous"),
    ({"y": Y[1:]}, "40 rows and y has 39"),
    ({"y": [*"ab" * 19, None, "a"]}, "row 38"),
    ({"y": [*"ab" * 19, 1, "a"]}, "mixes int and str"),
    ({"y": pd.Series([*"ab" * 19, None, "a"])}, "row 38"),
    ({"y": np.column_stack([Y, Y])}, "only 0 and 1"),
    ({"sample_weight": -np.ones(40)}, "negative"),
]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("change", "message"), BAD_CALLS)
def test_a_failed_call_leaves_the_model_as_it_was(method, change, message):
    model = Perceptron(**SHORT).fit(X, Y).partial_fit(X, Y)
    before = pickle.dumps(model)
    with pytest.raises(rosenblatt.InputError, match=message):
        getattr(model, method)(**{"X": X, "y": Y} | change)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(("rows", "message"), [*BAD_ROWS, (X[:, 1:], "5 features.*expecting 6")])
def test_predict_refuses_bad_rows(rows, message):
    for model in (Perceptron(**SHORT).fit(X, Y), Perceptron().partial_fit(X, Y > 0)):
        with pytest.raises(rosenblatt.InputError, match=message):
            model.predict(rows)


def test_other_refusals():
    with pytest.raises(ValueError, match="only one class"):
        Perceptron().fit(X, np.ones(40))
    with pytest.raises(ValueError, match=r"column 4 \('e'\)"):
        Perceptron().fit(pd.DataFrame(with_cell(np.nan), columns=[*"abcdef"]), Y)
    with pytest.raises(ValueError, match="NaN in row 17"):
        Perceptron().fit(with_cell(np.nan), Y, sample_weight=np.arange(40) != 17)
    with pytest.raises(ValueError, match="overflow"):  # In the very last update.
        Perceptron(eta0=1e300, max_iter=1, shuffle=False).fit([[0.0], [1e300]], [0, 1])
    with pytest.raises(MemoryError, match="too large for memory"):
        Perceptron().fit(sparse.csr_array((40, 2**44)), Y)


@pytest.mark.parametrize(
    "setting",
    [
        *({"eta0": 0}, {"margin": -1}, {"alpha": np.nan}, {"max_iter": 2.5}, {"tol": "low"}),
        *({"multiclass": "ovo"}, {"average": 10}, {"penalty": "l3"}, {"shuffle": "no"}),
        *({"n_jobs": 0}, {"random_state": "x"}, {"class_weight": "even"}, {"l1_ratio": 2}),
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Perceptron(**setting).fit(X, Y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_input_is_neither_copied_nor_changed(form):
    dense, y = one_decimal_data(0, 4000, 500, 2)
    rows = form(dense)
    Perceptron(**SHORT).fit(rows, y).predict(rows)
    before = pickle.dumps((rows, y))
    tracemalloc.start()
    Perceptron(**SHORT).fit(rows, y).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < dense.nbytes / 20
    assert pickle.dumps((rows, y)) == before


def test_many_threads_at_once():
    rows, y = one_decimal_data(0, 5000, 30, 4)
    streamed = Perceptron().partial_fit(rows, y)

    def work(_):
        singles = [streamed.predict(rows[k : k + 1])[0] for k in range(300)]
        return Perceptron(**SHORT).fit(rows, y).coef_.tobytes(), singles

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [work(0)] * 8


def python(program, **options):
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True, **options
    ).stdout.split()


@pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
def test_fork_and_interrupt():
    program = f"""
import os, threading, numpy as np
from rosenblatt import Perceptron
X, y = np.random.default_rng(0).random((200_000, 9)), np.arange(200_000) % 3
model = Perceptron(max_iter=1, tol=None).fit(X, y)
answers = model.predict(X)
if not os.fork():
    os._exit(int((model.fit(X, y).predict(X) != answers).any()))
print(os.wait()[1])
threading.Timer(0.1, os.kill, (os.getpid(), {signal.SIGINT})).start()
try:
    model.set_params(max_iter=10**9).fit(X, y)
except KeyboardInterrupt:
    print(model.n_iter_)
"""
    assert python(program, timeout=100) == ["0", "1"]


def test_the_cache_is_used_is_never_stale_and_is_optional(tmp_path):
    shutil.copytree(
        Path(rosenblatt.__file__).parent,
        tmp_path / "rosenblatt",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    compiled = tmp_path / "rosenblatt" / "compiled"
    (compiled / "inner.py").write_text(
        "from rosenblatt.compiled.compiling import inlined\n@inlined\ndef value(): return 1\n"
    )
    (compiled / "outer.py").write_text(
        "from rosenblatt.compiled.compiling import lean_kernel\n"
        "from rosenblatt.compiled.inner import value\n@lean_kernel\ndef run(): return value()\n"
    )
    program = "from rosenblatt.compiled.outer import run; print(run(), len(run.stats.cache_hits))"
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    assert python(program, cwd=tmp_path, env=env) == ["1", "0"]
    assert python(program, cwd=tmp_path, env=env) == ["1", "1"]
    (compiled / "inner.py").write_text((compiled / "inner.py").read_text().replace("1", "22"))
    assert python(program, cwd=tmp_path, env=env) == ["22", "0"]

    shutil.rmtree(compiled / "__pycache__")
    (compiled / "__pycache__").touch()  # A file where a folder should go stops even root.
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(compiled / "__pycache__"))
    assert python(program, cwd=tmp_path, env=env | nowhere) == ["22", "0"]


def test_importing_compiles_nothing():
    program = """
from numba.core.event import install_recorder
with install_recorder("numba:compile") as events:
    from rosenblatt import Perceptron
    from rosenblatt.compiled.learning import learn
print(len(events.buffer), len(learn.signatures))
"""
    assert python(program) == ["0", "0"]
