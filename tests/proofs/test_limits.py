import _thread
import os
import subprocess
import threading
import time

import numpy as np
import pytest
from proofs.by_hand import gaussian

from rosenblatt import InputError, max_margin, separability
from rosenblatt.proofs import UndecidedError, clock, integer_solver


@pytest.mark.parametrize("function", [separability, max_margin])
def test_running_out_of_time_is_an_error_and_no_guess(function):
    with pytest.raises(UndecidedError, match="undecided: the time limit"):
        function(*gaussian(100, 5), time_limit=1e-9)


@pytest.mark.parametrize("limit", [-1, float("nan"), "soon"])
def test_a_time_limit_must_be_a_time(limit):
    with pytest.raises(InputError, match="time limit"):
        separability([[0], [1]], [0, 1], time_limit=limit)


def test_a_problem_past_the_size_limit_is_undecided(monkeypatch):
    monkeypatch.setattr("rosenblatt.proofs.problem.MAX_RANK", 5)
    with pytest.raises(UndecidedError, match="The limit is 5"):
        separability(*gaussian(100, 8, 0.3))


def test_a_slow_step_answers_from_another_process():
    assert clock.Clock("", None).call("asking", 0, os.getpid, slow=True) != os.getpid()


@pytest.mark.parametrize("stop", [UndecidedError, KeyboardInterrupt])
def test_a_slow_step_is_ended_by_the_limit_or_by_ctrl_c(monkeypatch, stop):
    children, start = [], subprocess.Popen

    def recording(*arguments, **options):
        children.append(start(*arguments, **options))
        if stop is KeyboardInterrupt:
            threading.Timer(0.2, _thread.interrupt_main).start()
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", recording)
    with pytest.raises(stop), clock.Clock("", 0.3 if stop is UndecidedError else None) as timer:
        timer.call("sleeping", 0, time.sleep, 60, slow=True)
    assert children[0].returncode not in (None, 0)


def test_a_slow_step_that_fails_is_undecided():
    with pytest.raises(UndecidedError, match="ValueError"):
        clock.Clock("", None).call("reading", 0, int, "x", slow=True)


def test_a_long_search_shows_progress_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(clock.Clock, "spent", 5.0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    separability(*gaussian(100, 5))
    assert "Checking" in capsys.readouterr().err


@pytest.mark.parametrize("bits", [1, 20, 62, 150])
def test_lifting_solves_integer_systems_exactly(bits):
    random = np.random.default_rng(bits)
    system = random.integers(-(2**62), 2**62, (70, 71)).astype(object) ** 3 >> (186 - bits)
    numerators, denominator = integer_solver.solve_integers(system[:, :-1], system[:, -1])
    assert denominator > 0
    assert (system @ np.array([*map(int, numerators), -int(denominator)], object) == 0).all()
