"""Every form against a plain loop over Fractions, and against each other."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rosenblatt
from rosenblatt import loss, loss_gradient, trace
from rosenblatt.exact.decimals import exact, format_exact, format_short

INTEGERS = st.integers(-4, 4)
TENTHS = st.integers(-9, 9).map(lambda tenths: tenths / 10)
# Values whose scores are so near zero, or so far from it, that doubles misjudge them.
AWKWARD = st.sampled_from(
    [0, 1, -1, 0.1, 0.3, 0.1 + 0.2, 1e-200, -1e200, 5e-324, 1.7e9, 1.7e9 + 1, 2**63, Fraction(1, 3)]
)
DOUBLES = st.floats(-10, 10)
ETAS = st.sampled_from([1, 0.1, 2.5, Fraction(2, 7)])


@st.composite
def problems(draw, kinds=(INTEGERS, TENTHS, AWKWARD, DOUBLES)):
    values, width = draw(st.sampled_from(kinds)), draw(st.integers(1, 3))
    vectors = st.lists(values, min_size=width, max_size=width)
    X = draw(st.lists(vectors, min_size=2, max_size=7))
    y = [1, -1, *(draw(st.sampled_from([1, -1])) for _ in X[2:])]
    return X, y, draw(vectors), draw(values)


def reference(X, y, w, b, eta, rule, limit, intercept=True, strict=False):
    """The rows, w, b, loss and number of mistakes after each update."""
    rows = [[Fraction(str(value)) for value in row] for row in X]
    w, b, eta = (
        np.array([Fraction(str(value)) for value in w]),
        Fraction(str(b)),
        Fraction(str(eta)),
    )
    X, steps, position = np.array(rows), [], 0

    def mistakes():
        margins = enumerate(y * (X @ w + b))
        return [i for i, margin in margins if margin < 0 or (margin == 0 and not strict)]

    while (wrong := mistakes()) and len(steps) < limit:
        ahead = [i for i in wrong if i >= position]
        used = {"batch": wrong, "first": wrong[:1], "cyclic": (ahead or wrong)[:1]}[rule]
        for i in used:
            w, b, position = w + eta * y[i] * X[i], b + eta * y[i] * intercept, i + 1
        left = mistakes()
        steps.append(
            (tuple(used), tuple(w), b, -sum(y[i] * (X[i] @ w + b) for i in left), len(left))
        )
    return steps


@pytest.mark.parametrize(
    ("form", "rule"),
    [("primal", "cyclic"), ("primal", "first"), ("dual", "cyclic"), ("batch", "batch")],
)
@given(problems(), ETAS, st.booleans(), st.booleans())
def test_every_step_matches_a_plain_loop(form, rule, problem, eta, intercept, strict):
    X, y, w0, b0 = problem
    b0, conventions = b0 if intercept else 0, {"fit_intercept": intercept, "strict": strict}
    run = trace(X, y, form, "first" if form == "batch" else rule, eta, w0, b0, 25, **conventions)
    expected = reference(X, y, w0, b0, eta, rule, 25, intercept, strict)
    if run.stop_reason == "repeated":
        assert len(expected) == 25
        again, first = expected[run.n_updates :], expected[run.repeats :]
        assert again == first[: len(again)]
        expected = expected[: run.n_updates]
    assert [(s.rows, s.w, s.b, s.loss, s.mistakes) for s in run.steps] == expected
    finished = not expected or expected[-1][-1] == 0
    assert run.converged == (finished and any((*run.w, run.b)))


@given(problems(), ETAS, st.sampled_from(["cyclic", "first", "random", "shuffled"]))
def test_primal_and_dual_agree(problem, eta, order):
    X, y, _, _ = problem
    primal, dual = (trace(X, y, f, order, eta, max_updates=40, seed=3) for f in ("primal", "dual"))
    assert (primal.steps, primal.stop_reason) == (dual.steps, dual.stop_reason)
    weighted = np.array(dual.alpha) * y
    assert tuple(weighted @ np.array([list(map(exact, row)) for row in X])) == primal.w
    assert weighted.sum() == primal.b


@given(problems(), ETAS, st.sampled_from(["primal", "batch", "dual", "pocket"]))
def test_eta_only_rescales_a_run_from_zero(problem, eta, form):
    X, y, _, _ = problem
    plain, scaled = (trace(X, y, form, eta=size, max_updates=40) for size in (1, eta))
    assert [step.rows for step in scaled.steps] == [step.rows for step in plain.steps]
    assert (*scaled.w, scaled.b) == tuple(exact(eta) * value for value in (*plain.w, plain.b))


@given(problems())
def test_the_pocket_holds_the_first_best_weights(problem):
    X, y, w0, b0 = problem
    run, primal = (trace(X, y, form, w0=w0, b0=b0, max_updates=30) for form in ("pocket", "primal"))
    best = min(primal.steps.with_start(), key=lambda step: step.mistakes)
    assert (run.w, run.b, run.result.number) == (best.w, best.b, best.number)


@given(problems(), ETAS)
def test_a_batch_step_goes_down_the_gradient(problem, eta):
    X, y, w0, b0 = problem
    run = trace(X, y, "batch", eta=eta, w0=w0, b0=b0, max_updates=1)
    by_w, by_b = loss_gradient(X, y, w0, b0)
    assert run.w == tuple(np.array(run.w0) - exact(eta) * np.array(by_w))
    assert (run.b, run.last.loss) == (run.b0 - exact(eta) * by_b, loss(X, y, run.w, run.b))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(problems([INTEGERS]), st.integers(1, 8))
def test_the_fast_engine_makes_the_same_updates(problem, epochs):
    X, y, _, _ = problem
    model = rosenblatt.Perceptron(average=False, shuffle=False, max_iter=epochs, tol=None).fit(X, y)
    run = trace(X, y, max_updates=model.n_updates_)
    number = model.n_updates_
    if number > run.n_updates:  # The trace stops at a repeat, while the engine goes round again.
        number = run.repeats + (number - run.repeats) % (run.n_updates - run.repeats)
    step = run.steps.after(number)
    assert (tuple(model.coef_[0]), model.intercept_[0]) == (step.w, step.b)


def test_a_random_order_is_uniform_over_the_mistakes_and_repeatable():
    X, y = [[1], [2], [3], [4], [5]], [1, 1, 1, 0, 0]
    firsts = Counter(
        trace(X, y, order="random", w0=[-1], max_updates=1, seed=seed).steps[0].row
        for seed in range(600)
    )
    assert sorted(firsts) == [0, 1, 2]
    assert min(firsts.values()) > 160
    run = trace(X, y, order="random", w0="random", b0="random")
    assert trace(X, y, order="random", w0="random", b0="random", seed=run.seed).steps == run.steps
    assert trace(X, y, w0="random", seed=1).w0 != trace(X, y, w0="random", seed=2).w0


@given(st.fractions() | st.floats(allow_nan=False, allow_infinity=False).map(exact))
def test_written_numbers_read_back(value):
    assert Fraction(format_exact(value)) == value
    short = format_short(value)
    assert (Fraction(short.lstrip("≈")) == value) != short.startswith("≈")


@given(st.lists(st.decimals(-(10**9), 10**9, places=6) | st.floats(-1e18, 1e18), min_size=2))
def test_an_array_means_what_its_numbers_print_as(values):
    column = np.array(values, float)
    run = trace(column, np.arange(len(column)) % 2, w0=[1], max_updates=0)
    assert run.scores() == tuple(Fraction(repr(value)) for value in column.tolist())


def test_the_dual_form_is_the_same_without_its_gram_matrix(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-3, 4, (30, 3)) / 10, rng.integers(2, size=30)
    settings = {"form": "dual", "eta": 0.3, "w0": [1, 0, -1], "max_updates": 200}
    with_gram = trace(X, y, **settings)
    monkeypatch.setattr("rosenblatt.textbook.tracing._GRAM_ROWS", 0)
    assert trace(X, y, **settings).table().csv() == with_gram.table().csv()
