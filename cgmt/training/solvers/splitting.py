"""The fast solver: alternate a ridge solve with the objective's proximal map, for many radii at once.

The ridge step replaces the objective by a quadratic of the same average curvature, and the proximal
step does the same for the data, as in vector approximate message passing (Rangan, Schniter and
Fletcher 2019). On large problems that converges in a few dozen steps. It has no guarantee, so a
radius that stops making progress is handed back for the Newton methods to finish.
"""

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.attacks import length
from cgmt.training.certificate import Solution, certify
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import Guess
from cgmt.training.solvers.proximal import joint_prox
from cgmt.training.solvers.ridge import Ridge

_MAX_STEPS = 250
_WINDOW = 8


def split(problem: Problem, ridge: Ridge, radii: Array, tol: float, handover: float) -> list[Solution | Guess]:
    """For each radius a certified solution, or the iterate at which it stalled or reached `handover`."""
    n, p, y, count = problem.n, problem.p, problem.y, len(radii)
    outcomes: dict[int, Solution | Guess] = {}
    pending, eps = np.arange(count), radii[:, None]
    share = eps / problem.zero_threshold
    penalty = ridge.mean_eigenvalue * share / (1.01 - share)
    residual, dual = np.tile(y, (2, count, 1))
    coef, slope = np.zeros((2, count, p))
    (stiffness, stride), shift = np.ones((2, count, 1)), np.zeros((count, 1))
    history, certify_below = np.full((count, _WINDOW), np.inf), np.full(count, 10 * tol)

    full_steps = _WINDOW if problem.attack == "l2" else 1
    for step in range(_MAX_STEPS):
        penalty, freedom = ridge.tune(penalty)
        curvature = penalty * stiffness * ridge.weights
        target = y - residual + dual / stiffness
        offset = target.mean(axis=1, keepdims=True) * problem.intercept
        linear_coef, remainder = ridge.solve(target - offset, coef - slope / curvature, penalty)
        linear_dual = stiffness * remainder
        d_residual, d_coef = remainder - dual / stiffness, linear_coef - coef

        freedom = np.clip(freedom, 0.1, min(n, p) - 0.1)
        mu, kappa = freedom / ((n - freedom) * stiffness), (p - freedom) / (freedom * curvature)
        z = residual + mu * dual + stride * (1 + mu * stiffness) * d_residual
        v = coef + kappa * slope + stride * (1 + kappa * curvature) * d_coef
        slope_error = length(curvature * d_coef) / length(slope + curvature * d_coef)
        residual, coef, shift = joint_prox(z, v, mu, kappa, eps, problem.attack, shift)
        dual, slope = (z - residual) / mu, (v - coef) / kappa

        # The average curvatures follow from the average derivatives of the proximal map.
        free_rows = (residual != 0).sum(axis=1, keepdims=True)
        passed = np.maximum(free_rows, 0.5) / (n * (1 + mu))
        stiffness = (1 - passed) / (mu * passed)
        if problem.attack == "l2":
            kept = np.clip(length(coef) / length(v), 1e-3 / p, 1 - 1e-12)[:, None]
        else:
            kept = np.clip((coef != 0).sum(axis=1, keepdims=True), 0.5, p - 0.5) / p
        penalty = (1 - kept) / kept / (kappa * ridge.weights)[:, :1] / stiffness

        scale = length(residual) + np.sqrt(n) * shift[:, 0]
        error = length(d_residual) / scale + slope_error
        is_slow = ~(error < history[:, step % _WINDOW] / 1.5)
        stalled = (is_slow & (stride[:, 0] < 0.5)) | (free_rows[:, 0] == 0) | (error < handover)
        stalled |= ~np.isfinite(error) | (step == _MAX_STEPS - 1)
        # A lone ℓ∞ fit that has come this far so slowly knows its signs, and Newton's method is quicker.
        if count == 1 and problem.attack == "linf" and step >= 3 * _WINDOW:
            stalled |= error < 1e-3
        history[:, step % _WINDOW] = error
        # Real data, unlike Gaussian, make full steps oscillate. Shorter ones get a fresh chance.
        stride = np.minimum(stride, 0.75 if step >= full_steps else 1) * np.where(is_slow, 0.6, 1)[:, None]
        history[is_slow] = np.inf
        done = np.flatnonzero(stalled | (error < certify_below))
        if not len(done):
            continue
        full = np.hstack([coef[done], offset[done, : int(problem.intercept)]])
        products = zip(full @ problem.design.T, linear_dual[done] @ problem.X, strict=True)
        for row, candidate, product in zip(done, full, products, strict=True):
            solution = certify(problem, eps[row, 0], candidate, linear_dual[row], tol, product)
            if solution.gap <= tol:
                outcomes[pending[row]] = solution
            elif stalled[row]:
                outcomes[pending[row]] = Guess(candidate, dual[row], np.sign(residual[row]))
            else:
                certify_below[row] = error[row] * max(tol / solution.net_gap, 0.01) if solution.net_gap else 0
        keep = np.array([index not in outcomes for index in pending])
        if not keep.any():
            break
        state = pending, eps, penalty, residual, dual, coef, slope, stiffness, stride, shift, history, certify_below
        pending, eps, penalty, residual, dual, coef, slope, stiffness, stride, shift, history, certify_below = (
            array[keep] for array in state
        )
    return [outcomes[index] for index in range(count)]
