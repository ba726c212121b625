import numpy as np
import pytest

import cgmt
from oracles import cvxpy_fit, dual_bound, gaussian_data, objective, zero_threshold


def assert_certified(X, y, eps, attack, intercept, fit):
    """Check the fit's claims from its coefficients and dual vector alone."""
    value = objective(X, y, eps, attack, fit.coef, fit.intercept)
    assert fit.objective == pytest.approx(value, rel=1e-9)
    assert fit.gap <= 1e-8
    if intercept:
        assert abs(fit.dual.sum()) <= 1e-12 * np.abs(fit.dual).sum()
    assert 1 - dual_bound(X, y, eps, attack, fit.dual) / value <= 1.01e-8
    return value


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(60, 20), (40, 40), (25, 70), (150, 110)])
def test_matches_cvxpy(shape, intercept, attack):
    X, y = gaussian_data(*shape)
    for share in (0.001, 0.02, 0.1, 0.5, 0.99):
        eps = share * zero_threshold(X, y, attack, intercept)
        value = assert_certified(
            X, y, eps, attack, intercept, cgmt.train(X, y, eps, attack=attack, intercept=intercept)
        )
        assert value <= objective(X, y, eps, attack, *cvxpy_fit(X, y, eps, attack, intercept)) * (1 + 1e-8)
