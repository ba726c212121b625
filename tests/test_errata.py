"""Each entry of docs/errata.md, shown on numbers."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import brentq, linprog, minimize_scalar

import cgmt
from cgmt.theory import minimax
from oracles import cvxpy_fit, gaussian_data, solved

C = np.sqrt(2 / np.pi)


def largest_curvature_in_the_maximised_variables(point, setting):
    gradient = [
        np.subtract(minimax.gradient(point + h, setting), minimax.gradient(point - h, setting))
        for h in 1e-6 * np.eye(5)
    ]
    return np.linalg.eigvalsh(np.array(gradient)[1:4, 1:4] / 2e-6).max()


def test_lemma_6_2_d_is_not_concave_everywhere():
    setting = (2, 0.5, 1, 1)
    assert largest_curvature_in_the_maximised_variables((1, 1, 3, 1, 1), setting) == pytest.approx(0.595, abs=1e-3)
    s = cgmt.saddle(2, 0.5)
    assert s.gamma <= np.hypot(s.beta, s.tau_h / s.alpha)
    assert largest_curvature_in_the_maximised_variables((s.alpha, s.beta, s.gamma, s.tau_h, s.tau_g), setting) < 0


def test_equation_6_50_misses_the_limit():
    def risk_from(denominator):
        def mismatch(gamma):
            A = np.hypot(1 + gamma, gamma)
            return gamma - (0.25 + C * 0.5 * A) / denominator(A)

        gamma = brentq(mismatch, 0, 10)
        return 1 + (gamma / (1 + gamma)) ** 2

    limit = cgmt.predict(1e10, 0.5).sr
    assert risk_from(lambda A: 1 - (0.5 / A) ** 2) == pytest.approx(1.34192, abs=1e-5)
    assert risk_from(lambda A: 1 + C * 0.5 / A) == pytest.approx(limit, rel=1e-9)


def test_the_corrected_radius_reaches_the_front():
    front = cgmt.pareto([0, 0.3, 1, 5])
    assert cgmt.predict(1e10, np.asarray(front.matching_eps), eps_test=0.5).ar == pytest.approx(front.ar, rel=1e-9)


def test_equation_a_2_has_the_right_factor():
    delta = 3
    stated = -2 * C * delta**1.5 / (delta - 1) ** 2 / np.sqrt(delta)
    assert np.diff(cgmt.predict(delta, [0, 1e-8]).sr)[0] / 1e-8 == pytest.approx(stated, rel=1e-5)


def test_where_the_harm_starts_at_delta_10():
    least = minimize_scalar(lambda eps: cgmt.predict(10, eps).sr, bounds=(0, 0.5), options={"xatol": 1e-8}).x
    assert least == pytest.approx(0.11708, abs=1e-5)
    assert brentq(lambda eps: cgmt.predict(10, eps).sr - 10 / 9, 0.1, 0.5) == pytest.approx(0.23009, abs=1e-5)


def test_theorem_1_needs_the_dual_of_least_peak():
    X = gaussian_data(20, 40)[0]
    y = X[:, 0] - 2 * X[:, 1]
    some_dual = linprog(-y, A_ub=np.vstack([X.T, -X.T]), b_ub=np.ones(80), bounds=(None, None)).x
    eps = 1.2 / (20 * np.abs(some_dual).max())
    assert eps < cgmt.thresholds(X, y, attack="linf").interpolation
    assert X @ cvxpy_fit(X, y, eps, "linf")[0] == pytest.approx(y, abs=1e-6)


def surrogate_fit(X, y, eps):
    """The minimiser of Proposition 4's surrogate, for ℓ∞."""
    coef = cp.Variable(X.shape[1])
    solved(
        cp.Problem(cp.Minimize(cp.sum_squares(y - X @ coef) / len(y) + cp.square(eps * cp.norm1(coef) + np.mean(y))))
    )
    return coef.value


def test_proposition_4_needs_a_strict_inequality():
    x, y = np.array([[3.0], [1], [-2], [-2]]), np.array([1.0, 20, 2, 2])
    at_equality = cgmt.train(x, y, 0.34, attack="linf").coef
    assert at_equality == pytest.approx(np.min(y / np.abs(x[:, 0])))
    assert abs(surrogate_fit(x, y, 0.34) - at_equality) > 0.01

    X, y = gaussian_data(50, 4)
    X, y = X - X.mean(axis=0), y + 20
    coef = cgmt.train(X, y, 0.01, attack="linf").coef
    assert 0 < np.abs(coef).sum() < np.min(y / np.abs(X).max(axis=1))
    assert coef == pytest.approx(surrogate_fit(X, y, 0.01), abs=1e-6)


def test_proposition_6_has_the_radius_over_root_n():
    (X, y), eps, coef = gaussian_data(30, 5), 0.6, cp.Variable(5)
    # The worst case is convex in Δ, and its columns do best along ± one unit vector: try every sign pattern.
    worst = [cp.norm(y - X @ coef) + eps * np.array(signs) @ coef for signs in itertools.product([-1, 1], repeat=5)]
    solved(cp.Problem(cp.Minimize(cp.maximum(*worst))))
    residual = y - X @ coef.value
    attack = -eps * np.outer(residual / np.linalg.norm(residual), np.sign(coef.value))
    assert np.linalg.norm(y - (X + attack) @ coef.value) == pytest.approx(max(each.value for each in worst))
    right, as_printed = cgmt.train_baseline("sqrt-lasso", X, y, [eps / np.sqrt(30), eps]).coef
    assert right == pytest.approx(coef.value, abs=1e-5)
    assert np.abs(as_printed - coef.value).max() > 0.1


def test_pca_needs_the_positive_part():
    # The attacker can remove a score of 0.1 altogether, and has no reason to push it past zero.
    assert cgmt.adversarial_pca([[3.0], [0.1]], 1).variance == pytest.approx([(3 - 1) ** 2 / 2])
