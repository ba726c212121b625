"""Make a problem small before a Newton method sees it: a working set for ℓ∞, the row space for ℓ2."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.training.certificate import Solution
from cgmt.training.problem import Problem

Certifier: TypeAlias = Callable[[Array, Array], Solution]

_FIRST_COLUMNS = 200


def lift(problem: Problem, coef: Array) -> Array:
    """Coefficients of `problem.compressed` as coefficients of the problem."""
    small, basis = problem.compressed
    return np.append(basis @ coef[: small.p], coef[small.p :])


def solve_reduced(
    problem: Problem,
    solver: Callable[[Problem], Solution],
    certify: Certifier,
    coef: Array,
    dual: Array,
    tol: float,
) -> Solution:
    """Run `solver` on as few columns as will do. `coef` and `dual` hint at which ones matter."""
    p = problem.p
    if problem.attack == "l2":
        if problem.n >= p:
            return solver(problem)
        small = solver(problem.compressed[0])
        return certify(lift(problem, small.coef), small.dual)
    size = _FIRST_COLUMNS
    while True:
        support = coef[:p] != 0
        size = max(size, 2 * min(int(support.sum()), problem.n))
        if size > 0.7 * p:
            return solver(problem)
        promise = np.abs(dual @ problem.X)
        promise[support] += promise.max()
        columns = np.sort(np.argpartition(-promise, size)[:size])
        small = solver(problem.restricted(columns))
        coef, dual = np.zeros_like(coef), small.dual
        coef[problem.with_intercept(columns)] = small.coef
        solution = certify(coef, dual)
        if solution.net_gap <= max(tol, small.net_gap):
            return solution
        size += size // 3  # growth rules out a cycle
