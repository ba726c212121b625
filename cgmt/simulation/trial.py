"""One trial: draw the data, train on it, and measure the fit."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from cgmt.model.attacks import length
from cgmt.model.errors import ConvergenceError
from cgmt.simulation.setting import Measurement, Task
from cgmt.training.problem import prepare
from cgmt.training.train import DEFAULT_TOL, fits

_thread_pools = cache(ThreadpoolController)


def run_task(task: Task) -> tuple[Task, list[Measurement]]:
    # One BLAS thread gives the same sums, and so the same numbers, for any number of jobs.
    with _thread_pools().limit(limits=1):
        try:
            return task, _dense_trial(task)
        except ConvergenceError as error:
            raise ConvergenceError(f"trial {task.trial} at {task.settings[0]} failed: {error}") from None


def _dense_trial(task: Task) -> list[Measurement]:
    setting = task.settings[0]
    rng = setting.generator(task.trial)
    truth = rng.standard_normal(setting.p)
    truth *= setting.signal / length(truth)
    noise = setting.sigma * rng.standard_normal(setting.n)
    X = rng.standard_normal((setting.n, setting.p))
    problem, units = prepare(X, X @ truth + noise, "l2", intercept=False)
    return [
        Measurement(float(length(fit.coef - truth) ** 2), float(length(fit.coef)), fit.gap, problem.zero_threshold)
        for fit in fits(problem, units, np.array([each.eps for each in task.settings]), DEFAULT_TOL)
    ]
