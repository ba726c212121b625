import numpy as np
import pytest
from hypothesis import given

import cgmt
from oracles import floats, log_uniform, reference


def test_reference_values():
    for row in reference("pareto"):
        found = cgmt.pareto(**floats(row, "lam", "eps_test", "sigma", "signal"))
        names = "sr", "ar", "shrink"
        assert floats(found.rows()[0], *names) == pytest.approx(floats(row, *names), rel=1e-11, abs=0)
        assert found.matching_eps == (pytest.approx(float(row["matching_eps"])) if row["matching_eps"] else None)


@given(lam=log_uniform(1e-4, 1e4), eps_test=log_uniform(1e-4, 10), sigma=log_uniform(1e-6, 1e2))
def test_no_multiple_of_the_truth_does_better(lam, eps_test, sigma):
    best = cgmt.pareto(lam, eps_test=eps_test, sigma=sigma)
    others = cgmt.risks(np.linspace(0, 1, 2001)[:, None], [1], sigma=sigma, eps_test=eps_test)
    assert lam * best.sr + best.ar <= (lam * others.sr + others.ar).min() * (1 + 1e-13)


def test_front_at_finite_delta_is_reached_by_the_posterior_mean():
    best = cgmt.pareto(0, delta=2)
    assert (best.ar, best.matching_eps) == (pytest.approx(1.953364, abs=1e-6), None)
    rng, n, p = np.random.default_rng(0), 2000, 1000
    X, truth = rng.standard_normal((n, p)), rng.choice([-1, 1], p) / np.sqrt(p)
    posterior = np.linalg.solve(X.T @ X + p * np.eye(p), X.T @ (X @ truth + rng.standard_normal(n)))
    assert cgmt.risks(best.shrink * posterior, truth, eps_test=0.5).ar == pytest.approx(best.ar, rel=0.01)


def test_an_infinite_weight_minimises_the_standard_risk():
    assert cgmt.pareto(np.inf, delta=2).ar == pytest.approx(cgmt.pareto(1e12, delta=2).ar)


def test_training_never_beats_the_front():
    delta, lam = np.array([0.3, 1, 2, 30])[:, None, None], np.array([0, 1, 20])[:, None]
    trained, front = cgmt.predict(delta, np.linspace(0.01, 3, 50), eps_test=0.5), cgmt.pareto(lam, delta=delta)
    assert np.all(lam * trained.sr + trained.ar >= (lam * front.sr + front.ar) * (1 - 1e-14))
