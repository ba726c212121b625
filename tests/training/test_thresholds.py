import numpy as np
import pytest
from scipy.optimize import linprog

import cgmt
from oracles import ATTACK_ORDER, cvxpy_fit, gaussian_data, objective


def sparse_noiseless():
    X = gaussian_data(20, 40)[0]
    return X, X[:, 0] - 2 * X[:, 1]


def repeated_rows():
    X, y = gaussian_data(12, 30)
    return X[[*range(12), 0, 0, 5, 7]], y[[*range(12), 0, 0, 5, 7]]


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    "data", [gaussian_data(15, 40), gaussian_data(30, 4, sigma=0), sparse_noiseless(), repeated_rows()]
)
def test_cvxpy_changes_character_at_both_thresholds(data, intercept, attack):
    X, y = data
    limits = cgmt.thresholds(X, y, attack=attack, intercept=intercept)
    below, above, almost, past = (
        cvxpy_fit(X, y, eps, attack, intercept)
        for eps in (0.98 * limits.interpolation, 1.02 * limits.interpolation, 0.99 * limits.zero, 1.01 * limits.zero)
    )
    assert np.abs(y - X @ below[0] - below[1]).max() < 1e-4 < np.abs(y - X @ above[0] - above[1]).max()
    assert np.abs(past[0]).max() < 1e-6 < np.abs(almost[0]).max()


def test_data_that_cannot_be_interpolated():
    X, y = gaussian_data(30, 5)
    assert cgmt.thresholds(X, y).interpolation == 0
    with pytest.raises(ValueError, match="y cannot be interpolated"):
        cgmt.min_norm_interpolator(X, y)


def test_minimum_l1_interpolator_solves_the_linear_programme():
    X, y = gaussian_data(15, 40)
    parts = linprog(np.ones(80), A_eq=np.hstack([X, -X]), b_eq=y).x
    assert cgmt.min_norm_interpolator(X, y, attack="linf").coef == pytest.approx(parts[:40] - parts[40:], abs=1e-9)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_remark_1_and_proposition_2(attack):
    X, y = gaussian_data(20, 80)
    low, high = cgmt.interpolation_bounds(X, attack=attack)
    radius, coef = (
        cgmt.thresholds(X, y, attack=attack).interpolation,
        cgmt.min_norm_interpolator(X, y, attack=attack).coef,
    )
    assert low <= radius <= high
    bound = cgmt.robustness_bound(X, y, 0.3, attack=attack)
    assert bound == pytest.approx(0.3 / radius * np.sqrt(2 * objective(X, y, radius, attack, coef)))
    test = cgmt.risks(coef, np.zeros(80), eps_test=0.3, attack=attack)
    assert 0.7 * bound < np.sqrt(test.ar) - np.sqrt(test.sr) <= bound


def test_theorem_2():
    X, noise = gaussian_data(400, 30)[0], np.random.default_rng(1).standard_normal(400)
    truth = np.eye(30)[0]
    error = np.mean((X @ (cgmt.train(X, X @ truth + noise, 0.6, attack="linf").coef - truth)) ** 2)
    bound = cgmt.prediction_error_bound(X, truth, noise, 0.6)
    assert error <= bound == pytest.approx(4.8 * (np.abs(noise).mean() + 6))
    with pytest.raises(ValueError, match="eps must exceed"):
        cgmt.prediction_error_bound(X, truth, noise, 0.01)


def test_pivotal_radius_is_deterministic_and_has_the_gaussian_value():
    X = gaussian_data(2000, 500)[0]
    assert cgmt.pivotal_radius(X) == cgmt.pivotal_radius(X) == pytest.approx(np.sqrt(np.pi / 2 / 4) / 2, rel=0.02)
    assert cgmt.pivotal_radius(X + 100, intercept=True) == pytest.approx(cgmt.pivotal_radius(X, intercept=True))


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_worst_perturbation_attains_the_objective(attack):
    (X, y), coef = gaussian_data(20, 5), np.arange(5.0) - 1
    change = cgmt.worst_perturbation(X, y, coef, 0.3, attack=attack, intercept=2)
    assert np.linalg.norm(change, ATTACK_ORDER[attack], axis=1) == pytest.approx(0.3)
    assert np.mean((y - (X + change) @ coef - 2) ** 2) / 2 == pytest.approx(objective(X, y, 0.3, attack, coef, 2))
