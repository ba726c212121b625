"""The risks on rows that a fit has not seen."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, one_of, scalar, whole_number
from cgmt.model.attacks import dual_norm
from cgmt.model.errors import ArgumentError
from cgmt.model.results import DETAIL, Result
from cgmt.model.threads import one_pool
from cgmt.training.leave_one_out import LeaveOneOut
from cgmt.training.path import checked_radii
from cgmt.training.problem import Problem, Units, checked_data, prepare
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, fits, refuse

# Pairs of index arrays: the rows to train on, and the rows to score.
Splits: TypeAlias = Iterable[tuple[Any, Any]]

_CANDIDATES = 33


@dataclass(frozen=True, repr=False, eq=False)
class HeldOut(Result):
    """Held-out risks for each radius, in descending order of radius. `fits` has those made on all the rows."""

    figures: ClassVar[int] = 5

    eps: Array
    eps_test: Array
    sr: Array
    ar: Array
    method: str
    fits: dict[float, Fit] = field(default_factory=dict, metadata=DETAIL)


@one_pool()
def held_out_risks(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = False,
    folds: int | str | Splits | None = None,
    seed: int = 0,
    tol: float = DEFAULT_TOL,
    complain: Complaint = refuse,
) -> HeldOut:
    """Estimate SR and AR at each radius. `eps_test` defaults to the training radius.

    `folds` is a number of shuffled folds, a list of (train, test) indices, or "loo" for approximate
    leave-one-out from a single fit. The default is "loo" where that is as good, and 5 folds elsewhere.
    The default radii run from the zero threshold down to 1e-4 of it.
    """
    (features, target), tol = checked_data(X, y), checked_tol(tol)
    if len(target) < 2:
        raise ArgumentError("X", "must have 2 or more rows to hold some out, got 1 sample")
    problem, units = prepare(features, target, attack, intercept)
    if eps is None:
        eps = problem.zero_threshold * units.x_scale * np.geomspace(1, 1e-4, _CANDIDATES)
    radii = np.unique(checked_radii(eps))[::-1]
    test_radii = radii if eps_test is None else np.full_like(radii, scalar("eps_test", eps_test))
    if folds is None and _is_loo_as_good(problem):
        folds = "loo"
    if isinstance(folds, str):
        one_of("folds", folds, ("loo",))
        return _leave_one_out(problem, units, radii, test_radii, tol, complain)
    del problem
    if folds is None or isinstance(folds, int | np.integer):
        folds = _shuffled_folds(len(target), whole_number("folds", 5 if folds is None else folds, 2), seed)
    totals, scored, count = np.zeros((2, len(radii))), 0, 0
    for train, test in folds:
        rows, labels = features[test], target[test]
        trained = fits(*prepare(features[train], target[train], attack, intercept), radii, tol, complain)
        for index, fit in enumerate(trained):
            shift = test_radii[index] * dual_norm(fit.coef, attack)
            totals[:, index] += squared_errors(labels - rows @ fit.coef - fit.intercept, shift)
        scored, count = scored + len(labels), count + 1
    if not scored:
        raise ArgumentError("folds", "must hold out at least one row, got none")
    return HeldOut(radii, test_radii, totals[0] / scored, totals[1] / scored, f"{count}-fold cross-validation")


def _is_loo_as_good(problem: Problem) -> bool:
    """With few rows its curve is jagged, and picks worse radii than folds do; see docs/own-data.md."""
    return problem.n >= max(80, 8 * problem.p) or (problem.attack == "l2" and problem.n >= 300)


def _leave_one_out(
    problem: Problem, units: Units, radii: Array, test_radii: Array, tol: float, complain: Complaint
) -> HeldOut:
    # The formula is 0/0 for an interpolator at ε = 0, and a tiny radius gives the same fit.
    trained = list(
        fits(problem, units, np.maximum(radii, 1e-9 * problem.zero_threshold * units.x_scale), tol, complain)
    )
    removal, totals = LeaveOneOut(problem), []
    for fit, test_radius in zip(trained, test_radii, strict=True):
        coef = fit.coef * (units.x_scale / units.y_scale)
        residual = (
            problem.y - problem.X @ coef - (fit.intercept - units.y_mean + fit.coef @ units.x_mean) / units.y_scale
        )
        held_out = removal.residuals(fit.eps / units.x_scale, coef, residual, fit.dual / units.y_scale)
        totals.append(squared_errors(held_out * units.y_scale, test_radius * dual_norm(fit.coef, problem.attack)))
    sr, ar = np.transpose(totals) / problem.n
    return HeldOut(radii, test_radii, sr, ar, "approximate leave-one-out", {fit.eps: fit for fit in trained})


def best_index(held_out: HeldOut, by_attack: bool) -> int:
    """The best radius by AR or by SR; of radii that tie, the largest."""
    risk = held_out.ar if by_attack else held_out.sr
    return int(np.argmax(risk <= risk.min() * (1 + 1e-6)))


def squared_errors(residual: Array, shift: float) -> tuple[float, float]:
    """Their sums as they are, and under an attack that moves each prediction by `shift`."""
    return float(residual @ residual), float(np.sum((np.abs(residual) + shift) ** 2))


def _shuffled_folds(n: int, count: int, seed: int) -> Splits:
    fold = np.random.default_rng(whole_number("seed", seed, 0)).permutation(n) % count
    return [(np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in range(min(count, n))]
