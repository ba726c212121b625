"""One trial: draw the data, train on it, and measure the fit."""

import math
from contextlib import suppress

import numpy as np

from cgmt.model.arguments import Array
from cgmt.model.attacks import attack_norm, length
from cgmt.model.errors import ConvergenceError
from cgmt.simulation import cost
from cgmt.simulation.distributions import draw
from cgmt.simulation.implicit import ImplicitGaussian, OutOfDirectionsError
from cgmt.simulation.setting import SOLVER_VERSION, Measurement, Outcome, Setting, Task
from cgmt.training.message_passing import train_by_products
from cgmt.training.problem import prepare
from cgmt.training.train import DEFAULT_TOL, fits


def run_task(task: Task, memory: float) -> list[Outcome]:
    """An outcome for each of the task's settings, using at most so many bytes."""
    setting = task.settings[0]
    if setting.solver != SOLVER_VERSION:
        raise ConvergenceError("a worker has another version of cgmt: install the same one everywhere")
    rng = setting.generator(task.trial)
    truth, noise = draw_signal_and_noise(setting, rng)
    if setting.design == "implicit":
        return [_implicit_trial(setting, truth, noise, rng, memory)]
    X = draw(setting.design, setting.dof, (setting.n, setting.p), rng)
    return _train_dense(task.settings, X, X @ truth + noise, truth)


def draw_signal_and_noise(setting: Setting, rng: np.random.Generator) -> tuple[Array, Array]:
    """In units where σ² + V² = 1."""
    unit = _unit(setting)
    truth = rng.standard_normal(setting.p)
    truth *= setting.signal / unit / length(truth)
    return truth, setting.sigma / unit * draw(setting.noise, setting.dof, setting.n, rng)


def _implicit_trial(setting: Setting, truth: Array, noise: Array, rng: np.random.Generator, memory: float) -> Outcome:
    n, p, patience = setting.n, setting.p, cost.patience(setting)
    white = ImplicitGaussian(n, p, rng, min(patience + 5, cost.steps_that_fit(n, p, memory)))
    with suppress(OutOfDirectionsError), np.errstate(all="ignore"):
        y = white.matvec(truth) + noise
        correlation = white.rmatvec(y)
        if solution := train_by_products(white, 1.0, y, correlation, setting.eps, "l2", DEFAULT_TOL, patience):
            zero_threshold = attack_norm(correlation, "l2") / (np.abs(y).sum() or 1)
            return _measure(setting, solution.coef, truth, solution.gap, zero_threshold)
        # Dropping or redrawing a hard trial would bias the mean, so it is finished on the same matrix.
        if cost.dense_bytes(n, p) + cost.implicit_bytes(n, p, patience) <= memory:
            return _train_dense((setting,), white.complete(), y, truth)[0]
    return f"it did not converge within {memory / 1e9:.3g} GB of memory"


def _train_dense(settings: tuple[Setting, ...], X: Array, y: Array, truth: Array) -> list[Outcome]:
    problem, units = prepare(X, y, "l2", intercept=False)
    complaints: list[str] = []
    trained = fits(problem, units, np.array([setting.eps for setting in settings]), DEFAULT_TOL, complaints.append)
    return [
        complaints.pop() if complaints else _measure(setting, fit.coef, truth, fit.gap, problem.zero_threshold)
        for setting, fit in zip(settings, trained, strict=True)
    ]


def _measure(setting: Setting, coef: Array, truth: Array, gap: float, zero_threshold: float) -> Measurement:
    unit = _unit(setting)
    return Measurement(*map(float, ((unit * length(coef - truth)) ** 2, unit * length(coef), gap, zero_threshold)))


def _unit(setting: Setting) -> float:
    return math.hypot(setting.sigma, setting.signal) or 1.0
