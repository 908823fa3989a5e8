import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from proofs.by_hand import assert_proven, gaussian
from scipy import sparse
from sklearn import datasets

from rosenblatt import separability
from rosenblatt.files.labelled import read_labelled

SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def decide(X, y, **options):
    return assert_proven(separability(X, y, **options), X, y)


def count_separable(points, **options):
    """How many labellings that use both classes are separable. Each has a mirror image."""
    labellings = list(itertools.product([0, 1], repeat=len(points) - 1))[1:]
    return 2 * sum(decide(points, (0, *labels), **options) for labels in labellings)


def test_the_gates():
    verdict = separability(SQUARE, [0, 0, 0, 1])
    assert (verdict.w, verdict.b) == ((2, 2), -3)
    verdict = separability(SQUARE, [0, 1, 1, 0])
    assert not verdict
    assert (verdict.rows, verdict.weights) == ((0, 1, 2, 3), (Fraction(1, 2),) * 4)


def test_102_labellings_of_the_cube_are_separable():
    assert count_separable(list(itertools.product([0, 1], repeat=3))) == 102


@pytest.mark.parametrize(("rows", "columns"), [(7, 2), (8, 3), (8, 5)])
def test_points_in_general_position_follow_covers_formula(rows, columns):
    points = np.random.default_rng(rows).standard_normal((rows, columns))
    cover = 2 * sum(math.comb(rows - 1, k) for k in range(columns + 1))
    assert count_separable(points) == cover - 2


def test_half_of_random_labellings_are_separable_at_covers_threshold():
    random = np.random.default_rng(0)
    points = random.standard_normal((30, 15))
    labellings = random.random((200, 30)) < 0.5
    separable = [separability(points, y, fit_intercept=False).separable for y in labellings]
    assert 0.4 < np.mean(separable) < 0.6


@pytest.mark.parametrize(
    ("X", "y", "separable"),
    [
        ([[0], [1e-9]], [0, 1], True),
        ([[1.7e9], [1.7e9 + 1]], [0, 1], True),
        ([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], [1, 0, 1], False),
        ([[0.1, 0.3], [0.2, 0.6000000000000001], [0.3, 0.9]], [1, 0, 1], True),
        ([[Fraction(x) for x in p] for p in ((0.1, 0.3), (0.2, 0.6), (0.3, 0.9))], [1, 0, 1], True),
        ([[-1e200], [1e-200], [2e-200], [1e200]], [0, 0, 1, 1], True),
        ([[-1e200], [2e-200], [1e-200], [1e200]], [0, 0, 1, 1], False),
        ([[5e-324], [1e-323]], [0, 1], True),
        ([[-1.7e308, 1.7e308], [1.7e308, 1.7e308], [0, 1.7e308]], [0, 0, 1], False),
        ([[0, 0], [0, 0]], [0, 1], False),
    ],
)
def test_traps_for_solvers(X, y, separable):
    assert decide(X, y) == separable


@pytest.mark.parametrize("flipped", [0, 0.1])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X.astype(np.float32),
        lambda X: X + 1.7e9,
        lambda X: X * 10.0 ** np.linspace(-200, 200, X.shape[1]),
        lambda X: np.column_stack([X, np.full(len(X), 7.5), np.zeros(len(X))]),
        lambda X: np.column_stack([X, X[:, :2]]),
        lambda X: np.column_stack([X, X @ np.linspace(0.1, 1, X.shape[1])]),
        lambda X: sparse.csr_array(X + 1e6),
    ],
    ids=["plain", "float32", "offset", "scales", "constant", "copies", "rounded sum", "sparse"],
)
def test_awkward_columns_leave_the_answer_alone(change, flipped):
    X, y = gaussian(400, 8, flipped)
    assert decide(change(X), y) == (not flipped)


@pytest.mark.parametrize(
    ("shape", "flipped"), [((600, 140), 0), ((600, 140), 0.4), ((20, 500), 0.5)]
)
def test_many_columns(shape, flipped):
    X, y = gaussian(*shape, flipped)
    assert decide(X.round(5), y) == (not flipped or shape[0] < shape[1])


def test_one_wrong_label_among_many_rows_is_in_the_witness():
    X, y = gaussian(20_000, 10)
    y[12_345] ^= True
    verdict = separability(X, y)
    assert not assert_proven(verdict, X, y)
    assert 12_345 in verdict.rows


@pytest.mark.parametrize("gap", [1, 0, -1])
def test_a_tie_in_the_fortieth_place_is_settled(gap):
    X = np.vectorize(Fraction)(np.random.default_rng(0).integers(-50, 50, (200, 6)).astype(object))
    y = np.arange(200) % 2
    X[:, 0] = (abs(X[:, 0]) + 1) * (2 * y - 1)
    X[:60, 0] = Fraction(gap, 10**40) * (2 * y[:60] - 1)
    X[:, 0] += X[:, 1:].sum(axis=1)
    assert decide(X, y) == (gap > 0)


def test_rounding_noise_can_separate_data_of_low_rank():
    random = np.random.default_rng(0)
    X = random.standard_normal((25, 2)) @ random.standard_normal((2, 30))
    assert decide(X, np.arange(25) % 2)


def test_identical_rows_are_the_preferred_witness():
    X, y = gaussian(500, 5, 0.3)
    X[400], y[400] = X[17], not y[17]
    verdict = separability(X, y)
    assert (verdict.rows, verdict.weights, verdict.identical) == ((17, 400), (1, 1), True)
    assert "rows 17 and 400 are identical" in verdict.explain()


def test_without_an_intercept():
    assert decide([[1], [2]], [0, 1])
    assert not decide([[1], [2]], [0, 1], fit_intercept=False)
    assert decide([[-1, 1], [2, 1]], [0, 1], fit_intercept=False)
    assert separability([[1], [0]], [0, 1], fit_intercept=False).rows == (1,)


def wide_counts():
    random = np.random.default_rng(0)
    words = (random.pareto(0.3, (600, 12)) % 5e6).astype(int)
    X = sparse.csr_array((np.ones(7200), (np.repeat(np.arange(600), 12), words.ravel() % 20_000)))
    return X, X @ random.standard_normal(X.shape[1]) > 0


def test_wide_sparse_rows_are_never_made_dense(monkeypatch):
    X, y = wide_counts()
    toarray = sparse.csr_array.toarray

    def guarded(matrix, *arguments, **options):
        assert math.prod(matrix.shape) <= 600 * 600
        return toarray(matrix, *arguments, **options)

    monkeypatch.setattr(sparse.csr_array, "toarray", guarded)
    verdict = separability(X, y)
    assert (np.sign(X @ np.array(verdict.w, float) + float(verdict.b)) == 2 * y - 1).all()


@pytest.mark.parametrize(("parts", "separable"), [(4, False), (3, True)])
def test_a_wide_sparse_row_that_is_a_mean_of_the_other_class(parts, separable):
    """A mean of three is rounded, which moves it out of the hull by a hair."""
    X, y = wide_counts()
    sources = np.flatnonzero(y)[10 : 10 + parts]
    X = sparse.vstack([X, sparse.csr_array(X[sources].sum(axis=0)[None] / parts)], format="csr")
    y = np.append(y, False)
    verdict = separability(X, y)
    assert verdict.separable == separable
    assert verdict.verify(X, y)
    assert separable or verdict.rows == (*sources, 600)


NUDGES = st.sampled_from([0, 0, 0, 1e-9, -1e-13, 2e-16, -2e-16, 1e-200])


@st.composite
def near_ties(draw):
    """Points on a small grid, many collinear or repeated, nudged, scaled and moved."""
    rows, columns = draw(st.integers(2, 10)), draw(st.integers(1, 4))
    cell = st.builds(lambda k, nudge: k / 10 + nudge, st.integers(-2, 2), NUDGES)
    X = np.reshape(
        draw(st.lists(cell, min_size=rows * columns, max_size=rows * columns)), (rows, -1)
    )
    X = X * draw(st.sampled_from([1, 1e-200, 1e200])) + draw(st.sampled_from([0, 0, 1.7e9]))
    return X, [0, 1, *draw(st.lists(st.integers(0, 1), min_size=rows - 2, max_size=rows - 2))]


@given(near_ties(), st.booleans())
def test_near_ties_get_one_proven_answer_by_every_route(data, fit_intercept):
    X, y = data
    answer = decide(X, y, fit_intercept=fit_intercept)
    assert decide(sparse.csr_array(X), y, fit_intercept=fit_intercept) == answer
    wide = sparse.block_diag([X, np.ones((1, 501))], format="csr")  # A row that is free to move.
    verdict = separability(wide, [*y, 0], fit_intercept=fit_intercept)
    assert (verdict.separable, verdict.verify(wide, [*y, 0])) == (answer, True)


@pytest.mark.parametrize("lie", [None, 1.0])
@pytest.mark.parametrize("flipped", [0, 0.3])
def test_a_solver_that_lies_changes_nothing(monkeypatch, flipped, lie):
    def lying(block, targets):
        return np.ones(len(block)), lie and np.ones(block.shape[1])

    monkeypatch.setattr("rosenblatt.proofs.least_distance.solve_block", lying)
    assert decide(*gaussian(40, 3, flipped)) == (not flipped)


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array, lambda X: X + 1e9])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_long_witness_has_exact_weights_whatever_becomes_of_the_data(form, fit_intercept):
    X, y = gaussian(300, 30, 0.2)
    given_X = form(X)
    verdict = separability(given_X, y, fit_intercept=fit_intercept)
    given_X *= 0
    assert not assert_proven(pickle.loads(pickle.dumps(verdict)), form(X), y)


def test_many_columns_of_which_some_repeat():
    X, y = gaussian(700, 130, 0.3)
    X = np.column_stack([np.zeros(700), X[:, :9], X]).round(2)
    assert not decide(X, y)


def test_each_class_stands_against_the_rest():
    X, y = datasets.load_digits(return_X_y=True)
    verdicts = separability(X, y)
    assert [digit for digit, verdict in verdicts.items() if not verdict] == [8, 9]
    assert verdicts.separable
    assert verdicts.verify(X, y)
    assert not assert_proven(verdicts[8], X, y)


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer])
def test_separable_sets_of_scikit_learn(load):
    verdict = separability(*load(return_X_y=True))
    assert verdict.separable
    assert verdict.verify(*load(return_X_y=True))


@pytest.mark.parametrize(
    ("name", "label", "separable"),
    [
        ("sonar.csv", None, True),
        ("agaricus-lepiota.data", 1, True),
        ("banknote_authentication.csv", None, False),
        ("spambase.data", None, False),
        ("adult-train.csv", None, False),
    ],
)
def test_public_sets_without_their_repeated_rows(shared_data, name, label, separable):
    data = read_labelled(shared_data / "uci" / name, label=label)
    _, first = np.unique(data.X, axis=0, return_index=True)
    X, y = data.X[first], data.y[first]
    verdict = separability(X, y)
    assert verdict.separable == separable
    assert verdict.verify(X, y) if separable else not assert_proven(verdict, X, y)


def test_news_topics_by_word_counts(shared_data):
    from sklearn.feature_extraction.text import CountVectorizer

    lines = (shared_data / "text" / "r8-train-all-terms.txt").read_text().splitlines()
    y, texts = zip(*(line.split("\t") for line in lines), strict=True)
    X = CountVectorizer().fit_transform(texts)
    verdicts = separability(X, y)
    assert {topic for topic in verdicts if not verdicts[topic]} == {"interest", "money-fx"}
    assert verdicts.verify(X, y)


def test_the_larger_label_is_positive_whatever_it_spells():
    verdict = separability([[0], [1]], ["+", "-"])
    assert verdict.positive == "-"
    assert verdict.b < 0 < verdict.w[0] + verdict.b
