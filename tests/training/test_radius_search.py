import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedKFold, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cgmt
from cgmt.training.train import Fit
from cgmt.training.validation import radius_search
from oracles import gaussian_data

ATTACKS = ["l2", "linf"]


def weak_signal(n):
    """Like spectra: the columns share nearly all their variance, and the target depends on a tiny difference."""
    rng = np.random.default_rng(0)
    common, own = rng.standard_normal((n, 1)), rng.standard_normal((n, 6))
    return common + 1e-6 * own, 0.3 * common[:, 0] + own[:, 0] - own[:, 1] + 0.1 * rng.standard_normal(n)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("n", [40, 400])
def test_the_search_reaches_a_signal_in_the_weakest_directions(n, attack):
    X, y = weak_signal(2 * n)
    model = cgmt.AdversarialRegressor(attack=attack).fit(X[:n], y[:n])
    assert model.eps_ < 1e-6 * model.held_out_.eps[0]
    assert np.mean((y[n:] - model.predict(X[n:])) ** 2) < 0.02


@pytest.mark.parametrize("attack", ATTACKS)
def test_the_search_crosses_the_plateau_between_columns_in_different_units(attack):
    X, y = gaussian_data(200, 3, sigma=0.1)
    assert cgmt.held_out_risks(X * [1e12, 1, 1], y, attack=attack).sr.min() < 0.02


@pytest.mark.parametrize("attack", ATTACKS)
def test_the_search_stops_soon_after_a_clear_minimum(attack):
    held_out = cgmt.held_out_risks(*gaussian_data(70, 50), attack=attack)
    assert 3 <= len(held_out.sr) - 1 - np.argmin(held_out.sr) <= 7
    assert held_out.sr[-1] > 1.03 * held_out.sr.min()


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize(("n", "p", "sigma"), [(2000, 3, 0.1), (50, 3, 0), (20, 200, 0)])
def test_the_search_stops_once_the_fit_is_that_of_radius_zero(n, p, sigma, attack):
    X, y = gaussian_data(n, p, sigma=sigma)
    y = X[:, 0] if n < p else y
    held_out = cgmt.held_out_risks(X, y, attack=attack)
    assert len(held_out.eps) < 35
    assert held_out.sr.min() <= 1.002 * cgmt.held_out_risks(X, y, 0, attack=attack).sr[0] + 1e-20


def test_folds_that_take_turns_give_the_same_search(monkeypatch):
    X, y = weak_signal(30)
    folds = list(RepeatedKFold(n_splits=3, n_repeats=4, random_state=0).split(X))
    side_by_side = cgmt.held_out_risks(X, y, folds=folds)
    monkeypatch.setattr(radius_search, "_SIDE_BY_SIDE_BYTES", 0)
    assert cgmt.held_out_risks(X, y, folds=folds).sr == pytest.approx(side_by_side.sr, rel=1e-3)


def test_a_candidate_that_is_not_certified_is_passed_over(monkeypatch):
    X, y = gaussian_data(40, 5)
    radii = cgmt.held_out_risks(X, y).eps
    monkeypatch.setattr(Fit, "meets", lambda fit, tol: fit.eps != radii[2])
    assert cgmt.held_out_risks(X, y).eps.tolist() == np.delete(radii, 2).tolist()


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("kind", [cgmt.AdversarialRegressor, cgmt.AdversarialRegressorCV, cgmt.AdversarialClassifier])
def test_the_default_fit_does_not_depend_on_units(kind, intercept, attack):
    X, y = gaussian_data(60, 4)
    X, units = np.column_stack([X, np.ones(60)]), np.array([1e-200, 1e-3, 7, 1e200, 50])
    y = y > 0.3 if kind is cgmt.AdversarialClassifier else y + 1
    plain, scaled = (kind(attack=attack, fit_intercept=intercept).fit(X * each, y) for each in (1, units))
    assert scaled.coef_ * units == pytest.approx(plain.coef_, abs=1e-4)
    assert scaled.eps_ == pytest.approx(plain.eps_)


def test_a_named_radius_is_in_the_units_of_the_columns():
    X, y = gaussian_data(60, 3)
    X = X * [0.1, 1, 10]
    for eps, radius in ((0.2, 0.2), ("pivotal", cgmt.pivotal_radius(X, intercept=True))):
        assert cgmt.AdversarialRegressor(eps).fit(X, y).coef_ == pytest.approx(
            cgmt.train(X, y, radius, intercept=True).coef
        )
    assert cgmt.AdversarialRegressorCV(eps_test=0.2).fit(X, y).scale_.tolist() == [1, 1, 1]
    model = cgmt.AdversarialRegressor().fit(X, y)
    error = np.abs(y - model.predict(X))
    assert model.scale_ == pytest.approx(X.std(axis=0))
    for eps_test, shift in ((0.2, 0.2 * model.coef_), (None, model.eps_ * model.coef_ * model.scale_)):
        assert model.adversarial_risk(X, y, eps_test) == pytest.approx(np.mean((error + np.linalg.norm(shift)) ** 2))


@pytest.mark.parametrize("attack", ATTACKS)
def test_the_default_is_as_good_as_tuned_ridge_and_lasso_on_real_tables(attack):
    peer = make_pipeline(
        StandardScaler(), RidgeCV(np.logspace(-6, 6, 49)) if attack == "l2" else LassoCV(max_iter=10**5)
    )
    wine, splits = datasets.load_wine().data, ShuffleSplit(4, test_size=0.3, random_state=0)
    for X, y in (datasets.load_diabetes(return_X_y=True, scaled=False), (wine[:, 1:], wine[:, 0])):
        ours, theirs = (
            -cross_val_score(model, X, y, cv=splits, scoring="neg_mean_squared_error").mean()
            for model in (cgmt.AdversarialRegressor(attack=attack), peer)
        )
        assert ours < 1.03 * theirs


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of LogisticRegressionCV's defaults
@pytest.mark.parametrize("attack", ATTACKS)
def test_the_default_classifier_is_as_good_as_tuned_logistic_regression(attack):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    peer = make_pipeline(StandardScaler(), LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000))
    ours, theirs = (
        log_loss(y[1::2], model.fit(X[::2], y[::2]).predict_proba(X[1::2]))
        for model in (cgmt.AdversarialClassifier(attack=attack), peer)
    )
    assert ours < 1.3 * theirs + 0.02


@pytest.mark.filterwarnings("ignore:the classes are separable")
@pytest.mark.parametrize("seed", range(3))
def test_the_default_classifier_learns_a_wide_table_that_is_separable_at_most_radii(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(200) > 0.6
    X = rng.standard_normal((200, 2000)) + 0.3 * y[:, None]
    model = cgmt.AdversarialClassifier().fit(X[:60], y[:60])
    assert log_loss(y[60:], model.predict_proba(X[60:])) < 0.35
    assert model.score(X[60:], y[60:]) > 0.95
