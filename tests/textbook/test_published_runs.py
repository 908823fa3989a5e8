"""Runs whose every value is known from a book, a course or a calculation on paper."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from rosenblatt import InputError, loss, loss_gradient, trace

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
# Li Hang, Statistical Learning Methods, examples 2.1 and 2.2: the row, w, b and α.
BOOK = [
    (0, (3, 3), 1, (1, 0, 0)),
    (2, (2, 2), 0, (1, 0, 1)),
    (2, (1, 1), -1, (1, 0, 2)),
    (2, (0, 0), -2, (1, 0, 3)),
    (0, (3, 3), -1, (2, 0, 3)),
    (2, (2, 2), -2, (2, 0, 4)),
    (2, (1, 1), -3, (2, 0, 5)),
]


@pytest.mark.parametrize("order", ["cyclic", "first"])
def test_three_points_in_the_primal_form(order):
    run = trace(X, y, order=order)
    assert [(step.row, step.w, step.b) for step in run.steps] == [line[:3] for line in BOOK]
    assert [step.score for step in run.steps] == [0, 7, 4, 1, -2, 5, 2]
    assert [step.loss for step in run.steps] == [7, 4, 1, 4, 5, 2, 0]
    assert [step.mistakes for step in run.steps] == [1, 1, 1, 2, 1, 1, 0]
    assert (run.converged, run.threshold, run.alpha) == (True, 3, None)


def test_three_points_in_the_dual_form():
    run = trace(X, y, form="dual")
    assert [(step.row, step.w, step.b, step.alpha) for step in run.steps] == BOOK
    assert [step.alpha for step in reversed(run.steps)] == [line[3] for line in reversed(BOOK)]
    assert run.gram == ((18, 21, 6), (21, 25, 7), (6, 7, 2))


def test_three_points_in_the_books_other_order():
    run = trace(X, y, order=[0, 2, 2, 2, 1, 2, 2, 2, 0, 2, 2])
    assert (run.w, run.b, run.converged) == ((2, 1), -5, True)


def test_three_points_in_the_batch_form():
    run = trace(X, y, form="batch")
    assert (run.w, run.b, run.n_updates) == ((3, 1), -7, 12)
    assert (run.steps[0].row, run.steps[0].rows) == (None, (0, 1, 2))


def test_three_notations():
    run = trace(X, y)
    assert run.formula() == "sgn(x1 + x2 − 3)"
    assert run.formula("threshold") == "sgn(x1 + x2 − θ), θ = 3"
    assert run.formula("augmented") == "sgn((1, 1, −3)·(x1, x2, 1))"
    assert trace(X, y, eta="1/3", positive=-1).formula() == "sgn(−(1/3)·x1 − (1/3)·x2 + 1)"


def test_predictions_and_distances():
    run = trace(X, y)
    assert run.predict([[0.1, 2.9], [0.1, 2.8]]).tolist() == [1, -1]  # The first is on the line.
    assert run.distances() == pytest.approx(np.array([3, 4, 1]) / 2**0.5)
    assert run.distances([0, 0], signed=True) == pytest.approx([-3 / 2**0.5])
    assert run.margin == pytest.approx(0.5**0.5)
    assert trace([[3e200, 4e200], [-3e200, -4e200]], [1, 0]).margin == pytest.approx(5e200)
    with pytest.raises(InputError, match="no hyperplane"):
        trace(X, y, max_updates=4).distances()


def test_loss_and_gradient():
    assert loss(X, y, [0, 0], 0) == 0
    assert loss_gradient(X, y, [0, 0], 0) == ((-6, -5), -1)
    assert loss(X, y, [0.1, 0.2], 0.3) == Fraction("0.6")
    assert loss_gradient([[1, 1]], [-1], [3, 3], 1) == ((1, 1), 1)


@pytest.mark.parametrize("eta", [0.1, "0.1", np.float32(0.1), Fraction(1, 10)])
def test_the_and_gate_agrees_with_paper(eta):
    run = trace(GATE, [0, 0, 0, 1], eta=eta)
    assert (run.n_updates, run.formula()) == (18, "sgn(0.3·x1 + 0.2·x2 − 0.4)")


def test_fourteen_of_the_sixteen_gates_are_learnt():
    targets = np.array(list(product([0, 1], repeat=4))).T
    failed = [k for k, unit in enumerate(trace(GATE, targets).units) if not unit.converged]
    assert failed == [0b0110, 0b1001]


@pytest.mark.parametrize("form", ["primal", "batch", "dual", "pocket"])
@pytest.mark.parametrize("order", ["cyclic", "first", "shuffled"])
def test_xor_repeats_itself(form, order):
    run = trace(GATE, [0, 1, 1, 0], form, order, eta=0.1, seed=0)
    earlier = run.steps.after(run.repeats)
    assert (run.converged, run.stop_reason) == (False, "repeated")
    assert (earlier.w, earlier.b) == (run.last.w, run.last.b)
    assert earlier.number < run.n_updates < 20


def test_a_random_order_can_only_reach_the_limit():
    run = trace(GATE, [0, 1, 1, 0], order="random", max_updates=200, seed=0)
    assert (run.stop_reason, run.n_updates) == ("limit", 200)
    assert "separable" not in run.message


def test_converging_on_the_last_allowed_update_counts():
    assert trace(X, y, max_updates=7).converged
    assert trace(X, y, max_updates=6).stop_reason == "limit"
    assert trace(X, y, w0=[1, 1], b0=-3, max_updates=0).converged


def test_a_layer_of_two_units(examples):
    table = np.loadtxt(examples / "layer.csv", delimiter=",", skiprows=1)
    layer = trace(table[:, :2], table[:, 2:])
    assert layer.converged
    assert (layer.predict(table[:, :2]) == table[:, 2:]).all()
    scores = table[:, :2] @ np.array(layer.w, float).T - np.array(layer.thresholds, float)
    assert ((scores > 0) == table[:, 2:]).all()
    assert layer.w[1] == trace(table[:, :2], table[:, 3]).w


def course(shared_data, name):
    table = np.loadtxt(shared_data / "course" / f"{name}.dat")
    return table[:, :4], table[:, 4]


def test_homework_in_file_order(shared_data):
    run = trace(*course(shared_data, "hw1_15_train"))
    assert (run.n_updates, run.last.row, run.b) == (45, 135, -3)
    assert run.w == tuple(map(Fraction, ["3.0841436", "-1.583081", "2.391305", "4.5287635"]))


def test_homework_in_random_cycles(shared_data):
    data = course(shared_data, "hw1_15_train")
    updates = [trace(*data, order="shuffled", seed=seed).n_updates for seed in range(400)]
    assert np.mean(updates) == pytest.approx(40, abs=2)


def test_homework_with_a_pocket(shared_data):
    data = course(shared_data, "hw1_18_train")
    X_test, y_test = course(shared_data, "hw1_18_test")
    errors = []
    for seed in range(300):
        run = trace(*data, "pocket", "random", max_updates=100, seed=seed)
        halfway = run.steps.after(50)
        scores = [
            X_test @ np.array(s.w, float) + float(s.b) for s in (halfway.pocket, halfway, run)
        ]
        errors.append((np.sign(scores) != y_test).mean(axis=1))
    assert np.mean(errors, axis=0) == pytest.approx([0.13, 0.36, 0.11], rel=0.1)
