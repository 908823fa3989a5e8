"""Install rosenblatt in a new environment outside the checkout, and do its jobs there.

    python tests/installed/run_jobs.py dist/rosenblatt-0.1.0-py3-none-any.whl
    python tests/installed/run_jobs.py git+file://$PWD

The jobs run first with no extras. Each extra is then installed by the command that its error gives.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

ON_A_CLUSTER = """
import rosenblatt.dask
import dask.array as da
from distributed import Client

X = da.random.default_rng(0).normal(size=(2000, 5), chunks=(500, 5))
y = X[:, 0] > 0
with Client(processes=False, n_workers=2, dashboard_address=None):
    model = rosenblatt.dask.fit(rosenblatt.Perceptron(), X, y)
assert model.score(X.compute(), y.compute()) > 0.95
"""


def run(*command, succeeds=True):
    print("$", shlex.join(command).partition("\n")[0], flush=True)
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else result.stderr


def rosenblatt(arguments, succeeds=True):
    return run("env/bin/rosenblatt", *arguments.split(), succeeds=succeeds)


def do_the_jobs():
    report = json.loads(rosenblatt("train iris.csv -o iris.model --json"))
    assert report["rows"] == 150
    assert report["accuracy"] > 0.8
    assert rosenblatt("predict iris.model iris.csv").count("setosa") == 50
    run(
        "env/bin/python", "-c", "import rosenblatt; rosenblatt.Perceptron().fit([[0], [1]], [0, 1])"
    )

    assert "Converged after 7" in rosenblatt("trace three_points.csv --html a.html --plot a.gif")
    page = Path("a.html").read_text(encoding="utf-8")
    assert "ArrowRight" in page
    assert "@media" in page
    assert "上一步" in page
    assert Path("a.gif").read_bytes().startswith(b"GIF")

    assert json.loads(rosenblatt("check and.csv --json"))["separable"]
    assert not json.loads(rosenblatt("check xor.csv --json --plot b.png"))["separable"]
    assert Path("b.png").read_bytes().startswith(b"\x89PNG")


def add_the_extras():
    export = ("env/bin/rosenblatt", "export", "iris.model", "-o", "iris.onnx")
    for command in export, ("env/bin/python", "-c", ON_A_CLUSTER):
        advice = run(*command, succeeds=False).splitlines()[-1]
        assert "pip install" in advice, advice
        run(*shlex.split(advice))
        run(*command)


def main(source):
    source = os.path.abspath(source) if os.path.exists(source) else source
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True))
        venv.create("env", with_pip=True, symlinks=True)
        run("env/bin/python", "-m", "pip", "install", source)
        do_the_jobs()
        add_the_extras()
        do_the_jobs()
    print("Every job ran, with and without the extras.")


if __name__ == "__main__":
    main(sys.argv[1])
