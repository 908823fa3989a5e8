"""The vote against a plain one that stores the weights after every row."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_data import noisy_rows
from plain_loop import one_decimal_data, plain_perceptron
from scipy import sparse

from rosenblatt import VotedPerceptron
from rosenblatt.engine import vote

FORMS = [np.asarray, sparse.csr_array]


def whole_numbers(*arguments):
    """Scores then tie often, and no order of summing changes them."""
    X, y = one_decimal_data(*arguments)
    return np.rint(10 * X), y


def plain_vote(history, X):
    scores = np.array([X @ weights[:, :-1].T + weights[:, -1] for weights in history])
    if scores.shape[2] == 1:
        return np.where(scores[..., 0] > 0, 1, -1).mean(axis=0)
    return np.eye(scores.shape[2])[scores.argmax(axis=2)].mean(axis=0)


@given(
    seed=st.integers(0, 1000),
    rows=st.integers(10, 70),
    width=st.integers(1, 20),
    classes=st.sampled_from([2, 3, 5]),
    rule=st.sampled_from([{}, {"multiclass": "ovr"}, {"margin": 3}, {"fit_intercept": False}]),
    fitted_on=st.sampled_from(FORMS),
    asked_about=st.sampled_from(FORMS),
)
def test_is_freund_and_schapires_vote(seed, rows, width, classes, rule, fitted_on, asked_about):
    X, y = whole_numbers(seed, rows, width, classes)
    new = whole_numbers(seed + 1, 75, width, classes)[0]
    model = VotedPerceptron(max_iter=3, shuffle=False, **rule).fit(fitted_on(X), y)
    shares = plain_vote(plain_perceptron(X, y, 3, **rule)[2], new)
    assert np.array_equal(model.decision_function(asked_about(new)), shares)
    winners = shares > 0 if classes == 2 else shares.argmax(axis=1)
    assert np.array_equal(model.predict(asked_about(new)), winners)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("classes", [2, 4])
def test_too_many_voters_leave_an_even_sample(form, classes, monkeypatch):
    monkeypatch.setattr(vote, "_MERGED_CELLS", 200)
    monkeypatch.setattr(vote, "_LONG_ROW", 2)
    X, y = whole_numbers(0, 100, 5, classes)
    model = VotedPerceptron(max_iter=4, shuffle=False, max_voters=20).fit(form(X), y)
    every_twentieth = plain_perceptron(X, y, 4)[2][19::20]
    assert model.n_voters_ == 20
    assert np.array_equal(model.decision_function(form(X)), plain_vote(every_twentieth, X))


def test_the_sample_votes_as_all_would():
    X, y = noisy_rows(4000, 10, 3)
    whole, sample = (VotedPerceptron(max_voters=most).fit(X, y) for most in (None, 2000))
    assert whole.n_voters_ > 5000
    assert sample.n_voters_ <= 1000
    assert np.mean(whole.predict(X) == sample.predict(X)) > 0.99


def test_stores_updates_and_no_weights():
    X, y = sparse.random_array((500, 1 << 20), density=2e-5, rng=0), np.arange(500) % 2
    model = VotedPerceptron().fit(X, y)
    assert model.n_voters_ > 200
    assert len(pickle.dumps(model)) < 12 * X.nnz + 50 * model.n_updates_


def test_by_default_the_last_weights_win_on_a_gate():
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert VotedPerceptron().fit(corners, [0, 0, 0, 1]).predict(corners).tolist() == [0, 0, 0, 1]
