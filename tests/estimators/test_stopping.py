"""A default fit ends early where rows conflict, and nowhere else."""

import numpy as np
import pytest
from scipy import optimize, sparse

from rosenblatt import Perceptron, PocketPerceptron

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(rows, width, classes=2, wrong=0, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, width))
    y = (X @ random.standard_normal((width, classes))).argmax(axis=1)
    y[:wrong] = (y[:wrong] + 1) % classes
    return X, y


def text(seed=0):
    random = np.random.default_rng(seed)
    X = sparse.random_array((1500, 3000), density=0.004, format="csr", rng=random)
    return sparse.vstack([X, X[:1]], format="csr"), np.append(random.integers(2, size=1500), 0)


def is_separable(X, y):
    z = np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    plan = optimize.linprog(np.zeros(z.shape[1]), -z, -np.ones(len(z)), bounds=(None, None))
    return plan.status == 0


@pytest.mark.parametrize("settings", [{}, {"multiclass": "ovr"}, {"fit_intercept": False}])
@pytest.mark.parametrize(("rows", "width", "classes"), [(600, 4, 2), (900, 60, 2), (700, 9, 3)])
def test_a_noisy_table_ends_soon_with_the_model_of_that_many_epochs(rows, width, classes, settings):
    X, y = table(rows, width, classes, wrong=rows // 10)
    model = Perceptron(**settings).fit(X, y)
    assert (model.stop_reason_, model.n_iter_ < 50) == ("plateau", True)
    fixed = Perceptron(tol=None, max_iter=model.n_iter_, **settings).fit(X, y)
    np.testing.assert_array_equal(model.coef_, fixed.coef_)


def test_only_tables_that_a_linear_program_rejects_end_early():
    verdicts = []
    for seed in range(60):
        X, y = table(150 + 5 * seed, 2 + seed % 17, wrong=seed % 3, seed=seed)
        X *= 10.0 ** np.random.default_rng(seed).integers(-1, 2, X.shape[1])
        verdicts.append((is_separable(X, y), Perceptron().fit(X, y).stop_reason_ == "plateau"))
    assert (True, True) not in verdicts
    assert verdicts.count((True, False)) > 15
    assert verdicts.count((False, True)) > 5 * verdicts.count((False, False))


@pytest.mark.parametrize("gap", [1e-3, 1e-6, 1e-9])
def test_a_thin_gap_is_not_a_conflict(gap):
    along = np.random.default_rng(0).standard_normal(300)
    y = np.arange(300) % 2
    X = np.column_stack([along, 1 + along + gap * y])
    assert Perceptron().fit(X, y).stop_reason_ != "plateau"


def test_collinear_and_rare_columns_hide_no_conflict():
    X, y = table(1000, 5, wrong=100)
    categories = np.minimum(np.random.default_rng(1).geometric(0.3, 1000), 19)
    X = np.column_stack([X, X[:, 0] - X[:, 1], np.eye(20)[categories]])
    for dtype in (np.float64, np.float32):
        assert Perceptron().fit(X.astype(dtype), y).n_iter_ < 50


def test_equal_rows_end_a_run_on_text_only_if_their_labels_differ():
    X, y = text()
    y[0] = 0
    assert Perceptron().fit(X, y).converged_
    y[0] = 1
    model = Perceptron().fit(X, y)
    assert (model.stop_reason_, model.n_iter_ < 15) == ("plateau", True)
    assert Perceptron().fit(X, y, sample_weight=np.arange(len(y)) > 0).converged_


def test_a_fixed_intercept_can_separate_what_the_origin_cannot():
    X = np.linspace(1, 2, 400)[:, None]
    y = X[:, 0] > 1.5
    settings = {"fit_intercept": False, "eta0": 0.3}
    assert Perceptron(**settings).fit(X, y).stop_reason_ == "plateau"
    assert Perceptron(**settings).fit(X, y, intercept_init=[-3.0]).stop_reason_ != "plateau"


@pytest.mark.parametrize("classes", [2, 4])
def test_the_last_epoch_is_the_same_in_any_layout(classes):
    X, y = table(800, 12, classes, wrong=3)
    words, topics = text()
    topics[0] = 1
    for rows, labels in ((sparse.csr_array(np.where(X > -1, X, 0)), y), (words, topics)):
        first, second = (Perceptron().fit(form, labels) for form in (rows, rows.toarray()))
        assert (first.stop_reason_, first.n_iter_) == ("plateau", second.n_iter_)
        np.testing.assert_array_equal(first.coef_, second.coef_)


def test_the_pocket_and_a_layer_go_on_past_a_conflict():
    X, y = table(200, 3, wrong=20)
    assert PocketPerceptron().fit(X, y).n_iter_ == 1000
    assert Perceptron().fit(X, np.column_stack([y, X[:, 0] > 0])).n_iter_ == 1000


def test_an_order_drawn_on_another_thread_is_the_same():
    X, y = table(140_000, 3, wrong=9000)
    one, two = (Perceptron(max_iter=2, tol=None, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    np.testing.assert_array_equal(one.coef_, two.coef_)
