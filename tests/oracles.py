"""Independent answers to test against, and data to test on."""

import csv
import sys
import warnings
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import brentq

COMMAND = [sys.executable, "-m", "cgmt_cli"]
ATTACK_ORDER = {"l2": 2, "linf": np.inf, "l3": 3, "l1.5": 1.5}
DUAL_ORDER = {"l2": 2, "linf": 1, "l3": 1.5, "l1.5": 3}


def reference(name):
    with open(Path(__file__).parent / "reference" / f"{name}.csv") as stream:
        return list(csv.DictReader(stream))


def floats(row, *names):
    return {name: float(row[name]) for name in names}


def log_uniform(low, high):
    return st.floats(np.log(low), np.log(high)).map(lambda x: float(np.exp(x)))


def gaussian_data(n, p, seed=0, sigma=1.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    return X, X @ rng.standard_normal(p) / np.sqrt(p) + sigma * rng.standard_normal(n)


def zero_threshold(X, y, attack, intercept=False):
    y = y - intercept * y.mean()
    return np.linalg.norm(X.T @ y, ATTACK_ORDER[attack]) / np.abs(y).sum()


def objective(X, y, eps, attack, coef, intercept=0.0):
    return np.mean((np.abs(y - X @ coef - intercept) + eps * np.linalg.norm(coef, DUAL_ORDER[attack])) ** 2) / 2


def dual_bound(X, y, eps, attack, dual):
    """The certificate's lower bound, with its level found by bracketing."""
    needed = np.linalg.norm(X.T @ dual, ATTACK_ORDER[attack]) / eps

    def shortfall(level):
        return np.maximum(np.abs(dual), level).sum() - needed

    level = 0 if shortfall(0) >= 0 else brentq(shortfall, 0, needed, xtol=1e-300, maxiter=1000)
    return (dual @ y / len(y)) ** 2 / (2 * np.mean(np.maximum(np.abs(dual), level) ** 2))


def solved(problem):
    from cvxpy import SolverError

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # "may be inaccurate" at these tolerances; callers score the point
        try:
            problem.solve(solver="CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12)
        except SolverError:  # so close to rounding, Clarabel gives up on some problems with some BLAS builds
            tolerances = {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10}
            problem.solve(solver="CLARABEL", static_regularization_constant=1e-7, **tolerances)
    return problem.value


def cvxpy_fit(X, y, eps, attack, intercept=False):
    """Coefficients and intercept from CVXPY."""
    import cvxpy as cp

    coef, offset = cp.Variable(X.shape[1]), cp.Variable()
    attacked = cp.abs(y - X @ coef - offset) + eps * cp.norm(coef, DUAL_ORDER[attack])
    solved(cp.Problem(cp.Minimize(cp.sum_squares(attacked) / len(y)), [] if intercept else [offset == 0]))
    return coef.value, float(offset.value) * intercept
