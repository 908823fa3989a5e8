"""However `train` ends, the model file is the old one or the new one, whole."""

import random
import signal
import subprocess
import sys
import time

import pytest

import rosenblatt

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


@pytest.fixture
def job(examples, tmp_path):
    model = tmp_path / "iris.model"
    rosenblatt.train(examples / "iris.csv", epochs=1).save(model)
    return model, ["train", examples / "iris.csv", "--epochs", "2", "-o", model]


def test_killed_at_random_moments(job):
    model, arguments = job
    old, chance = model.read_bytes(), random.Random(0)
    command = [sys.executable, "-m", "rosenblatt", *arguments]
    start = time.monotonic()
    subprocess.run(command, capture_output=True, check=True)
    seconds, new = min(time.monotonic() - start, 2), model.read_bytes()
    assert new != old
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        model.write_bytes(old)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            time.sleep(seconds * chance.uniform(0.6, 1))
            process.send_signal(number)
            process.communicate()
        assert model.read_bytes() in (old, new)


def test_killed_half_way_through_the_write(job):
    model, arguments = job
    old = model.read_bytes()
    script = """
import os, pathlib, signal
from rosenblatt.cli.main import main
def half(path, content, write=pathlib.Path.write_bytes):
    write(path, content[: len(content) // 2])
    os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.write_bytes = half
main()
"""
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -signal.SIGKILL
    assert model.read_bytes() == old


def test_no_room_to_write(job, command):
    import resource

    model, arguments = job
    old = model.read_bytes()
    result = command(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert result.returncode == 1
    assert model.name in result.stderr
    assert model.read_bytes() == old
    assert list(model.parent.iterdir()) == [model]
