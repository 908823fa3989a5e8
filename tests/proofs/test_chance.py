import itertools
import math

import numpy as np
import pytest
from proofs.by_hand import gaussian
from scipy import sparse

from rosenblatt import separability


def cover(rows, rank):
    return sum(math.comb(rows - 1, k) for k in range(rank)) / 2 ** (rows - 1)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_chance_is_the_share_of_labellings_that_are_separable(fit_intercept):
    X = np.random.default_rng(0).random((7, 2))  # All on one side of the origin.
    labellings = list(itertools.product([0, 1], repeat=6))[1:]
    verdicts = [separability(X, (0, *y), fit_intercept=fit_intercept) for y in labellings]
    assert verdicts[0].chance == pytest.approx((1 + sum(map(bool, verdicts))) / 64)


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
def test_repeated_rows_and_dependent_columns_do_not_count(form):
    X, y = gaussian(22, 10)
    X = (100 * X).round()
    X = np.column_stack([X, X[:, :5] - X[:, 5:], np.full(22, 3), np.zeros(22)])
    assert separability(form(np.tile(X, (200, 1))), np.tile(y, 200)).chance == pytest.approx(0.5)


def test_one_hot_columns_count_by_their_rank():
    cells = np.array(list(itertools.product(range(3), range(4))))
    X = np.hstack([np.eye(3)[cells[:, 0]], np.eye(4)[cells[:, 1]]])
    X = sparse.block_diag([X, np.eye(2)], format="csr")
    assert separability(X, np.arange(14) % 2).chance == pytest.approx(cover(14, 8))


def test_random_labels_on_embeddings_come_with_a_warning():
    X, y = gaussian(200, 150, flipped=0.5)
    verdict = separability(X, y)
    assert (verdict.separable, verdict.chance) == (True, pytest.approx(cover(200, 151)))
    assert "expected by chance" in verdict.explain()
    assert "expected by chance" in separability(X, np.arange(200) % 3).explain()


@pytest.mark.parametrize("rows", [200, 5000])
def test_separability_that_means_something_comes_with_none(rows):
    verdict = separability(*gaussian(rows, 5))
    assert verdict.chance == pytest.approx(cover(rows, 6), rel=1e-9, abs=0)
    assert "chance" not in verdict.explain()
