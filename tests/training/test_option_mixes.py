"""Seeded random mixes of every option, against CVXPY."""

import numpy as np
import pytest
import scipy.sparse

import cgmt
from convex_oracle import MARGIN_LOSSES, Objective
from hard_data import KINDS, hard_data, random_options
from oracles import ATTACK_ORDER


def mix(seed, losses):
    rng = np.random.default_rng(seed)
    X, y = hard_data(KINDS[seed % len(KINDS)], rng, largest=45)
    options = random_options(rng, *X.shape, losses)
    if options["loss"] in MARGIN_LOSSES:
        y = np.where(y + 0.3 * y.std() * rng.standard_normal(len(y)) > np.median(y), 1.0, -1.0)
        y[:2] = 1, -1
    centred = y - options["intercept"] * y.mean()
    scales = options.get("attack_scales", np.ones(X.shape[1]))
    pulls = np.append((centred @ X)[scales > 0] / scales[scales > 0], 0)
    typical = np.linalg.norm(pulls, ATTACK_ORDER[options["attack"]]) / (np.abs(centred).sum() or 1)
    eps = typical * 10 ** rng.uniform(-3, 0.1) * (rng.random() > 0.1)
    return scipy.sparse.csr_array(X) if rng.random() < 0.3 else X, y, eps, options


def check_against_cvxpy(fit, objective):
    """No point, CVXPY's among them, is below the bound that the fit proves. Rounding blurs an objective of zero."""
    ours = objective.at(fit.coef, fit.intercept)
    blur = 1e-12 * np.abs(objective.y).max()
    assert fit.meets(1e-8)
    assert fit.objective == pytest.approx(ours, rel=1e-8, abs=blur)
    assert ours * (1 - 1.1e-8) <= objective.at_cvxpy_fit() + blur


def check_regression(seed):
    X, y, eps, options = mix(seed, ["squared", "huber:0.5", "absolute"])
    check_against_cvxpy(cgmt.train(X, y, eps, **options), Objective(X, y, eps, **options))


def check_classifier(seed):
    X, y, eps, options = mix(seed, MARGIN_LOSSES)
    objective = Objective(X, y, eps, **options)
    try:
        check_against_cvxpy(cgmt.train_classifier(X, y, eps, **options), objective)
    except cgmt.SeparableError as error:
        separating = error.fit
    except cgmt.ArgumentError:
        assert (options["loss"], objective.at_cvxpy_fit()) == ("max-margin", np.inf)
        return
    else:
        return
    assert objective.shortfall(separating.coef, separating.intercept)[objective.weights > 0].max() < 0


@pytest.mark.parametrize("check", [check_regression, check_classifier])
@pytest.mark.parametrize("seed", range(70))
def test_a_mix_of_options_matches_cvxpy(check, seed):
    check(seed)


@pytest.mark.slow
@pytest.mark.parametrize("check", [check_regression, check_classifier])
@pytest.mark.parametrize("first", range(100, 600, 100))
def test_many_more_mixes(check, first):
    for seed in range(first, first + 100):
        check(seed)


@pytest.mark.parametrize("loss", ["squared", "huber:0.5", "absolute", *MARGIN_LOSSES])
@pytest.mark.parametrize(("shape", "attack"), [((420, 160), "l2"), ((420, 160), "linf"), ((150, 500), "linf")])
def test_problems_that_are_too_large_for_the_small_solvers(shape, attack, loss):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape) + 0.5 * rng.standard_normal((shape[0], 1))
    y = X[:, :10].sum(axis=1) / 3 + (loss != "max-margin") * rng.standard_t(3, shape[0])
    options = {"loss": loss, "attack": attack, "intercept": True, "sample_weight": rng.integers(1, 4, shape[0])}
    options["attack_scales"] = np.append([0, 0, 3], np.ones(shape[1] - 3))
    if loss in MARGIN_LOSSES:
        y, options["weight_decay"] = np.sign(y), 0.01
    eps = 0.002 if loss == "max-margin" else 0.05
    fit = (cgmt.train_classifier if loss in MARGIN_LOSSES else cgmt.train)(X, y, eps, **options)
    check_against_cvxpy(fit, Objective(X, y, eps, **options))
