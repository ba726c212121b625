import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cgmt
from oracles import gaussian_data, objective


@parametrize_with_checks(
    [
        kind(attack=attack)
        for kind in (cgmt.AdversarialRegressor, cgmt.AdversarialRegressorCV)
        for attack in ("l2", "linf")
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_pipeline_search_and_data_frames():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), cgmt.AdversarialRegressor())
    search = GridSearchCV(pipeline, {"adversarialregressor__eps": ["pivotal", 5.0]}).fit(X, y)
    assert search.best_params_ == {"adversarialregressor__eps": "pivotal"}
    assert search.best_estimator_[-1].feature_names_in_.tolist() == list(X)


def test_cross_validation_matches_scikit_learn_and_follows_the_test_attack():
    X, y = gaussian_data(90, 20)
    radii, folds = [0.8, 0.4, 0.1], KFold(3)
    model = cgmt.AdversarialRegressorCV(radii, cv=folds).fit(X, y)
    errors = [np.mean((y - cross_val_predict(cgmt.AdversarialRegressor(e), X, y, cv=folds)) ** 2) for e in radii]
    assert model.held_out_.sr == pytest.approx(errors)
    assert model.eps_ == radii[np.argmin(errors)]
    assert cgmt.AdversarialRegressorCV(radii, cv=folds, eps_test=1).fit(X, y).eps_ > model.eps_
    expected = 2 * objective(X, y, 0.3, "l2", model.coef_, model.intercept_)
    assert model.adversarial_risk(X, y, 0.3) == pytest.approx(expected)
