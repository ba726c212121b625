"""The held-out figures of a table's fit, against refits by hand."""

import numpy as np
import pandas as pd
import pytest

import cgmt
from oracles import gaussian_data


def frame_of(X, y, **more):
    return pd.DataFrame(X).add_prefix("x").assign(y=y, **more)


def refitted(X, y, eps, splits):
    """Each held-out row's error, that of the training rows' mean, and the norm of its fit."""
    rows = []
    for train, test in splits:
        filled = np.where(np.isnan(X), np.nanmean(X[train], axis=0), X)
        scaled = filled / filled[train].std(axis=0)
        fit = cgmt.train(scaled[train], y[train], eps, intercept=True)
        errors = y[test] - scaled[test] @ fit.coef - fit.intercept
        rows += np.column_stack(
            np.broadcast_arrays(errors, y[test] - y[train].mean(), np.linalg.norm(fit.coef))
        ).tolist()
    return np.transpose(rows)


def assert_reported(fit, errors, baseline, norms):
    assert (fit.sr, fit.sr_baseline) == pytest.approx((np.mean(errors**2), np.mean(baseline**2)), rel=1e-4)
    assert fit.r2 == pytest.approx(1 - np.sum(errors**2) / np.sum(baseline**2), rel=1e-4)
    expected = {radius: np.mean((np.abs(errors) + radius * norms) ** 2) for radius in (0.03, 0.1, 0.3, 1)}
    assert fit.ar_at == pytest.approx(expected, rel=1e-4)


def test_leave_one_out_of_least_squares():
    X, y = gaussian_data(200, 3)
    fit = cgmt.fit_table(frame_of(X, y), 0, target="y")
    rows = np.arange(200)
    errors, baseline, _ = refitted(X, y, 0, [(rows != row, [row]) for row in rows])
    assert "leave-one-out" in fit.method
    assert (fit.sr, fit.sr_baseline) == pytest.approx((np.mean(errors**2), np.mean(baseline**2)))
    assert fit.sr_se == pytest.approx(np.std(errors**2, ddof=1) / np.sqrt(200))
    assert fit.gain_se == pytest.approx(np.std(baseline**2 - errors**2, ddof=1) / np.sqrt(200))


@pytest.mark.parametrize("eps", [0.1, "cv"])
def test_groups_are_held_out_whole_and_gaps_are_filled_from_the_others(eps):
    X, y = gaussian_data(60, 3)
    X[::7, 1] = np.nan
    shop = np.arange(60) % 4
    table = cgmt.read_table(frame_of(X, y, shop=shop), "y", groups="shop", missing="mean")
    fit = cgmt.fit_table(table, eps)
    errors, baseline, norms = refitted(X, y, fit.eps, [(shop != each, shop == each) for each in range(4)])
    assert (fit.names, fit.method) == (["x0", "x1", "x2"], "4-fold cross-validation by group")
    assert_reported(fit, errors, baseline, norms)
    by_shop = np.mean(errors.reshape(4, 15) ** 2, axis=1)
    assert fit.sr_se == pytest.approx(np.std(by_shop, ddof=1) / 2, rel=1e-3)


def test_rows_in_time_order_are_predicted_from_earlier_ones():
    X, y = gaussian_data(40, 2)
    expected = refitted(X, y, 0.1, [(np.arange(start), np.arange(start, start + 4)) for start in range(20, 40, 4)])
    assert_reported(cgmt.fit_table(frame_of(X, y), 0.1, target="y", time_order=True), *expected)
    days = pd.date_range("2024-01-01", periods=40).strftime("%d %b %Y")
    shuffled = frame_of(X, y, day=days).sample(frac=1, random_state=0)
    assert_reported(cgmt.fit_table(cgmt.read_table(shuffled, "y", time="day"), 0.1), *expected)


def test_equal_times_are_never_split():
    X, y = gaussian_data(40, 2)
    month = np.repeat([1, 2], [30, 10])
    fit = cgmt.fit_table(cgmt.read_table(frame_of(X, y, month=month), "y", time="month"), 0.1)
    assert_reported(fit, *refitted(X, y, 0.1, [(month == 1, month == 2)]))


def test_groups_and_times_do_not_go_together():
    table = cgmt.read_table(frame_of(*gaussian_data(20, 2), shop=np.arange(20) % 4), "y", groups="shop")
    with pytest.raises(ValueError, match="two ways to hold rows out"):
        cgmt.fit_table(table, time_order=True)


def test_groups_reveal_a_model_that_only_recognises_them():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(20), 6)
    X = rng.normal(size=(20, 30))[person] + 0.05 * rng.normal(size=(120, 30))
    frame = frame_of(X, rng.normal(size=20)[person], person=person)
    assert cgmt.fit_table(frame.drop(columns="person"), target="y").r2 > 0.9
    assert not cgmt.fit_table(cgmt.read_table(frame, "y", groups="person")).beats_the_mean


def test_noise_is_rarely_said_to_beat_the_mean():
    draws = np.random.default_rng(0).normal(size=(40, 100, 6))
    fits = [cgmt.fit_table(frame_of(draw[:, 1:], draw[:, 0]), target="y") for draw in draws]
    assert sum(fit.beats_the_mean for fit in fits) <= 2


@pytest.mark.parametrize("options", [{}, {"standardize": False}, {"standardize": False, "intercept": False}])
def test_standardised_coefficients(options):
    X, y = gaussian_data(50, 3)
    X = X * [0.01, 1, 100] + 2
    fit = cgmt.fit_table(frame_of(X, y), 0.001, target="y", **options)
    assert fit.standardized == pytest.approx(fit.coef * X.std(axis=0) / y.std())
    order = np.argsort(-np.abs(fit.standardized))[:2]
    assert fit.largest_coefficients(2)["column"].tolist() == [*(f"x{index}" for index in order), "(intercept)"]


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_leave_one_out_of_a_tall_table_is_close_to_the_exact_formula(attack):
    X, y = gaussian_data(6000, 4)
    design = np.column_stack([X, np.ones(6000)])
    basis = np.linalg.qr(design).Q
    held_out = (y - basis @ (basis.T @ y)) / (1 - np.sum(basis**2, axis=1))
    fit = cgmt.fit_table(frame_of(X, y), 1e-7, target="y", attack=attack)
    assert fit.sr == pytest.approx(np.mean(held_out**2), rel=1e-4)


def test_progress_counts_the_fits():
    counts = []
    cgmt.fit_table(
        frame_of(*gaussian_data(30, 2)), [0.1, 0.2], target="y", folds=3, progress=lambda *at: counts.append(at)
    )
    assert counts == [(done, None) for done in range(1, 7)]


def test_the_standard_error_in_time_is_that_of_the_blocks():
    X, y = gaussian_data(40, 2)
    errors, _, _ = refitted(X, y, 0, [(np.arange(start), np.arange(start, start + 4)) for start in range(20, 40, 4)])
    fit = cgmt.fit_table(frame_of(X, y), 0, target="y", time_order=True)
    assert fit.sr_se == pytest.approx(np.std(np.mean(errors.reshape(5, 4) ** 2, axis=1), ddof=1) / np.sqrt(5))


def test_a_constant_target_cannot_beat_its_mean():
    fit = cgmt.fit_table(frame_of(gaussian_data(30, 2)[0], 0.1), target="y")
    assert (fit.sr_baseline, fit.r2, fit.beats_the_mean) == (0, None, False)


def test_a_classifier_s_baseline_is_on_the_rows_that_were_held_out():
    X, _ = gaussian_data(200, 2)
    rain = np.isin(np.arange(200), [*range(0, 60, 2), 150, 180])
    fit = cgmt.classify_table(frame_of(X, rain), target="y", time_order=True)
    assert (fit.scored, fit.majority, fit.beats_the_majority) == (100, 0.98, False)


@pytest.mark.parametrize("rare", [range(4), range(56, 60)])
def test_a_class_that_could_not_be_tested_is_refused(rare):
    frame = frame_of(gaussian_data(60, 2)[0], np.isin(np.arange(60), rare), island=np.arange(60) // 20)
    for option in ("groups", "time"):
        with pytest.raises(ValueError, match="class 'True' both to learn it and to test it"):
            cgmt.classify_table(cgmt.read_table(frame, "y", classes=True, **{option: "island"}), 0.1)
