import math

import numpy as np
import pytest

from rosenblatt import InputError, gradient_descent


def parabola(scale=1.0, **settings):
    return gradient_descent(lambda t: scale * t**2, lambda t: 2 * scale * t, 1, **settings)


def test_the_path_halves_until_the_value_settles():
    descent = parabola(eta=0.25, eps=0.01)
    assert descent.path.tolist() == [1, 0.5, 0.25, 0.125, 0.0625, 0.03125]
    assert descent.values.tolist() == (descent.path**2).tolist()
    assert (descent.stop_reason, descent.converged, descent.n_steps) == ("value", True, 5)


def test_a_steep_function_is_stopped_by_the_step_rule():
    descent = parabola(scale=2**20, eta=2**-22, eps=0.01)
    assert (descent.stop_reason, descent.converged, descent.point) == ("step", True, 2**-7)


def test_vectors_reach_the_least_squares_answer():
    A, target = np.array([[1, 2], [3, -1], [0, 1]]), np.array([1, 2, 3])
    descent = gradient_descent(
        lambda t: ((A @ t - target) ** 2).sum(),
        lambda t: 2 * A.T @ (A @ t - target),
        [0, 0],
        0.02,
        1e-14,
    )
    assert descent.point == pytest.approx(np.linalg.lstsq(A, target)[0], abs=1e-5)


@pytest.mark.parametrize("eta", [1.0001, 1.5, 1e200])
def test_divergence_is_reported_however_slow(eta):
    descent = parabola(eta=eta)
    assert (descent.stop_reason, descent.converged) == ("diverged", False)
    assert np.isfinite(descent.values).all()


def test_overflow_inside_f_is_divergence():
    assert gradient_descent(math.cosh, math.sinh, 5, 1, 1e-9).stop_reason == "diverged"


def test_the_limit_is_not_divergence():
    descent = parabola(eta=1e-4, eps=1e-12, max_steps=50)
    assert (descent.stop_reason, descent.converged, descent.n_steps) == ("limit", False, 50)


def test_bouncing_across_the_valley_is_not_convergence():
    descent = parabola(eta=1)
    assert (descent.stop_reason, descent.converged) == ("value", False)


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="eps must be above 0"):
        parabola(eps=0)
    with pytest.raises(InputError, match="gradient returned 1 values instead of 2"):
        gradient_descent(sum, sum, [1, 2])
