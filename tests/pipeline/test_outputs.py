"""Outputs, signals and file names, as a shell really gives them."""

import os
import signal
import subprocess
import sys
import time

import pytest

import rosenblatt

COMMAND = [sys.executable, "-m", "rosenblatt"]


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "iris.model"
    rosenblatt.train(examples / "iris.csv", estimator="perceptron").save(path)
    return path


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_that_appends_keeps_what_was_there(name, model, examples, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as output:
        arguments = ["predict", model, examples / "iris.csv", "-o", name]
        subprocess.run([*COMMAND, *arguments], stdout=output, check=True)
    lines = log.read_text().splitlines()
    assert (lines[:3], len(lines)) == (["earlier", "prediction", "setosa"], 152)


def test_a_loop_of_links_is_an_error(command, model, examples, tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to(loop)
    for arguments in ([examples / "iris.csv", "-o", loop], [loop]):
        assert "loop.csv" in command("predict", model, *arguments).stderr
    with pytest.raises(OSError, match="symbolic links"):
        rosenblatt.load(model).save(loop)


def test_a_hang_up_leaves_no_part_file(model, examples, tmp_path):
    header, *rows = (examples / "iris.csv").read_text().splitlines(True)
    (many := tmp_path / "many.csv").write_text(header + "".join(rows) * 10_000)
    arguments = ["predict", model, many, "--probabilities", "-o", tmp_path / "out.csv"]
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with subprocess.Popen([*COMMAND, *arguments], **listen) as process:
        while not list(tmp_path.glob(".*part*")) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, list(tmp_path.iterdir())) == (129, [many])


@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGINT", -2)])
def test_a_signal_that_lands_in_a_finaliser_still_ends_the_command(name, code):
    program = f"""
import signal, time
from rosenblatt.cli.signals import unwind_on_signals
signal.signal(signal.SIGINT, signal.default_int_handler)
unwind_on_signals()
class Future:
    def __del__(self): signal.raise_signal(signal.{name})
Future()
time.sleep(20)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == code


def test_control_characters_in_a_name_are_spelt_out(command, tmp_path):
    (path := tmp_path / "a\x1b[2Jb.csv").write_text("x,y\n1,a\n2,\n3,b\n")
    for arguments in (["train", path], ["check", path], ["train", f"{path}.gone"]):
        result = command(*arguments)
        assert "[2Jb" in result.stderr
        assert "\x1b" not in result.stdout + result.stderr


def test_there_need_be_no_standard_error(examples, monkeypatch):
    closed = {"preexec_fn": lambda: os.close(2), "stdout": subprocess.PIPE, "text": True}
    result = subprocess.run([*COMMAND, "check", examples / "xor.csv", "--json"], **closed)
    assert (result.returncode, result.stdout[0]) == (0, "{")
    monkeypatch.setattr(sys, "stderr", None)
    assert rosenblatt.train(examples / "iris.csv").score(examples / "iris.csv") > 0.9
    assert rosenblatt.Perceptron(verbose=1).fit([[0], [1]], [0, 1]).converged_
