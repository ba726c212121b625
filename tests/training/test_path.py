import numpy as np
import pytest

import cgmt
from oracles import cvxpy_fit, dual_bound, gaussian_data, objective, zero_threshold


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("shape", [(40, 90), (300, 120)])
def test_default_path_spans_the_thresholds_and_is_certified(shape, attack):
    X, y = gaussian_data(*shape)
    path, limits = (f(X, y, attack=attack, intercept=True) for f in (cgmt.train_path, cgmt.thresholds))
    assert path.coef.shape == (50, shape[1])
    assert path.eps[[0, -1]] == pytest.approx([limits.zero, limits.interpolation or 1e-4 * limits.zero])
    assert not path.coef[0].any()
    for eps, coef, offset, dual in zip(path.eps, path.coef, path.intercept, path.dual, strict=True):
        assert 1 - dual_bound(X, y, eps, attack, dual) / objective(X, y, eps, attack, coef, offset) < 1.01e-8


def test_radii_keep_their_order():
    X, y = gaussian_data(30, 8)
    radii = [0.1, 0, 9, 0.1, 0.3]
    assert cgmt.train_path(X, y, radii).coef == pytest.approx(np.array([cgmt.train(X, y, e).coef for e in radii]))


def test_a_path_is_exact_with_repeated_rows_and_columns():
    X, y = gaussian_data(30, 50)
    X[1], y[1], X[3] = X[0], y[0], X[2]
    X[:, :5] = X[:, 5:10]
    radii = zero_threshold(X, y, "linf", True) * np.array([0.8, 0.4, 0.2, 0.1, 0.05])
    path = cgmt.train_path(X, y, radii, attack="linf", intercept=True)
    for eps, coef, offset in zip(radii, path.coef, path.intercept, strict=True):
        value = objective(X, y, eps, "linf", coef, offset)
        assert value == pytest.approx(objective(X, y, eps, "linf", *cvxpy_fit(X, y, eps, "linf", True)), rel=1e-8)
