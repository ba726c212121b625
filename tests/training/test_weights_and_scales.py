"""Weights are copies of rows, and scales are units of columns."""

import numpy as np
import pytest

import cgmt
from convex_oracle import Objective
from oracles import ATTACK_ORDER, DUAL_ORDER, gaussian_data

each_loss = pytest.mark.parametrize("loss", ["squared", "huber:0.7", "absolute"])
each_attack = pytest.mark.parametrize("attack", ["l2", "linf", "l3"])


def weighted_data(n, p):
    X, y = gaussian_data(n, p)
    weights = np.random.default_rng(1).integers(0, 4, n)
    return X + 1, y + 2, weights, X.repeat(weights, axis=0) + 1, y.repeat(weights) + 2


@each_loss
@each_attack
@pytest.mark.parametrize("eps", [0, 0.1])
@pytest.mark.parametrize("shape", [(61, 8), (20, 40)])
def test_whole_weights_equal_repeated_rows(shape, eps, attack, loss):
    X, y, weights, repeated_X, repeated_y = weighted_data(*shape)
    options = {"attack": attack, "loss": loss, "intercept": True}
    weighted = cgmt.train(X, y, eps, sample_weight=weights, **options)
    repeated = cgmt.train(repeated_X, repeated_y, eps, **options)
    assert weighted.objective == pytest.approx(repeated.objective, rel=2e-8, abs=1e-12)
    assert weighted.coef == pytest.approx(repeated.coef, abs=1e-6)
    assert not weighted.dual[weights == 0].any()


@each_attack
def test_weights_equal_repeated_rows_in_thresholds_and_held_out_risks(attack):
    X, y, weights, repeated_X, repeated_y = weighted_data(24, 40)
    options = {"attack": attack, "intercept": True}
    weighted = cgmt.thresholds(X, y, sample_weight=weights, **options)
    assert weighted.rows() == [pytest.approx(cgmt.thresholds(repeated_X, repeated_y, **options).rows()[0], rel=1e-5)]

    order = np.random.default_rng(0).permutation(len(repeated_y))
    options |= {"eps": [0.05, 0.3], "standardize": True, "folds": 3}
    weighted = cgmt.held_out_risks(X, y, sample_weight=weights, **options)
    repeated = cgmt.held_out_risks(repeated_X[order], repeated_y[order], **options)
    assert (weighted.sr, weighted.ar) == (pytest.approx(repeated.sr), pytest.approx(repeated.ar))


def test_copies_are_held_out_together_but_rows_that_are_alike_by_chance_are_not():
    X, noise = np.random.default_rng(0).standard_normal((30, 60)), np.random.default_rng(1).standard_normal(30)
    assert cgmt.held_out_risks(X.repeat(3, axis=0), noise.repeat(3), 0.01).sr[0] > 0.2
    answers = np.sign(X)  # no one column tells the rows apart
    assert cgmt.held_out_risks(answers.repeat(3, axis=0), noise.repeat(3), 0.01).sr[0] > 0.2
    levels = np.eye(10).repeat(20, axis=0)
    assert cgmt.held_out_risks(levels, levels @ np.arange(10.0), 1e-3).sr[0] < 1e-6


def test_held_out_risks_match_refits_by_hand_with_every_option():
    X, y, weights, *_ = weighted_data(45, 6)
    scales = np.array([0, 2, 1, 1, 0.5, 1])
    options = {"attack": "l3", "loss": "huber:1", "weight_decay": 0.1, "attack_scales": scales, "intercept": True}
    splits = [(np.arange(30), np.arange(30, 45)), (np.arange(15, 45), np.arange(15))]
    risks = cgmt.held_out_risks(X, y, 0.1, eps_test=0.2, folds=splits, sample_weight=weights, **options)
    errors, shifts = np.zeros(45), np.zeros(45)
    for train, test in splits:
        fit = cgmt.train(X[train], y[train], 0.1, sample_weight=weights[train], **options)
        errors[test] = np.abs(y - X @ fit.coef - fit.intercept)[test]
        shifts[test] = 0.2 * np.linalg.norm(scales * fit.coef, 1.5)
    scored = weights * (shifts > 0)
    assert risks.sr[0] == pytest.approx(np.average(errors**2, weights=scored))
    assert risks.ar[0] == pytest.approx(np.average((errors + shifts) ** 2, weights=scored))


@pytest.mark.parametrize(("shape", "attack"), [((400, 8), "l2"), ((400, 8), "linf"), ((320, 400), "l2")])
def test_the_leave_one_out_formula_allows_for_fixed_columns(shape, attack):
    X, y = gaussian_data(*shape)
    y += 3 * X[:, 0]
    options = {"attack": attack, "intercept": True, "attack_scales": np.r_[0, 0, 3, np.ones(shape[1] - 3)]}
    eps = 0.5 * cgmt.thresholds(X, y, **options).zero
    formula = cgmt.held_out_risks(X, y, eps, **options)
    refits = cgmt.held_out_risks(X, y, eps, folds=40, **options)
    assert formula.method == "approximate leave-one-out"
    assert formula.sr == pytest.approx(refits.sr, rel=0.03)


@each_attack
def test_positive_scales_are_a_change_of_units(attack):
    X, y = gaussian_data(50, 7)
    scales = np.geomspace(0.1, 10, 7)
    scaled = cgmt.train(X, y, 0.05, attack=attack, attack_scales=scales, intercept=True)
    plain = cgmt.train(X / scales, y, 0.05, attack=attack, intercept=True)
    assert scaled.coef * scales == pytest.approx(plain.coef, abs=1e-8)


@each_loss
@each_attack
def test_the_thresholds_are_where_the_fit_starts_and_stops_changing(attack, loss):
    X, y, weights, *_ = weighted_data(22, 45)
    scales = np.r_[0, 0, np.geomspace(0.5, 2, 43)]
    options = {"attack": attack, "loss": loss, "intercept": True, "attack_scales": scales, "sample_weight": weights}
    limits = cgmt.thresholds(X, y, **options)
    radii = np.outer([limits.zero, limits.interpolation], [1.01, 0.99]).ravel()
    path = cgmt.train_path(X, y, radii, **options)
    assert (np.abs(path.coef[:2, 2:]).max(axis=1) > 1e-9).tolist() == [False, True]
    assert np.all(path.coef[0, :2] != 0)
    residuals = (y - path.coef[2:] @ X.T - path.intercept[2:, None])[:, weights > 0]
    assert (np.abs(residuals).max(axis=1) > 1e-6).tolist() == [True, False]


def test_when_nothing_can_be_moved_the_fit_is_least_squares_at_any_radius():
    X, y = gaussian_data(30, 4)
    for eps in (0, 5):
        assert cgmt.train(X, y, eps, attack_scales=np.zeros(4)).coef == pytest.approx(np.linalg.lstsq(X, y)[0])


def test_decay_at_radius_zero_is_ridge_and_broadcasts_along_a_path():
    X, y = gaussian_data(30, 50)
    decays = np.array([1, 0.01, 0.1])
    path = cgmt.train_path(X, y, 0, weight_decay=decays)
    ridge = [np.linalg.solve(X.T @ X + 30 * decay * np.eye(50), y @ X) for decay in decays]
    assert (path.coef, path.weight_decay.tolist()) == (pytest.approx(np.array(ridge), abs=1e-8), decays.tolist())


@each_attack
def test_the_dual_proves_the_gap_as_the_docs_derive_it(attack):
    X, y, weights, *_ = weighted_data(40, 9)
    scales, eps = np.r_[0, np.geomspace(0.5, 2, 8)], 0.1
    options = {"attack": attack, "loss": "huber:0.7", "attack_scales": scales, "sample_weight": weights}
    fit = cgmt.train(X, y, eps, intercept=True, **options)
    shares, dual = weights / weights.mean(), fit.dual
    shift = eps * np.linalg.norm(scales * fit.coef, DUAL_ORDER[attack])
    row_weights = np.maximum(np.abs(dual), shares * min(shift, 0.7))
    assert (dual.sum(), dual @ X[:, 0]) == pytest.approx((0, 0), abs=1e-10)
    assert np.linalg.norm((dual @ X)[1:] / scales[1:], ATTACK_ORDER[attack]) <= eps * row_weights.sum() * (1 + 1e-8)
    assert np.all(row_weights <= 0.7 * shares * (1 + 1e-8))
    bound = (dual @ y - np.sum(row_weights[weights > 0] ** 2 / shares[weights > 0]) / 2) / len(y)
    assert bound == pytest.approx(Objective(X, y, eps, **options).at(fit.coef, fit.intercept), rel=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1, 1]}, "sample_weight must be at least 0, got -1 at index 1"),
        ({"sample_weight": [0, 0, 0]}, "sample_weight must have a weight above zero"),
        ({"sample_weight": [1, 1]}, "sample_weight must have one value per row of X, 3, got 2"),
        ({"attack_scales": [1, np.nan]}, "attack_scales must be finite"),
        ({"attack_scales": [1e-200, 1]}, "attack_scales must be 0 or from 1e-50 to 1e50"),
        ({"weight_decay": -1}, "weight_decay must be finite and at least 0"),
        ({"attack": "l1"}, "attack must be l2, linf, or the like of l3"),
        ({"loss": "huber"}, "loss must give a positive width"),
        ({"loss": "hinge"}, "loss must be squared, huber:C, absolute"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cgmt.ArgumentError, match=message):
        cgmt.train(*gaussian_data(3, 2), 0.1, **options)


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("shape", [(61, 8), (40, 60)])
def test_weighted_rows_are_finished_exactly(shape, attack):
    X, y, weights, *_ = weighted_data(*shape)
    options = {"attack": attack, "intercept": True, "sample_weight": weights}
    fit = cgmt.train(X, y, 0.6 * cgmt.thresholds(X, y, **options).zero, **options)
    assert (fit.solver, fit.gap < 1e-11) == ("active set", True)
