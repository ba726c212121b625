"""A new loss or noise law is one class. With no change to the package it is predicted, trained and certified."""

from dataclasses import dataclass

import numpy as np
import pytest

import cgmt
from cgmt.model.attacks import ATTACKS, L2
from cgmt.model.estimator import Adversarial
from cgmt.model.losses import MarginLoss, RegressionLoss
from cgmt.model.losses.squared import SquaredLoss
from cgmt.model.noise import GAUSSIAN, Noise, StudentT
from cgmt.model.noise.base import Mixture
from cgmt.model.noise.laplace import Laplace
from cgmt.model.populations import ISOTROPIC, groups_of
from cgmt.model.scenario import Scenario
from cgmt.theory.predict import prediction
from cgmt.theory.regime import Regime
from cgmt.training.logistic import classifier_at
from cgmt.training.problem import prepare
from cgmt.training.train import fit_at
from huber import Huber
from oracles import DUAL_ORDER, floats, gaussian_data, reference, solved


class Absolute(RegressionLoss):
    largest_slope = 1.0

    def value(self, shortfall):
        return shortfall

    def slope(self, shortfall):
        return np.ones_like(shortfall)

    def curvature(self, shortfall):
        return np.zeros_like(shortfall)

    def conjugate(self, weight):
        return np.zeros_like(weight)


class PlainSquared(RegressionLoss):
    """The squared loss, with none of its closed forms."""

    value = SquaredLoss.value
    slope = SquaredLoss.slope
    curvature = SquaredLoss.curvature
    conjugate = SquaredLoss.conjugate


class Exponential(MarginLoss):
    def value(self, shortfall):
        return np.exp(shortfall)

    slope = curvature = value

    def conjugate(self, weight):
        return weight * (np.log(np.maximum(weight, 1e-300)) - 1)

    def best_constant(self, y):
        return np.log(np.sum(y > 0) / np.sum(y < 0)) / 2


@dataclass(frozen=True)
class Outliers(Noise):
    name = "outliers"

    share: float
    factor: float

    def draw(self, shape, rng):
        weights, variances = self.mixture()
        return np.sqrt(rng.choice(variances, shape, p=weights)) * rng.standard_normal(shape)

    def mixture(self):
        weights = np.array([1 - self.share, self.share])
        variances = np.array([1, self.factor**2])
        return Mixture(weights, variances / (weights @ variances))


LOSSES = {"squared": SquaredLoss(), "huber:0.7": Huber(0.7), "absolute": Absolute()}
NOISES = {
    "laplace": Laplace(),
    "student-t:3": StudentT(3),
    "student-t:5": StudentT(5),
    "outliers:0.1:10": Outliers(0.1, 10),
}
MODELS = {"": None, "sparse:0.1": cgmt.Sparse(0.1), "power:1": cgmt.Spectrum.power(1)}


def predicted(loss, noise, delta, eps, sigma=1.0, attack=L2, groups=ISOTROPIC):
    *regime, eps = np.broadcast_arrays(np.atleast_1d(delta), eps, sigma, 1.0, eps)
    return prediction(Scenario(Adversarial(attack, loss), attack, groups, noise), Regime(*regime), eps)


@pytest.mark.parametrize("row", reference("regression"), ids=lambda row: f"{row['loss']}-{row['noise']}")
def test_predictions_match_the_reference(row):
    setting = floats(row, "delta", "eps", "sigma")
    kind = {"attack": ATTACKS[row["attack"]], "groups": groups_of(MODELS[row["model"]])}
    (found,) = predicted(LOSSES[row["loss"]], NOISES[row["noise"]], **setting, **kind).rows()
    assert floats(found, "sr", "ar", "norm") == pytest.approx(floats(row, "sr", "ar", "norm"), rel=1e-8)


@pytest.mark.parametrize("attack", ATTACKS)
def test_quadrature_gives_the_closed_forms_of_the_squared_loss(attack):
    delta, eps = np.meshgrid([0.3, 1, 2, 30], [0.05, 0.5, 1.1, 3])
    found = predicted(PlainSquared(), GAUSSIAN, delta, eps, attack=ATTACKS[attack])
    expected = cgmt.predict(delta, eps, attack=attack)
    assert found.phase.tolist() == expected.phase.tolist()
    assert found.sr == pytest.approx(expected.sr, rel=1e-10)
    assert found.norm == pytest.approx(expected.norm, rel=1e-9)


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(80, 20), (25, 70), (30, 400)])
def test_huber_training_matches_cvxpy(shape, intercept, attack):
    import cvxpy as cp

    X, y = gaussian_data(*shape)
    y[:3] += 20
    prepared = prepare(X, y, ATTACKS[attack], intercept, Huber(0.7))
    for share in (0.02, 0.3, 0.9, 1.1):
        eps = share * prepared.zero_threshold
        fit = fit_at(prepared, eps, tol=1e-8)
        coef, offset = cp.Variable(shape[1]), cp.Variable()
        shortfall = cp.abs(y - X @ coef - offset) + eps * cp.norm(coef, DUAL_ORDER[attack])
        objective = cp.sum(cp.huber(shortfall, 0.7)) / (2 * len(y))
        least = solved(cp.Problem(cp.Minimize(objective), [] if intercept else [offset == 0]))
        coef.value, offset.value = fit.coef, fit.intercept
        assert (objective.value, fit.objective) == pytest.approx((least, least), rel=2e-8)
        assert fit.coef.any() == (share < 1)


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_classifier_with_the_exponential_loss_matches_cvxpy(attack):
    import cvxpy as cp

    X, scores = gaussian_data(120, 8)
    y = np.sign(scores + 0.5)
    fit = classifier_at(prepare(X, y, ATTACKS[attack], True, Exponential()), 0.1, tol=1e-8)
    coef, offset = cp.Variable(8), cp.Variable()
    shortfall = 0.1 * cp.norm(coef, DUAL_ORDER[attack]) - cp.multiply(y, X @ coef + offset)
    assert fit.objective == pytest.approx(solved(cp.Problem(cp.Minimize(cp.sum(cp.exp(shortfall)) / 120))), rel=2e-8)


def test_huber_training_under_outliers_agrees_with_its_prediction():
    loss, noise, p, rng = Huber(0.7), Outliers(0.1, 10), 150, np.random.default_rng(0)
    errors = []
    for _ in range(20):
        X, truth = rng.standard_normal((2 * p, p)), ISOTROPIC.draw(p, rng).coef
        fit = fit_at(prepare(X, X @ truth + noise.draw(2 * p, rng), L2, False, loss), 0.3, tol=1e-8)
        errors.append(np.sum((fit.coef - truth) ** 2))
    allowance = 4 * np.std(errors, ddof=1) / np.sqrt(20)
    assert np.mean(errors) == pytest.approx(predicted(loss, noise, 2, 0.3).sr[0] - 1, abs=allowance)
    assert np.mean(errors) != pytest.approx(predicted(loss, GAUSSIAN, 2, 0.3).sr[0] - 1, abs=3 * allowance)


def test_radius_zero_is_refused_for_a_new_loss_and_not_answered_with_least_squares():
    with pytest.raises(cgmt.ArgumentError, match="eps must be positive for this loss"):
        predicted(Huber(1), GAUSSIAN, 5, 0)
    with pytest.raises(cgmt.ArgumentError, match="eps must be positive for this loss"):
        fit_at(prepare(*gaussian_data(20, 3), L2, False, Huber(1)), 0, tol=1e-8)


@pytest.mark.parametrize(
    "fault", [{"conjugate": lambda weight: weight**2 / 3}, {"conjugate": np.zeros_like}, {"largest_slope": 0.5}]
)
def test_a_loss_that_contradicts_itself_is_refused(fault):
    loss = PlainSquared()
    vars(loss).update(fault)
    with pytest.raises(cgmt.ArgumentError, match="loss must have a conjugate"):
        prepare(*gaussian_data(20, 3), L2, False, loss)
