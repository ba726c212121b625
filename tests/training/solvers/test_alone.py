"""Each solver by itself. In the schedule a later one would stand in for it, and a fault would show only as slowness."""

from collections import Counter
from functools import partial

import numpy as np
import pytest

from cgmt.model.attacks import ATTACKS
from cgmt.model.losses import LOGISTIC, SQUARED
from cgmt.training.certificates import certificate_of
from cgmt.training.certificates.regression import ProductCertificate
from cgmt.training.design import DenseDesign
from cgmt.training.preparation import prepare
from cgmt.training.solvers.active_set import ActiveSet
from cgmt.training.solvers.closed_forms import Constant, Interpolator
from cgmt.training.solvers.continuation import Continuation
from cgmt.training.solvers.interior_point.l1_cone import L1Cone
from cgmt.training.solvers.interior_point.l2_cone import L2Cone
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Guess, Neighbour, Search, Walk, solve
from cgmt.training.solvers.message_passing import GaussianProblem, MessagePassing
from cgmt.training.solvers.multipliers.solver import Multipliers
from cgmt.training.solvers.multipliers.updates import RowFactor
from cgmt.training.solvers.row_span import InRowSpan
from cgmt.training.solvers.splitting import Splitting
from cgmt.training.solvers.working_sets import OnWorkingSets
from oracles import DUAL_ORDER, cvxpy_fit, dual_bound, gaussian_data, objective, solved

TOL = 1e-8
each_attack = pytest.mark.parametrize("attack", ATTACKS)
each_intercept = pytest.mark.parametrize("intercept", [False, True])
small_shapes = pytest.mark.parametrize("shape", [(60, 20), (25, 70)])


class Case:
    def __init__(self, shape, attack, intercept=False):
        self.X, self.y = gaussian_data(*shape)
        self.attack, self.intercept = attack, intercept
        self.problem, self.units = prepare(self.X, self.y, ATTACKS[attack], intercept)
        self.zero = self.problem.zero_threshold
        self.certificate = certificate_of(self.problem, TOL)

    def run(self, solver, eps, **known):
        """Run one solver, and prove its fit optimal with none of cgmt's own code."""
        solution = solve(Search(self.certificate, eps, **known), [solver])
        assert solution.solver == solver.name
        value = objective(self.X, self.y, eps, self.attack, *self.units.for_user(solution.coef))
        assert 1 - dual_bound(self.X, self.y, eps, self.attack, solution.dual) / value <= 1.01 * TOL
        assert not self.intercept or abs(solution.dual.sum()) <= 1e-12 * np.abs(solution.dual).sum()
        return solution

    def rough_guess(self, eps):
        """CVXPY's fit at a slightly larger radius, with no dual."""
        coef, offset = cvxpy_fit(self.X, self.y, 1.03 * eps, self.attack, self.intercept)
        residual = self.y - self.X @ coef - offset
        coef = np.where(np.abs(coef) > 1e-7, coef, 0) / self.units.y_scale
        return Guess(self.problem.design.padded(coef), 0 * self.y, np.sign(residual) * (np.abs(residual) > 1e-7))


@each_attack
@each_intercept
def test_constant(attack, intercept):
    case = Case((30, 8), attack, intercept)
    assert not case.run(Constant(case.problem), case.zero).coef.any()
    assert not Constant(case.problem).suits(0.999 * case.zero)


@each_attack
@each_intercept
@pytest.mark.parametrize("shape", [(500, 200), (200, 400)])
@pytest.mark.parametrize("shares", [[0.7], [0.9, 0.8, 0.7, 0.6]], ids=["cholesky", "batch"])
def test_splitting(shares, shape, intercept, attack, monkeypatch):
    monkeypatch.setattr("cgmt.training.solvers.splitting._SPARSE_HANDOVER", 0.0)  # make it go all the way
    case = Case(shape, attack, intercept)
    radii = case.zero * np.array(shares)
    splitting = Splitting(case.problem, radii)
    for eps in radii.tolist():
        case.run(splitting, eps)


@each_attack
def test_splitting_leaves_a_small_problem_as_a_good_guess(attack):
    case = Case((60, 20), attack)
    search = Search(case.certificate, 0.3 * case.zero)
    assert solve(search, [Splitting(case.problem, np.array([search.eps]))]) is None
    expected, _ = cvxpy_fit(case.X, case.y, search.eps, attack)
    assert case.units.for_user(search.guess.coef).coef == pytest.approx(expected, abs=1e-3)


@each_attack
@each_intercept
@small_shapes
def test_active_set(shape, intercept, attack):
    case = Case(shape, attack, intercept)
    for eps in (0.4 * case.zero, 0.8 * case.zero):
        solution = case.run(ActiveSet(case.problem), eps, guess=case.rough_guess(eps))
        assert attack == "l2" or solution.gap < 1e-12  # for ℓ∞ the conditions are linear


@each_intercept
def test_interpolator(intercept):
    case = Case((25, 70), "l2", intercept)
    every_row_exact = Guess(coef=None, dual=None, signs=np.zeros(25))
    case.run(Interpolator(case.problem), 0.01 * case.zero, guess=every_row_exact)


@each_attack
@pytest.mark.parametrize(("shape", "share"), [((60, 20), 0.4), ((25, 70), 0.01)], ids=["signs", "interpolating"])
def test_continuation(shape, share, attack):
    case = Case(shape, attack)
    larger = 1.05 * share * case.zero
    neighbour = Neighbour(larger, case.run(InteriorPoint(case.problem), larger))
    case.run(Continuation(case.problem, from_scratch=[]), share * case.zero, neighbours=[neighbour])


@each_attack
def test_continuation_makes_its_own_stepping_stone(attack):
    case = Case((25, 70), attack)
    case.run(Continuation(case.problem, from_scratch=[InteriorPoint(case.problem)]), 3e-6 * case.zero)


@each_attack
@each_intercept
@small_shapes
@pytest.mark.parametrize("by_qr", [False, True])
@pytest.mark.parametrize("finishes", [True, False])
def test_interior_point(finishes, by_qr, shape, intercept, attack):
    case = Case(shape, attack, intercept)
    # Naming the cone turns off the exact finish, which could make up for poor iterates.
    cone = None if finishes else {"l2": L2Cone, "linf": L1Cone}[attack]
    for share in (0.01, 0.3, 0.9):
        case.run(InteriorPoint(case.problem, by_qr, cone), share * case.zero)


@each_attack
@each_intercept
@pytest.mark.parametrize("shape", [(60, 20), (25, 70), (150, 900)])
def test_multipliers(shape, intercept, attack):
    case = Case(shape, attack, intercept)
    for share in (0.01, 0.3, 0.9):
        case.run(Multipliers(case.problem), share * case.zero)


def test_multipliers_along_a_path_keep_their_factor_for_many_steps(monkeypatch):
    case, calls = Case((200, 1200), "linf", intercept=True), Counter()
    for name in ("move_to", "_refactor"):
        method = getattr(RowFactor, name)
        monkeypatch.setattr(RowFactor, name, lambda *given, m=method: (calls.update([m.__name__]), m(*given))[1])
    walk = Walk(case.certificate, [Multipliers(case.problem)], case.zero)
    assert all(walk.solve(eps).gap <= TOL for eps in case.zero * np.geomspace(0.9, 0.1, 25))
    assert calls["move_to"] > 3 * calls["_refactor"] > 0


@each_attack
@each_intercept
def test_fewer_columns(attack, intercept):
    case, widths = Case((40, 2000), attack, intercept), []

    class Watched(InteriorPoint):
        def candidates(self, search):
            widths.append(self.problem.p)
            return super().candidates(search)

    eps = 0.1 * case.zero
    in_span = InRowSpan(case.problem, np.array([eps]), None, lambda small: [Watched(small)])
    case.run(in_span if attack == "l2" else OnWorkingSets(case.problem, Watched), eps)
    assert max(widths) <= (40 if attack == "l2" else 500)
    assert attack == "l2" or len(widths) > 1


@each_attack
def test_message_passing_on_a_stored_design(attack):
    case = Case((800, 300), attack)
    case.certificate = ProductCertificate(case.problem.y, ATTACKS[attack], SQUARED, TOL)
    y = case.problem.y
    problem = GaussianProblem(
        DenseDesign(
            case.X,
        ),
        1.0,
        y,
        y @ case.X,
        ATTACKS[attack],
    )
    case.run(MessagePassing(problem, steps=200), 0.4 * case.zero)


@each_attack
@each_intercept
@pytest.mark.parametrize(
    ("make", "eps"), [(InteriorPoint, 0.1), (partial(InteriorPoint, by_qr=True), 0.1), (Multipliers, 0.1)]
)
def test_classifiers(make, eps, intercept, attack):
    import cvxpy as cp

    X, scores = gaussian_data(120, 8)
    y = np.sign(scores + 0.5)
    problem, _ = prepare(X, y, ATTACKS[attack], intercept, LOGISTIC)
    solution = solve(Search(certificate_of(problem, TOL), eps), [make(problem)])
    coef, offset = cp.Variable(8), cp.Variable()
    shortfall = eps * cp.norm(coef, DUAL_ORDER[attack]) - cp.multiply(y, X @ coef + intercept * offset)
    least = solved(cp.Problem(cp.Minimize(cp.sum(cp.logistic(shortfall)) / 120)))
    assert (solution.gap <= TOL, solution.objective) == (True, pytest.approx(least, rel=2e-8))
