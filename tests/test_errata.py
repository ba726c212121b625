"""Each entry of docs/errata.md, shown on numbers."""

import numpy as np
import pytest
from scipy.optimize import brentq, linprog, minimize_scalar

import cgmt
from cgmt.theory import minimax
from oracles import cvxpy_fit, gaussian_data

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
