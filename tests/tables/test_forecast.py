import numpy as np
import pytest
from sklearn.datasets import load_diabetes

import cgmt
from oracles import gaussian_data


def test_diabetes_forecast_matches_training_on_subsamples():
    X, y = load_diabetes(return_X_y=True)
    X, y, rng = X / X.std(axis=0), y - y.mean(), np.random.default_rng(1)
    for n in (40, 100):
        errors = []
        for _ in range(200):
            train, test = np.split(rng.permutation(442), [n])
            errors.append(
                np.mean(
                    (y[test, None] - X[test] @ cgmt.train_path(X[train], y[train], [0.05, 0.3]).coef.T) ** 2, axis=0
                )
            )
        assert cgmt.forecast(X, y, n, [0.05, 0.3]).sr == pytest.approx(np.mean(errors, axis=0), rel=0.03)


def test_the_forecast_is_unbiased_with_few_rows_per_column():
    model, forecasts = cgmt.Spectrum.power(1, 10), []
    n, eps = np.array([[50], [200], [2000]]), [0.1, 0.6]
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((300, 100)) * np.sqrt(np.repeat(model.eigenvalues, 10))
        result = cgmt.forecast(X, X @ rng.choice([-0.1, 0.1], 100) + rng.standard_normal(300), n, eps)
        forecasts.append([result.sr, result.ar])
    truth = cgmt.predict(n / 100, eps, model=model)
    assert np.mean(forecasts, axis=0) == pytest.approx(np.array([truth.sr, truth.ar]), rel=0.04)


def test_units_intercepts_and_repeated_columns():
    X, y = gaussian_data(200, 5)
    plain = cgmt.forecast(X, y, [30, 1000], intercept=True)
    moved = cgmt.forecast(np.tile(X, 2) * 10 / np.sqrt(2) + 7, 3 * y + 100, [30, 1000], intercept=True)
    assert moved.sr == pytest.approx(9 * plain.sr)
    assert moved.eps == pytest.approx(10 * plain.eps, rel=1e-4)


def test_command(cli):
    X, y = gaussian_data(300, 5)
    np.savez("tall.npz", X=X, y=y)
    outcome = cli("forecast tall.npz --target y --trials 10 --plot curve.png --format json")
    rows = outcome.records
    assert rows[0]["n"] < 300 < rows[-1]["n"]
    assert (rows[-1]["sr_error"], rows[2]["sr_error"]) == (None, pytest.approx(0, abs=0.06))
    assert "off by at most" in outcome.err
    np.savez("wide.npz", X=X[:12], y=y[:12])
    status, _, err = cli("forecast wide.npz --target y")
    assert status == 2
    assert "cgmt fit" in err


@pytest.mark.parametrize("unit", [1e7, 1e12])
def test_a_huge_column_does_not_hide_the_others(unit):
    X, y = gaussian_data(200, 3, sigma=0.3)
    large, huge = (cgmt.forecast(X * [1, each, 1], y, 200, [0, 0.1]).sr for each in (1e4, unit))
    assert huge == pytest.approx(large, rel=1e-6)
    assert cgmt.forecast(X * [1, unit, 1], y, 200).sr <= huge.min()


def test_an_attack_that_makes_predicting_zero_best_is_forecast():
    for seed in range(8):
        data = cgmt.generate("isotropic", n=90, p=4, seed=seed)
        result = cgmt.forecast(data.X, data.y, eps_test=2)
        assert result.ar == pytest.approx(np.mean(data.y**2), rel=1e-6)


def test_the_best_radius_does_not_depend_on_the_unit_of_y():
    data = cgmt.generate("isotropic", n=90, p=4)
    assert cgmt.forecast(data.X, 1e-170 * data.y, 50).eps == pytest.approx(
        cgmt.forecast(data.X, data.y, 50).eps, rel=1e-5
    )
