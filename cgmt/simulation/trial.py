"""One trial: draw the data, train on it, and measure the fit."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, length
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import L2, LINF, Attack
from cgmt.model.estimator import LASSO, Baseline
from cgmt.model.populations import Truth
from cgmt.simulation import cost
from cgmt.simulation.implicit import ImplicitGaussian, OutOfDirectionsError
from cgmt.simulation.setting import SOLVER_VERSION, Failure, Measurement, Outcome, Setting, Task
from cgmt.training.extensions.baselines import TOLERANCE, baseline_path
from cgmt.training.preparation import prepare
from cgmt.training.solvers.message_passing import GaussianProblem, train_by_products
from cgmt.training.train import DEFAULT_TOL, fits, ignore

# Besides one for each step, the implicit matrix is asked for y, for Xᵀy and for a last check.
_SPARE_PRODUCTS = 5
# Exact recovery by least squares leaves coefficients of this share of the largest, in place of zeros.
_ROUNDING_SHARE = 1e-12


class _Trained(NamedTuple):
    coef: Array
    gap: float
    is_accepted: bool = True


def run_task(task: Task, memory: float) -> list[Outcome]:
    """An outcome for each of the task's settings, using at most so many bytes."""
    setting = task.settings[0]
    if setting.solver_version != SOLVER_VERSION:
        raise ConvergenceError("a worker has another version of cgmt: install the same one everywhere")
    rng = setting.generator(task.trial)
    unit = _unit(setting)
    direction, deviations = setting.scenario.groups.draw(setting.p, rng)
    truth = Truth(direction * (setting.signal / unit), deviations)
    noise = setting.sigma / unit * setting.scenario.noise.draw(setting.n, rng)
    if setting.is_implicit:
        return [_implicit_trial(setting, truth, noise, rng, memory)]
    X = setting.features.draw((setting.n, setting.p), rng)
    X *= deviations
    return _dense_trial(task.settings, X, X @ truth.coef + noise, truth)


def _implicit_trial(setting: Setting, truth: Truth, noise: Array, rng: np.random.Generator, memory: float) -> Outcome:
    n = setting.n
    p = setting.p
    patience = cost.patience(setting)
    white = ImplicitGaussian(n, p, rng, capacity=min(patience + _SPARE_PRODUCTS, cost.steps_that_fit(n, p, memory)))
    with suppress(OutOfDirectionsError), np.errstate(all="ignore"):
        y = white.times(truth.coef * truth.deviations) + noise
        correlation = white.correlate(y) * truth.deviations
        problem = GaussianProblem(white, truth.deviations, y, correlation, setting.scenario.estimator.attack)
        if solution := train_by_products(problem, _literal_strength(setting), DEFAULT_TOL, patience):
            return _measured(setting, _Trained(solution.coef, solution.gap), truth, problem.zero_threshold)
        # Dropping or redrawing a hard trial would bias the mean, so it is finished on the same matrix.
        if cost.dense_bytes(n, p) + cost.implicit_bytes(n, p, patience) <= memory:
            X = white.complete()
            X *= truth.deviations
            return _dense_trial((setting,), X, y, truth)[0]
    return Failure(f"it did not converge within {memory / cost.GIGABYTE:.3g} GB of memory")


def _dense_trial(settings: tuple[Setting, ...], X: Array, y: Array, truth: Truth) -> list[Outcome]:
    """One strength that fails must not cost the others, so no solver complains, and each gap is looked at."""
    estimator = settings[0].scenario.estimator
    strengths = np.array([_literal_strength(setting) for setting in settings])
    if isinstance(estimator, Baseline):
        prepared = prepare(X, y, estimator.attack, intercept=False)
        path = baseline_path(estimator, X, y, strengths, ignore)
        trained = list(map(_Trained, path.coef, path.gap, path.gap <= TOLERANCE))
    else:
        prepared = prepare(X, y, estimator.attack, intercept=False, loss=estimator.loss)
        found = fits(prepared, strengths, DEFAULT_TOL, ignore)
        trained = [_Trained(fit.coef, fit.gap, fit.meets(DEFAULT_TOL)) for fit in found]
    return [
        _measured(setting, fit, truth, prepared.zero_threshold) for setting, fit in zip(settings, trained, strict=True)
    ]


def _measured(setting: Setting, fit: _Trained, truth: Truth, zero_threshold: float) -> Outcome:
    if not fit.is_accepted:
        return Failure(f"it stopped at a gap of {fit.gap:.1e}")
    unit = _unit(setting)
    p = setting.p
    is_nonzero = np.abs(fit.coef) > _ROUNDING_SHARE * np.abs(fit.coef).max()

    def norm_under(attack: Attack) -> float:
        return float(unit * attack.dual_norm(fit.coef) / attack.radius_scale(p))

    return Measurement(
        error=float(unit * length((fit.coef - truth.coef) * truth.deviations)) ** 2,
        l2_norm=norm_under(L2),
        l1_norm=norm_under(LINF),
        support=int(np.count_nonzero(is_nonzero)) / p,
        true_support=int(np.count_nonzero(truth.coef)) / p,
        common_support=int(np.count_nonzero(is_nonzero * truth.coef)) / p,
        gap=float(fit.gap),
        zero_threshold=zero_threshold * setting.scenario.estimator.attack.radius_scale(p),
    )


def _literal_strength(setting: Setting) -> float:
    """The theory's radius or penalty, as a trainer takes it. Only the Lasso's penalty has the units of y."""
    estimator = setting.scenario.estimator
    strength = setting.strength / estimator.attack.radius_scale(setting.p)
    return strength / _unit(setting) if estimator == LASSO else strength


def _unit(setting: Setting) -> float:
    """Trials run in units where σ² + V² = 1."""
    return math.hypot(setting.sigma, setting.signal) or 1.0
