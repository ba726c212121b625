"""A new loss or noise law is one class. With no change to the package it is predicted, trained and certified."""

from dataclasses import dataclass

import numpy as np
import pytest

import cgmt
from cgmt.model.attacks import ATTACKS, L2
from cgmt.model.estimator import Adversarial
from cgmt.model.losses import RegressionLoss
from cgmt.model.losses.absolute import AbsoluteLoss
from cgmt.model.losses.huber import HuberLoss
from cgmt.model.losses.squared import SquaredLoss
from cgmt.model.noise import GAUSSIAN, Noise, StudentT
from cgmt.model.noise.base import Mixture
from cgmt.model.noise.laplace import Laplace
from cgmt.model.populations import ISOTROPIC, groups_of
from cgmt.model.scenario import Scenario
from cgmt.theory.predict import prediction
from cgmt.theory.regime import Regime
from cgmt.training.preparation import prepare
from cgmt.training.train import fit_at
from oracles import floats, reference


class PlainSquared(RegressionLoss):
    """The squared loss, with none of its closed forms."""

    value = SquaredLoss.value
    slope = SquaredLoss.slope
    curvature = SquaredLoss.curvature
    conjugate = SquaredLoss.conjugate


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


LOSSES = {"squared": SquaredLoss(), "huber:0.7": HuberLoss(0.7), "absolute": AbsoluteLoss()}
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


def test_huber_training_under_outliers_agrees_with_its_prediction():
    loss, noise, p, rng = HuberLoss(0.7), Outliers(0.1, 10), 150, np.random.default_rng(0)
    errors = []
    for _ in range(20):
        X, truth = rng.standard_normal((2 * p, p)), ISOTROPIC.draw(p, rng).coef
        fit = fit_at(prepare(X, X @ truth + noise.draw(2 * p, rng), L2, False, loss), 0.3, tol=1e-8)
        errors.append(np.sum((fit.coef - truth) ** 2))
    allowance = 4 * np.std(errors, ddof=1) / np.sqrt(20)
    assert np.mean(errors) == pytest.approx(predicted(loss, noise, 2, 0.3).sr[0] - 1, abs=allowance)
    assert np.mean(errors) != pytest.approx(predicted(loss, GAUSSIAN, 2, 0.3).sr[0] - 1, abs=3 * allowance)


def test_the_theory_refuses_radius_zero_for_a_new_loss():
    with pytest.raises(cgmt.ArgumentError, match="eps must be positive for this loss"):
        predicted(HuberLoss(1), GAUSSIAN, 5, 0)
