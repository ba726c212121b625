import cvxpy as cp
import numpy as np
import pytest
from scipy.special import entr
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import cgmt
from oracles import ATTACK_ORDER, DUAL_ORDER, gaussian_data, solved


def labelled(n, p):
    X, scores = gaussian_data(n, p)
    return X + 0.5, np.sign(scores + 0.4)


def tumours():
    X, y = load_breast_cancer(return_X_y=True)
    return X[::3], 2.0 * y[::3] - 1


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    ("data", "shares"),
    [(labelled(120, 8), [0.01, 0.3, 0.99, 1.1]), (labelled(30, 300), [0.99]), (tumours(), [0.01, 0.5])],
)
def test_matches_cvxpy_and_is_certified(data, shares, intercept, attack):
    (X, y), settings = data, {"attack": attack, "intercept": intercept}
    for eps in cgmt.train_classifier(X, y, 1e9, **settings).zero * np.array(shares):
        fit, coef, offset = cgmt.train_classifier(X, y, eps, **settings), cp.Variable(X.shape[1]), cp.Variable()
        loss = cp.sum(cp.logistic(eps * cp.norm(coef, DUAL_ORDER[attack]) - cp.multiply(y, X @ coef + offset))) / len(y)
        solved(cp.Problem(cp.Minimize(loss), [] if intercept else [offset == 0]))
        theirs, coef.value, offset.value = loss.value, fit.coef, fit.intercept
        assert fit.objective == pytest.approx(loss.value)
        assert loss.value <= theirs * (1 + 1e-8)
        weights = y * fit.dual
        assert np.linalg.norm(fit.dual @ X, ATTACK_ORDER[attack]) <= eps * weights.sum() * (1 + 1e-10)
        assert not intercept or abs(fit.dual.sum()) < 1e-12
        assert 1 - np.mean(entr(weights) + entr(1 - weights)) / loss.value <= 1e-8


def test_no_attack_is_logistic_regression_and_linf_is_sparse():
    X, y = labelled(200, 10)
    expected = LogisticRegression(C=1e12, tol=1e-12, max_iter=1000).fit(X, y)
    assert cgmt.AdversarialClassifier(0, attack="linf").fit(X, y).predict_proba(X) == pytest.approx(
        expected.predict_proba(X), abs=1e-4
    )
    assert 0 < np.count_nonzero(cgmt.AdversarialClassifier(0.15, attack="linf").fit(X, y).coef_) < 10


def plain_loss(X, y, intercept):
    """The least log-loss, by scikit-learn on well-conditioned columns."""
    model = LogisticRegression(C=1e15, tol=1e-12, fit_intercept=intercept, solver="newton-cholesky").fit(X, y)
    return np.logaddexp(0, -y * model.decision_function(X)).mean()


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    "mixing",
    [np.diag([1e12, 1, 1]), np.diag([1e-9, 1, 1e17]), [[1, 1, 0], [0, 1e-7, 0], [0, 0, 1]], np.eye(3)[:, [0, 1, 1, 2]]],
    ids=["units", "wider units", "nearly collinear", "repeated"],
)
def test_without_attack_only_the_span_of_the_columns_matters(mixing, intercept, attack):
    X, y = labelled(200, 3)
    fit = cgmt.train_classifier(X @ mixing, y, 0, attack=attack, intercept=intercept)
    loss = np.logaddexp(0, -y * (X @ mixing @ fit.coef + fit.intercept)).mean()
    assert [loss, fit.objective] == pytest.approx([plain_loss(X, y, intercept)] * 2, rel=1e-8)
    assert fit.gap <= 1e-8


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("eps", [1e-14, 1e-6, 0.1])
@pytest.mark.parametrize("unit", [1e12, 1e17])
def test_a_huge_column_does_not_change_the_radius(unit, eps, attack):
    """Its coefficient is so small that the attack cannot feel it."""
    (X, y), coef = labelled(200, 3), cp.Variable(3)
    loss = cp.sum(cp.logistic(eps * cp.norm(coef[1:], DUAL_ORDER[attack]) - cp.multiply(y, X @ coef))) / len(y)
    solved(cp.Problem(cp.Minimize(loss)))
    fit = cgmt.train_classifier(X * [unit, 1, 1], y, eps, attack=attack)
    assert fit.objective == pytest.approx(loss.value, rel=2e-8)
    assert fit.coef * [unit, 1, 1] == pytest.approx(coef.value, abs=2e-3)
    # What the gap claims, the dual must prove: either it is feasible here, or it is that of no attack.
    is_feasible = np.linalg.norm(fit.dual @ X * [unit, 1, 1], ATTACK_ORDER[attack]) <= eps * (y @ fit.dual)
    assert is_feasible or fit.gap >= 1 - plain_loss(X, y, False) / fit.objective - 1e-12


def test_separable_data_are_reported():
    X, y = [[-2], [-1], [1], [2]], [-1, -1, 1, 1]
    with pytest.raises(cgmt.SeparableError, match="no minimiser"):
        cgmt.train_classifier(X, y, 0.99)
    with pytest.raises(cgmt.SeparableError, match="no minimiser"):
        cgmt.train_classifier(X, y, 0)
    assert cgmt.train_classifier(X, y, 1.01).gap <= 1e-8
    with pytest.warns(ConvergenceWarning, match="separable"):
        model = cgmt.AdversarialClassifier(0.5).fit(X, y)
    assert (model.separable_, model.robust_accuracy(X, y)) == (True, 1)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_robust_accuracy_is_the_accuracy_on_attacked_rows(attack):
    X, y = labelled(200, 5)
    names = np.where(y > 0, "yes", "no")
    model = cgmt.AdversarialClassifier(attack=attack).fit(X, names)
    worst = cgmt.worst_case(lambda scores: np.logaddexp(0, -y * scores), X, model.coef_[0], 0.2, attack=attack)
    assert model.robust_accuracy(X, names, 0.2) == model.score(X + worst.perturbation, names) < model.score(X, names)


@pytest.mark.filterwarnings("ignore:the classes are separable")
@parametrize_with_checks([cgmt.AdversarialClassifier(attack=attack) for attack in ("l2", "linf")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
