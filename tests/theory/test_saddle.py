from decimal import Decimal

import numpy as np
import pytest

import cgmt
from cgmt.theory import minimax
from oracles import floats, reference

SETTING = ("delta", "eps", "sigma", "signal")
VARIABLES = ("alpha", "beta", "gamma", "tau_h", "tau_g", "tau", "value")


@pytest.mark.parametrize("method", ["reduced", "minimax"])
def test_reference_saddles(method):
    for row in reference("saddle"):
        found = cgmt.saddle(**floats(row, *SETTING), method=method)
        assert floats(found.rows()[0], *VARIABLES) == pytest.approx(floats(row, *VARIABLES), rel=1e-10)
        assert found.gradient < 1e-10
        precise = cgmt.saddle(**{name: row[name] for name in SETTING}, method=method, digits=31)
        assert all(abs(getattr(precise, name) - Decimal(row[name])) < Decimal("1e-29") for name in VARIABLES)


@pytest.mark.parametrize(("sigma", "signal"), [(1, 1), (0, 2), (3, 0)])
def test_the_two_solvers_agree_on_a_grid(sigma, signal):
    delta, eps = np.geomspace(0.05, 50, 12)[:, None], np.geomspace(0.005, 3, 12)
    reduced, literal = (cgmt.predict(delta, eps, sigma=sigma, signal=signal, method=m) for m in ("reduced", "minimax"))
    for name in ("sr", "ar", "norm"):
        np.testing.assert_allclose(getattr(literal, name), getattr(reduced, name), rtol=1e-8)


@pytest.mark.parametrize("point", [(1, 1, 3, 1, 1), (0.5, 2, 0.1, 1.5, 0.3), (2, 0.3, 0.4, 0.2, 1.7)])
def test_gradient_matches_differences_of_the_objective(point):
    setting, steps = (2, 0.5, 0.8, 1.3), 1e-6 * np.eye(5)
    differences = [
        (minimax.objective(point + h, setting) - minimax.objective(point - h, setting)) / 2e-6 for h in steps
    ]
    assert minimax.gradient(point, setting) == pytest.approx(differences, rel=1e-6)


def test_it_says_where_the_saddle_is_not_unique_or_not_defined():
    zero, wide, recovered = cgmt.saddle(2, 3), cgmt.saddle(0.5, 0), cgmt.saddle(2, 0.3, sigma=0)
    assert (zero.alpha, zero.beta, zero.value) == (1, None, 2)
    assert "not unique" in zero.note
    assert (wide.beta, recovered.beta) == (None, None)
    assert "not defined" in wide.note
    assert "not defined" in recovered.note
    assert cgmt.saddle(2, [0.5, 3]).beta.mask.tolist() == [False, True]


def test_least_squares_saddle_is_the_limit():
    at_zero, nearby = cgmt.saddle(3, [0, 1e-9], sigma=2).rows()
    names = set(VARIABLES) - {"tau"}
    assert floats(at_zero, *names) == pytest.approx(floats(nearby, *names), abs=1e-7)
