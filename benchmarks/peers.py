"""What users would run without cgmt, and data to run it on."""

import warnings
from functools import cache

import numpy as np
import scipy.linalg

from cgmt.training.threads import one_pool
from timing import best


def gaussian_data(rng, n, p):
    X = rng.standard_normal((n, p))
    return X, X @ rng.standard_normal(p) / np.sqrt(p) + rng.standard_normal(n)


def zero_threshold(X, y, attack):
    return np.linalg.norm(y @ X, 2 if attack == "l2" else np.inf) / np.abs(y).sum()


def tuned_peer(attack):
    from sklearn.linear_model import LassoCV, RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    warnings.filterwarnings("ignore", "Objective did not converge")
    model = RidgeCV(np.logspace(-6, 6, 49)) if attack == "l2" else LassoCV(max_iter=10_000)
    return make_pipeline(StandardScaler(), model)


def ridge_seconds(X, y):
    def solve():
        A = X if len(X) >= X.shape[1] else X.T
        factor = scipy.linalg.cho_factor(A.T @ A + np.eye(A.shape[1]), check_finite=False)
        return scipy.linalg.cho_solve(factor, y @ X) if A is X else scipy.linalg.cho_solve(factor, y) @ X

    with one_pool():  # or this floor would suffer from the two thread pools, and flatter cgmt
        return best(solve, 0.3)


def fastest_solver(build):
    """The time of CVXPY with Clarabel, or with SCS if that is less."""
    clarabel = best(lambda: build().solve(solver="CLARABEL"), 0.1)
    with warnings.catch_warnings(action="ignore"):  # that SCS was stopped
        return min(clarabel, best(lambda: build().solve(solver="SCS", eps=1e-9, time_limit_secs=clarabel), 0.1))


def cvxpy_seconds(X, y, eps, attack):
    import cvxpy as cp

    def lean_model():
        coef, residual, attacked, norm = (
            cp.Variable(X.shape[1]),
            cp.Variable(len(y)),
            cp.Variable(len(y)),
            cp.Variable(),
        )
        constraints = [
            residual == y - X @ coef,
            residual + eps * norm <= attacked,
            -residual + eps * norm <= attacked,
            cp.norm(coef, 2 if attack == "l2" else 1) <= norm,
        ]
        return cp.Problem(cp.Minimize(cp.sum_squares(attacked)), constraints)

    return fastest_solver(lean_model)


@cache
def standard_fit_seconds(n, p, attack):
    """CVXPY on Gaussian data at 0.3 of the zero threshold, with that data and radius."""
    X, y = gaussian_data(np.random.default_rng([n, p]), n, p)
    eps = 0.3 * zero_threshold(X, y, attack)
    return cvxpy_seconds(X, y, eps, attack), X, y, eps
