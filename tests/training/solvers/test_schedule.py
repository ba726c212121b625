"""The loop, and which solver ends up with which problem."""

from dataclasses import dataclass

import numpy as np
import pytest

import cgmt
from cgmt.model.attacks import L2, LINF
from cgmt.training.certificates import Candidate, certificate_of
from cgmt.training.preparation import prepare
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Search, solve
from cgmt.training.train import fit_at, ignore
from oracles import dual_bound, gaussian_data, objective, zero_threshold


@dataclass
class Scripted:
    """Offers these multiples of a fit."""

    name: str
    fit: cgmt.Fit
    multiples: list
    is_suited: bool = True
    offered: int = 0

    def suits(self, eps):
        return self.is_suited

    def candidates(self, search):
        for multiple in self.multiples:
            self.offered += 1
            if multiple is None:
                np.linalg.inv(np.zeros((2, 2)))
            yield Candidate(search.eps, multiple * self.fit.coef, self.fit.dual)


@pytest.fixture
def searched():
    X, y = gaussian_data(30, 5)
    problem, _ = prepare(X, y, L2, intercept=False)
    return Search(certificate_of(problem, 1e-8), 0.1), cgmt.train(X, problem.y, 0.1)


def test_the_first_candidate_that_is_proved_ends_the_search(searched):
    search, fit = searched
    solvers = [
        Scripted("unsuited", fit, [1], is_suited=False),
        Scripted("broken", fit, [np.nan, np.inf, 1.01]),
        Scripted("singular", fit, [None, 1]),
        Scripted("right", fit, [0.5, 1, 1]),
        Scripted("spare", fit, [1]),
    ]
    assert solve(search, solvers).solver == "right"
    assert [solver.offered for solver in solvers] == [0, 3, 1, 2, 0]


def test_failing_that_the_best_is_kept_and_not_accepted(searched):
    search, fit = searched
    best = solve(search, [Scripted("far", fit, [2]), Scripted("near", fit, [1.01]), Scripted("broken", fit, [np.nan])])
    assert (best.solver, search.is_solved) == ("near", False)
    assert best.coef == pytest.approx(1.01 * fit.coef)


@pytest.mark.parametrize(
    ("shape", "attack", "share", "solver"),
    [
        ((60, 20), "l2", 0, "least squares"),
        ((60, 20), "l2", 1.5, "constant"),
        ((60, 20), "linf", 0.3, "active set"),
        ((600, 300), "l2", 0.3, "splitting"),
        ((3000, 300), "linf", 0.5, "splitting"),
        ((30, 100), "l2", 0.01, "interpolator"),
        ((200, 2000), "linf", 0.3, "multipliers"),
        ((30, 100), "linf", 1e-7, "continuation"),
        ((30, 1000), "linf", 0.5, "interior point"),
    ],
)
def test_an_ordinary_problem_goes_to_the_solver_that_is_meant_for_it(shape, attack, share, solver):
    X, y = gaussian_data(*shape)
    assert cgmt.train(X, y, share * zero_threshold(X, y, attack), attack=attack).solver == solver


def test_a_path_and_an_estimator_name_their_solvers():
    X, y = gaussian_data(150, 900)
    assert {"constant", "multipliers"} <= set(cgmt.train_path(X, y, attack="linf", count=20).solver)
    assert cgmt.AdversarialRegressor(100).fit(X, y).solver_ == "constant"
    X, y = gaussian_data(100, 4)
    assert [cgmt.train_classifier(X, np.sign(y), eps).solver for eps in (0, 0.1, 9)] == [
        "multipliers",
        "interior point",
        "constant",
    ]


def nearly_singular(seed):
    """Wide and noiseless, with repeated rows and a condition number of 1e8."""
    rng = np.random.default_rng(seed)
    left, _, right = np.linalg.svd(rng.standard_normal((45, 65)), full_matrices=False)
    X = ((left * np.geomspace(1, 1e-8, 45)) @ right)[rng.integers(45, size=45)]
    return X, X @ rng.standard_normal(65)


def test_the_interior_point_method_by_qr_has_problems_that_need_it():
    """Which ones they are depends on the machine's rounding, so this looks for one."""
    for seed in range(200):
        X, y = nearly_singular(seed)
        eps = 1e-3 * zero_threshold(X, y, "linf")
        prepared = prepare(X, y, LINF, intercept=False)
        fit = fit_at(prepared, eps, 1e-8, complain=ignore)
        if fit.solver == "interior point by QR" and fit.gap <= 1e-8:
            break
    else:
        pytest.fail("no problem needed it")
    assert 1 - dual_bound(X, y, eps, "linf", fit.dual) / objective(X, y, eps, "linf", fit.coef) <= 1.1e-8
    search = Search(certificate_of(prepared.problem, 1e-8), eps)
    solve(search, [InteriorPoint(prepared.problem)])
    assert not search.is_solved
