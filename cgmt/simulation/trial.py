"""One trial: draw the data, train on it, and measure the fit."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cgmt.checks.arguments import Array, Real
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import attack_norm, length
from cgmt.simulation import cost
from cgmt.simulation.distributions import draw
from cgmt.simulation.implicit import ImplicitGaussian, OutOfDirectionsError
from cgmt.simulation.setting import SOLVER_VERSION, Measurement, Outcome, Setting, Task
from cgmt.training.extensions.baselines import TOLERANCE, train_baseline
from cgmt.training.problem import prepare
from cgmt.training.solvers.message_passing import train_by_products
from cgmt.training.train import DEFAULT_TOL, fits, ignore


class Truth(NamedTuple):
    coef: Array
    deviations: Real  # of the features


def run_task(task: Task, memory: float) -> list[Outcome]:
    """An outcome for each of the task's settings, using at most so many bytes."""
    setting = task.settings[0]
    if setting.solver != SOLVER_VERSION:
        raise ConvergenceError("a worker has another version of cgmt: install the same one everywhere")
    rng, unit = setting.generator(task.trial), _unit(setting)
    direction, deviations = setting.groups.draw(setting.p, rng)
    truth = Truth(direction * (setting.signal / unit), deviations)
    noise = setting.sigma / unit * draw(setting.noise, setting.dof, setting.n, rng)
    if setting.design == "implicit":
        return [_implicit_trial(setting, truth, noise, rng, memory)]
    X = draw(setting.design, setting.dof, (setting.n, setting.p), rng)
    X *= deviations
    return _train_dense(task.settings, X, X @ truth.coef + noise, truth)


def _implicit_trial(setting: Setting, truth: Truth, noise: Array, rng: np.random.Generator, memory: float) -> Outcome:
    n, p, patience = setting.n, setting.p, cost.patience(setting)
    white = ImplicitGaussian(n, p, rng, min(patience + 5, cost.steps_that_fit(n, p, memory)))
    with suppress(OutOfDirectionsError), np.errstate(all="ignore"):
        y = white.matvec(truth.coef * truth.deviations) + noise
        correlation = white.rmatvec(y) * truth.deviations
        problem = white, truth.deviations, y, correlation, setting.eps / _root_p(setting), setting.attack
        if solution := train_by_products(*problem, DEFAULT_TOL, patience):
            zero_threshold = attack_norm(correlation, setting.attack) / (np.abs(y).sum() or 1)
            return _measure(setting, solution.coef, truth, solution.gap, zero_threshold)
        # Dropping or redrawing a hard trial would bias the mean, so it is finished on the same matrix.
        if cost.dense_bytes(n, p) + cost.implicit_bytes(n, p, patience) <= memory:
            X = white.complete()
            X *= truth.deviations
            return _train_dense((setting,), X, y, truth)[0]
    return f"it did not converge within {memory / 1e9:.3g} GB of memory"


def _train_dense(settings: tuple[Setting, ...], X: Array, y: Array, truth: Truth) -> list[Outcome]:
    first = settings[0]
    problem, units = prepare(X, y, first.attack, intercept=False)
    strengths = np.array([setting.eps for setting in settings]) / _root_p(first)
    # One radius that fails must not cost the others; its gap marks it.
    if first.estimator == "adversarial":
        trained = [
            (fit.coef, fit.gap, fit.meets(DEFAULT_TOL)) for fit in fits(problem, units, strengths, DEFAULT_TOL, ignore)
        ]
    else:
        # Of the penalties, only the Lasso's has the units of y.
        path = train_baseline(
            first.estimator, X, y, strengths / _unit(first) ** (first.estimator == "lasso"), complain=ignore
        )
        trained = list(zip(path.coef, path.gap, path.gap <= TOLERANCE, strict=True))
    return [
        _measure(setting, coef, truth, gap, problem.zero_threshold)
        if is_accepted
        else f"it stopped at a gap of {gap:.1e}"
        for setting, (coef, gap, is_accepted) in zip(settings, trained, strict=True)
    ]


def _measure(setting: Setting, coef: Array, truth: Truth, gap: float, zero_threshold: float) -> Measurement:
    unit, p = _unit(setting), setting.p
    is_nonzero = np.abs(coef) > 1e-12 * np.abs(coef).max()  # exact recovery by least squares leaves rounding errors
    return Measurement(
        error=float(unit * length((coef - truth.coef) * truth.deviations)) ** 2,
        l2_norm=float(unit * length(coef)),
        l1_norm=float(unit * np.abs(coef).sum() / math.sqrt(p)),
        support=int(np.count_nonzero(is_nonzero)) / p,
        true_support=int(np.count_nonzero(truth.coef)) / p,
        common_support=int(np.count_nonzero(is_nonzero * truth.coef)) / p,
        gap=float(gap),
        zero_threshold=float(zero_threshold * _root_p(setting)),
    )


def _root_p(setting: Setting) -> float:
    """An ℓ∞ radius or ℓ1 penalty of the theory is this many literal ones."""
    return math.sqrt(setting.p) if setting.attack == "linf" else 1.0


def _unit(setting: Setting) -> float:
    """Trials run in units where σ² + V² = 1."""
    return math.hypot(setting.sigma, setting.signal) or 1.0
