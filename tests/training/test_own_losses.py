"""A user's loss is a value and a slope."""

import math

import numpy as np
import pytest
from scipy.optimize import minimize

import cgmt
from oracles import DUAL_ORDER, gaussian_data, solved


class OwnHuber(cgmt.RegressionLoss):
    def value(self, s):
        return np.where(s < 1, s**2 / 2, s - 1 / 2)

    def slope(self, s):
        return np.minimum(s, 1)


class LogCosh(cgmt.RegressionLoss):
    def value(self, s):
        return np.logaddexp(s, -s) - np.log(2)

    def slope(self, s):
        return np.tanh(s)


class Exponential(cgmt.MarginLoss):
    def value(self, s):
        return np.exp(s)

    slope = value


@pytest.mark.parametrize("attack", ["l2", "linf", "l1.5"])
@pytest.mark.parametrize("shape", [(60, 10), (20, 50), (500, 180)])
def test_it_gives_the_fit_of_the_same_loss_by_name(shape, attack):
    X, y = gaussian_data(*shape)
    own, named = (cgmt.train(X, y, 0.05, loss=loss, attack=attack, intercept=True) for loss in (OwnHuber(), "huber:1"))
    assert own.objective == pytest.approx(named.objective, rel=2e-8)


def test_a_slope_that_never_reaches_its_bound():
    X, y = gaussian_data(50, 3)
    y[:2] += 100
    fit = cgmt.train(X, y, 0, loss=LogCosh())
    least = minimize(lambda coef: LogCosh().value(y - X @ coef).mean(), np.zeros(3), tol=1e-10)
    assert (fit.objective, fit.coef) == (pytest.approx(least.fun, rel=1e-8), pytest.approx(least.x, abs=1e-4))


@pytest.mark.parametrize("attack", ["l2", "linf", "l3"])
def test_a_classifier_with_the_exponential_loss_matches_cvxpy(attack):
    import cvxpy as cp

    X, scores = gaussian_data(120, 8)
    y = np.sign(scores + 0.5)
    fit = cgmt.train_classifier(X, y, 0.1, loss=Exponential(), attack=attack, intercept=True)
    coef, offset = cp.Variable(8), cp.Variable()
    shortfall = 0.1 * cp.norm(coef, DUAL_ORDER[attack]) - cp.multiply(y, X @ coef + offset)
    assert fit.objective == pytest.approx(solved(cp.Problem(cp.Minimize(cp.sum(cp.exp(shortfall)) / 120))), rel=2e-8)


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ({"slope": lambda s: 0.9 * np.minimum(s, 1)}, "be convex, with a slope that is the derivative"),
        ({"value": lambda s: np.log1p(s**2), "slope": lambda s: 2 * s / (1 + s**2)}, "be convex"),
        ({"value": lambda s: -s, "slope": lambda s: -np.ones_like(s)}, "be at least 0 and rise"),
        ({"slope": lambda s: 1.0}, "give a value and a slope for each element"),
        ({"value": math.cosh}, "give a value and a slope for each element"),
        (
            {"value": lambda s: np.maximum(s, 2 * s - 1.3), "slope": lambda s: 1.0 + (s > 1.3)},
            "have a continuous slope",
        ),
        ({"conjugate": lambda weight: weight**2 / 3}, "have a conjugate"),
        ({"largest_slope": 0.5}, "have a conjugate and a largest slope"),
    ],
)
def test_a_loss_that_contradicts_itself_is_refused(fault, rule):
    loss = OwnHuber()
    vars(loss).update(fault)
    with pytest.raises(cgmt.ArgumentError, match=f"loss must {rule}"):
        cgmt.train(*gaussian_data(20, 3), 0.1, loss=loss)


@pytest.mark.parametrize("loss", ["huber:1", "absolute"])
def test_a_gross_outlier_does_not_choose_the_radius_of_a_robust_loss(loss):
    X, y = gaussian_data(120, 5, sigma=0.2)
    spoilt = np.append(1e6, y[1:])
    model = cgmt.AdversarialRegressor(loss=loss).fit(X, spoilt)
    assert np.mean((model.predict(X) - y) ** 2) < 0.06


@pytest.mark.parametrize("loss", ["huber:1", "absolute", OwnHuber()])
@pytest.mark.parametrize("eps", [0, 0.1])
def test_how_far_out_an_outlier_is_changes_nothing(eps, loss):
    X, y = gaussian_data(41, 5)
    options = {"loss": loss, "intercept": True, "attack_scales": [0, 1, 1, 1, 1]}
    near, far = (cgmt.train(X, np.append(size, y[1:]), eps, **options) for size in (30, 1e14))
    assert far.coef == pytest.approx(near.coef, abs=1e-6)
    assert far.objective == pytest.approx(near.objective + (1e14 - 30) / 41, rel=1e-14)


def test_a_far_target_that_its_features_explain_is_no_outlier():
    X, y = gaussian_data(40, 2, sigma=0)
    X[0], y[0] = 1e4 * X[0], 1e4 * y[0]
    assert X @ cgmt.train(X, y, 1e-3, loss="absolute").coef == pytest.approx(y, abs=1e-5)


def test_the_proximal_map_of_a_steep_loss():
    points = np.array([-50, 3, 300, 1e5])
    with np.errstate(all="ignore"):
        shortfall = Exponential().respond(points, 1.0).shortfall
    assert shortfall + np.exp(shortfall) == pytest.approx(points, rel=1e-12)


def test_a_loss_need_not_start_at_zero():
    loss = LogCosh()
    vars(loss).update(value=np.cosh, slope=np.sinh)
    assert cgmt.train(gaussian_data(9, 2)[0], np.full(9, 3.0), 0.1, loss=loss, intercept=True).objective == 1
