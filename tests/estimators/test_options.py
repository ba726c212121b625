"""The estimators with weights, scales, sparse matrices, several targets and metadata routing."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cgmt
from cgmt.training import design
from oracles import gaussian_data


@parametrize_with_checks(
    [
        cgmt.AdversarialRegressor(0.01, loss="huber:1", attack="l3", weight_decay=1e-3),
        cgmt.AdversarialRegressor(0.01, loss="absolute", attack="linf"),
        cgmt.AdversarialClassifier(0.01, loss="hinge", weight_decay=0.01),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_a_one_hot_pipeline_gives_the_fit_of_its_dense_twin(attack):
    rng = np.random.default_rng(0)
    levels = rng.integers(0, [4, 15], (150, 2))
    y = levels[:, 0] + rng.standard_normal(15)[levels[:, 1]] + 0.3 * rng.standard_normal(150)
    sparse, dense = (
        make_pipeline(OneHotEncoder(sparse_output=is_sparse), cgmt.AdversarialRegressorCV(attack=attack, cv=3))
        for is_sparse in (True, False)
    )
    assert sparse.fit(levels, y).predict(levels) == pytest.approx(dense.fit(levels, y).predict(levels), abs=1e-4)
    assert sparse.score(levels, y) > 0.9


@pytest.mark.parametrize("model", [cgmt.AdversarialRegressor(), cgmt.AdversarialRegressorCV(cv=3, attack="linf")])
def test_several_targets_are_fitted_as_if_alone_and_share_their_factorisations(model, monkeypatch):
    X, y = gaussian_data(3000, 20)
    Y = np.column_stack([y, 10 * X[:, 0] + y, X[:, 1] - y])
    calls = []
    monkeypatch.setattr(design, "eigen", lambda matrix, eigen=design.eigen: (calls.append(1), eigen(matrix))[1])
    alone = [sklearn.clone(model).fit(X, target) for target in Y.T]
    calls_alone = len(calls)
    model.fit(X, Y)
    assert len(calls) - calls_alone == calls_alone / 3
    assert model.eps_ == pytest.approx([each.eps_ for each in alone])
    assert model.predict(X) == pytest.approx(np.column_stack([each.predict(X) for each in alone]))
    risks = [each.adversarial_risk(X, target, 0.1) for each, target in zip(alone, Y.T, strict=True)]
    assert model.adversarial_risk(X, Y, 0.1) == pytest.approx(np.mean(risks))


def test_scales_may_name_columns_and_count_in_the_risk():
    X, y = gaussian_data(60, 3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = cgmt.AdversarialRegressor(0.2, attack="linf", attack_scales={"c": 0, "a": 2}).fit(frame, y)
    fit = cgmt.train(X, y, 0.2, attack="linf", attack_scales=[2, 1, 0], intercept=True)
    assert model.coef_ == pytest.approx(fit.coef)
    assert model.adversarial_risk(frame, y) == pytest.approx(2 * fit.objective)
    with pytest.raises(cgmt.ArgumentError, match="attack_scales must name columns of X, a DataFrame, got 'd'"):
        model.set_params(attack_scales={"d": 0}).fit(frame, y)


def test_a_mask_leaves_the_search_standardised_and_other_scales_do_not():
    X, y = gaussian_data(100, 3)
    X *= [1, 10, 100]
    assert cgmt.AdversarialRegressor(attack_scales=[0, 1, 1]).fit(X, y).scale_ == pytest.approx(X.std(axis=0))
    assert cgmt.AdversarialRegressor(attack_scales=[0, 5, 50]).fit(X, y).scale_.tolist() == [1, 1, 1]


def test_weights_and_groups_are_routed():
    X, y = gaussian_data(60, 4)
    weights, groups = 1 + np.arange(60) % 3, np.arange(60) // 6
    with sklearn.config_context(enable_metadata_routing=True):
        model = cgmt.AdversarialRegressorCV([0.01, 0.3]).set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        search = GridSearchCV(pipeline, {}, cv=GroupKFold(2)).fit(X, y, sample_weight=weights, groups=groups)
    direct = cgmt.AdversarialRegressorCV([0.01, 0.3]).fit(StandardScaler().fit_transform(X), y, groups, weights)
    assert search.best_estimator_[-1].held_out_.method.endswith("by group")
    assert search.best_estimator_[-1].coef_ == pytest.approx(direct.coef_)


def test_only_the_logistic_loss_has_probabilities():
    assert hasattr(cgmt.AdversarialClassifier(), "predict_proba")
    assert not hasattr(cgmt.AdversarialClassifier(loss="hinge"), "predict_proba")
