"""The dual form against the primal, a plain dual loop and SVC."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noisy_data import noisy_rows
from plain_loop import one_decimal_data
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from rosenblatt import InputError, KernelPerceptron, Perceptron

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
RULES = st.fixed_dictionaries(
    {
        "average": st.sampled_from(["auto", True, False]),
        "margin": st.sampled_from([0, 2.5]),
        "multiclass": st.sampled_from(["joint", "ovr"]),
        "fit_intercept": st.booleans(),
        "shuffle": st.booleans(),
        "eta0": st.sampled_from([1, 0.5]),
        "class_weight": st.sampled_from([None, {0: 2}, {1: 0}]),
        "tol": st.sampled_from([None, 1e-3]),
    }
)


def plain_dual(gram, y, epochs, margin):
    """Each row's averaged coefficient, for two classes."""
    signs, alpha, total = 2 * y - 1, np.zeros(len(y)), np.zeros(len(y))
    for row in [*range(len(y))] * epochs:
        if signs[row] * (alpha @ gram[row] + alpha.sum()) <= margin:
            alpha[row] += signs[row]
        total += alpha
    return total / (epochs * len(y))


@given(st.integers(0, 1000), st.integers(12, 300), st.sampled_from([2, 4]), RULES)
def test_dot_products_give_the_primal_model(seed, rows, classes, rule):
    X, y = one_decimal_data(seed, rows, 12, classes)
    X, rule = np.rint(10 * X), rule | {"max_iter": 4}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        primal = Perceptron(**rule).fit(X, y)
    linear = KernelPerceptron(kernel="linear", **rule).fit(X, y)
    assert np.array_equal(linear.coef_, primal.coef_)
    assert np.array_equal(linear.decision_function(X), primal.decision_function(X))
    for model in (
        linear,
        KernelPerceptron(kernel="precomputed", **rule).fit(X @ X.T, y),
        KernelPerceptron(kernel="poly", degree=1, gamma=1, coef0=0, **rule).fit(X, y),
    ):
        assert model.mistakes_.tolist() == primal.mistakes_.tolist()
        assert np.allclose(model.dual_coef_ @ X[model.support_], primal.coef_)
        assert np.allclose(model.intercept_, primal.intercept_)


def test_by_default_the_linear_kernel_is_the_default_perceptron():
    X, y = noisy_rows(200, 5, 3)
    linear, primal = KernelPerceptron(kernel="linear").fit(X, y), Perceptron().fit(X, y)
    assert np.array_equal(linear.decision_function(X), primal.decision_function(X))


def test_by_default_noisy_labels_are_learned_nearly_as_svc_does():
    X, y = noisy_rows(5000, 10, noise=0.3)
    ours, svc = (
        m.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for m in (KernelPerceptron(), SVC())
    )
    assert ours > svc - 0.04


def test_the_three_points_of_the_book():
    gram = [[18, 21, 6], [21, 25, 7], [6, 7, 2]]
    model = KernelPerceptron(kernel="precomputed", margin=0, shuffle=False).fit(gram, [1, 1, -1])
    assert (model.support_.tolist(), model.dual_coef_.tolist()) == ([0, 2], [[2, -5]])
    assert model.intercept_.tolist() == [-3]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "options"),
    [("rbf", {"gamma": 0.3}), ("poly", {"gamma": 0.5, "degree": 4, "coef0": 2})],
)
def test_matches_a_plain_dual_loop(kernel, options, form):
    X, y = noisy_rows(900, 4, noise=0.4)
    X[np.abs(X) < 0.3] = 0
    (X, new), y = np.split(X, [700]), y[:700]
    rule = {"average": True, "margin": 0.3, "shuffle": False, "max_iter": 3}
    model = KernelPerceptron(kernel=kernel, **options, **rule).fit(form(X), y)
    alpha = plain_dual(pairwise_kernels(X, metric=kernel, **options), y, 3, 0.3)
    expected = pairwise_kernels(new, X, kernel, **options) @ alpha + alpha.sum()
    assert model.support_.tolist() == np.flatnonzero(alpha).tolist()
    assert np.allclose(model.decision_function(new), expected, rtol=1e-10, atol=1e-10)


def test_the_rbf_kernel_is_accurate_at_every_distance():
    model = KernelPerceptron(gamma=1, margin=0, fit_intercept=False, class_weight={0: 0}).fit(
        [[0], [9]], [1, 0]
    )
    distances = np.linspace(0, 24, 5000)
    values = model.decision_function(distances[:, None])
    assert np.allclose(values, np.exp(-(distances**2)), rtol=1e-12, atol=0)
    assert model.decision_function([[30], [1e150]]).tolist() == [0, 0]


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("seed", range(3))
def test_learns_xor(kernel, seed):
    model = KernelPerceptron(kernel=kernel, random_state=seed).fit(CORNERS, [0, 1, 1, 0])
    assert model.converged_
    assert model.predict(CORNERS).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_gamma_is_scikit_learns(gamma):
    X, y = noisy_rows(100, 3)
    X = np.maximum(0, 5 * X + 1)
    named, number = (
        KernelPerceptron(gamma=g).fit(X, y) for g in (gamma, SVC(gamma=gamma).fit(X, y)._gamma)
    )
    assert np.allclose(named.decision_function(X), number.decision_function(X))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_far_from_zero_learn_as_well(form):
    X, y = noisy_rows(300, 3)
    X = np.rint(X * 64) / 64
    near, far = (KernelPerceptron(max_iter=5, gamma=0.5).fit(form(X + d), y) for d in (0, 1.7e9))
    assert np.allclose(near.decision_function(X), far.decision_function(form(X + 1.7e9)))


def test_the_cache_bounds_memory_and_leaves_the_model_alone():
    X, y = noisy_rows(3000, 50, 3)
    KernelPerceptron(max_iter=2).fit(X, y)  # Compiling takes memory of its own.
    coefficients = []
    for megabytes in (0, 5, 200):
        tracemalloc.start()
        model = KernelPerceptron(cache_size=megabytes, max_iter=4).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < megabytes * 2**20 + 4 * X.nbytes
        coefficients.append(model.dual_coef_.tolist())
    assert coefficients[0] == coefficients[1] == coefficients[2]


def test_cross_validation_cuts_a_precomputed_kernel_both_ways():
    X, y = noisy_rows(150, 3, 3)
    gram = pairwise_kernels(X, metric="rbf", gamma=0.5)
    ours = cross_val_score(KernelPerceptron(kernel="precomputed", max_iter=9), gram, y)
    assert ours.tolist() == cross_val_score(KernelPerceptron(gamma=0.5, max_iter=9), X, y).tolist()
    with pytest.raises(InputError, match="square"):
        KernelPerceptron(kernel="precomputed").fit(X, y)


def test_overflow_is_an_error():
    with pytest.raises(InputError, match="overflow"):
        KernelPerceptron(kernel="poly", gamma=1e10, degree=50).fit(CORNERS, [0, 1, 1, 0])
    with pytest.raises(InputError, match="overflow"):
        KernelPerceptron().fit(np.multiply(CORNERS, 1e200), [0, 1, 1, 0])
    with pytest.raises(InputError, match=r"overflow.*row 1"):
        KernelPerceptron().fit(CORNERS, [0, 1, 1, 0]).predict([[0, 0], [1e200, 0]])


def test_pendigits_within_half_a_point_of_svc(shared_data):
    train, test = (
        np.loadtxt(shared_data / f"uci/pendigits.{part}", delimiter=",") for part in ("tra", "tes")
    )
    model = KernelPerceptron().fit(train[:, :-1] / 100, train[:, -1])
    assert model.score(test[:, :-1] / 100, test[:, -1]) > 0.977
