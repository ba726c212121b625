import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import train_test_split

import cgmt
from cgmt.training.solvers import active_set
from cgmt.training.solvers.interior_point.central_path import CentralPath
from oracles import cvxpy_fit, dual_bound, gaussian_data, objective, zero_threshold


def assert_certified(X, y, eps, attack, intercept, fit):
    """Check the fit's claims from its coefficients and dual vector alone."""
    value = objective(X, y, eps, attack, fit.coef, fit.intercept)
    assert fit.objective == pytest.approx(value, rel=1e-9)
    assert (fit.gap <= 1e-8, fit.rounding_gap) == (True, 0)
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


def spectra():
    """Smooth, nearly collinear columns on a large offset, like near-infrared spectra."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, 300) - rng.random((12, 1))) / 0.1) ** 2))
    amounts = 1 + 0.05 * rng.standard_normal((50, 12))
    return amounts @ peaks + 1e-4 * rng.standard_normal((50, 300)), 80 + 30 * amounts[:, 0] + 0.2 * rng.random(50)


def tumours():
    table = load_breast_cancer().data
    return table[:, 1:], table[:, 0]


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("form", ["raw", "intercept", "standardised"])
@pytest.mark.parametrize("load", [lambda: load_diabetes(return_X_y=True, scaled=False), tumours, spectra])
def test_ill_conditioned_data_are_certified(load, form, attack):
    (X, y), intercept = load(), form == "intercept"
    if form == "standardised":
        X, y = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean()
    for share in (0.001, 0.02, 0.1, 0.5, 0.99):
        eps = share * zero_threshold(X, y, attack, intercept)
        assert_certified(X, y, eps, attack, intercept, cgmt.train(X, y, eps, attack=attack, intercept=intercept))


@settings(max_examples=150)
@given(
    shape=st.tuples(st.integers(2, 40), st.integers(1, 40)),
    seed=st.integers(0, 999),
    faults=st.sets(st.sampled_from(["binary", "scales", "rows", "columns", "constant", "noiseless"])),
    attack=st.sampled_from(["l2", "linf"]),
    intercept=st.booleans(),
    share=st.sampled_from([0.001, 0.05, 0.3, 0.9]),
)
def test_degenerate_data_are_certified(shape, seed, faults, attack, intercept, share):
    (X, y), rng = gaussian_data(*shape, seed), np.random.default_rng(seed)
    X = (X > 0) * 1.0 if "binary" in faults else X
    X = X * 10 ** rng.uniform(-2, 2, shape[1]) if "scales" in faults else X
    X = X[rng.integers(shape[0], size=shape[0])] if "rows" in faults else X
    X = X[:, rng.integers(shape[1], size=shape[1])] if "columns" in faults else X
    X = np.column_stack([X, np.full(len(y), 0.1)]) if "constant" in faults else X
    y = X[:, 0] + X[:, -1] if "noiseless" in faults else y
    eps = share * cgmt.thresholds(X, y, attack=attack, intercept=intercept).zero
    if eps == 0:  # then no column has anything to do with y
        assert (y - intercept * y.mean()) @ X == pytest.approx(0, abs=1e-9)
        return
    assert_certified(X, y, eps, attack, intercept, cgmt.train(X, y, eps, attack=attack, intercept=intercept))


def test_published_diabetes_predictions():
    """The first of those in the MIT-licensed code of Ribeiro et al. (2023); the radius was fitted to them."""
    X, X_test, y, _ = train_test_split(*load_diabetes(return_X_y=True), test_size=50, random_state=0)
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    fit = cgmt.train((X - mean) / deviation, (y - y.mean()) / y.std(), 0.104927, attack="linf", tol=1e-12)
    assert ((X_test - mean) / deviation @ fit.coef)[:2] == pytest.approx([0.928253459, 1.029159945], abs=1e-5)


def test_linf_zeros_are_exact():
    X, y = gaussian_data(80, 30)
    eps = 0.4 * zero_threshold(X, y, "linf")
    expected = np.abs(cvxpy_fit(X, y, eps, "linf")[0]) > 1e-7
    assert 0 < expected.sum() < 30
    assert np.array_equal(cgmt.train(X, y, eps, attack="linf").coef != 0, expected)


def test_below_the_threshold_the_fit_is_the_pseudoinverse():
    X, y = gaussian_data(20, 60)
    assert cgmt.train(X, y, cgmt.thresholds(X, y).interpolation / 2).coef == pytest.approx(
        np.linalg.pinv(X) @ y, abs=1e-12
    )


@pytest.mark.parametrize("attack", ["l2", "linf"])
class TestKnownFaults:
    def test_units_do_not_matter(self, attack):
        X, y = gaussian_data(50, 20)
        coef = cgmt.train(X, y, 0.1, attack=attack).coef
        for scale in (1e-8, 1e8, 1e-200):
            assert cgmt.train(X, y * scale, 0.1, attack=attack).coef / scale == pytest.approx(coef, abs=1e-10)
        for scale in (1e6, 1e200):
            assert cgmt.train(X * scale, y, 0.1 * scale, attack=attack).coef * scale == pytest.approx(coef, abs=1e-10)

    def test_tiny_radii(self, attack):
        X, y = gaussian_data(256, 512)
        assert_certified(X, y, 1e-6, attack, False, cgmt.train(X, y, 1e-6, attack=attack))
        fit = cgmt.train(X, y, 1e-12, attack=attack)
        assert fit.gap - fit.rounding_gap <= 1e-8
        assert fit.coef == pytest.approx(cgmt.min_norm_interpolator(X, y, attack=attack).coef, abs=1e-10)

    @pytest.mark.parametrize("case", ["timestamp", "tiny radius", "vanishing radius"])
    def test_the_gap_claims_no_more_than_the_dual_proves(self, attack, case):
        X, y = gaussian_data(60, 3) if case == "timestamp" else gaussian_data(10, 30)
        if case == "timestamp":
            X[:, 0] = 1.7e18 + 1e17 * X[:, 0]
        eps = {"timestamp": 0.01, "tiny radius": 1e-13, "vanishing radius": 1e-70}[case]
        fit = cgmt.train(X, y, eps, attack=attack, intercept=True)
        (row,) = cgmt.train_path(X, y, [eps], attack=attack, intercept=True).rows()
        assert (row["gap"], row["rounding_gap"]) == (fit.gap, fit.rounding_gap)
        assert fit.gap - fit.rounding_gap <= 1e-8 < fit.gap
        value = objective(X, y, eps, attack, fit.coef, fit.intercept)
        assert 1 - dual_bound(X - X.mean(axis=0), y - y.mean(), eps, attack, fit.dual) / value <= 1.5 * fit.gap

    def test_a_shift_of_y_moves_only_the_intercept(self, attack):
        X, y = gaussian_data(4, 12)
        fit, shifted = (cgmt.train(X, y + shift, 0, attack=attack, intercept=True) for shift in (0, 100))
        assert shifted.coef == pytest.approx(fit.coef, abs=1e-11)
        assert shifted.intercept == pytest.approx(fit.intercept + 100)
        assert X @ fit.coef + fit.intercept == pytest.approx(y)

    def test_long_float32_data(self, attack):
        X, y = (values.astype(np.float32) for values in gaussian_data(500_000, 2))
        X *= np.float32([1e3, 1e-2])
        fit = cgmt.train(X, y, 1e-3, attack=attack, intercept=True)
        assert_certified(X.astype(float), y.astype(float), 1e-3, attack, True, fit)

    def test_smallest_cases(self, attack):
        X, y = gaussian_data(6, 3)
        nothing = cgmt.train(X, 0 * y, 0.1, attack=attack)
        assert (nothing.coef.tolist(), nothing.gap) == ([0, 0, 0], 0)
        assert X[:1] @ cgmt.train(X[:1], y[:1], 0.01, attack=attack).coef == pytest.approx(y[:1])
        assert cgmt.train(X[:1], y[:1], 0.01, attack=attack, intercept=True).intercept == y[0]
        assert_certified(X[:, :1], y, 0.01, attack, False, cgmt.train(X[:, :1], y, 0.01, attack=attack))

    def test_inputs_are_not_changed(self, attack):
        X, y = gaussian_data(10, 30)
        X.flags.writeable = y.flags.writeable = False
        for eps in (0, 0.01, 0.3):
            for layout in (X, np.asfortranarray(X)):
                cgmt.train(layout, y, eps, attack=attack)
                assert np.array_equal(layout, gaussian_data(10, 30)[0])

    @pytest.mark.parametrize("shape", [(20_000, 50), (100, 10_000), (500, 500)])
    def test_memory(self, attack, shape):
        X, y = gaussian_data(*shape)
        tracemalloc.start()
        for share in (0.01, 0.3):
            cgmt.train(X, y, share * zero_threshold(X, y, attack, True), attack=attack, intercept=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 * (4 * X.size + 4 * min(shape) ** 2 + 48 * sum(shape))


def test_least_squares_keeps_columns_in_tiny_units():
    X, y = gaussian_data(30, 4)
    scales = np.array([1e-12, 1, 1e9, 1e9])
    X[:, 3] = X[:, 2]
    assert cgmt.train(X * scales, y, 0).coef * scales == pytest.approx(np.linalg.pinv(X) @ y, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": [[1, np.nan], [0, 1]]}, r"X must be finite, got NaN at index \[0, 1\]"),
        ({"y": [1, np.inf]}, "y must be finite, got infinity"),
        ({"y": [1, 2, 3]}, "y must have one value per row of X"),
        ({"X": [1, 2]}, "X must be a non-empty 2-D"),
        ({"X": [["a", "b"]] * 2}, "X must hold real numbers"),
        ({"X": np.full((2, 2), np.datetime64("NaT", "D"))}, "X must hold real numbers"),
        ({"eps": -1}, "eps must"),
        ({"tol": 0}, "tol must"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        cgmt.train(**{"X": np.eye(2), "y": [1, 2], "eps": 0.1, **options})


def test_a_missed_tolerance_raises_and_the_estimator_warns(monkeypatch):
    from sklearn.exceptions import ConvergenceWarning

    monkeypatch.setattr(active_set, "finish", lambda *_, **__: None)
    monkeypatch.setattr(CentralPath, "iterates", lambda *_: [])
    monkeypatch.setattr("cgmt.training.solvers.multipliers.solver.rounds", lambda *_: [])
    with pytest.raises(cgmt.ConvergenceError, match="stopped at a gap"):
        cgmt.train(*gaussian_data(20, 5), 0.1)
    with pytest.warns(ConvergenceWarning):
        cgmt.AdversarialRegressor(0.1).fit(*gaussian_data(20, 5))
