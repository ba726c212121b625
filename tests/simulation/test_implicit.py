import numpy as np
import pytest
from scipy import stats

import cgmt
from cgmt.model.attacks import ATTACKS
from cgmt.model.losses import SQUARED
from cgmt.simulation import cost
from cgmt.simulation.implicit import ImplicitGaussian
from cgmt.training.certificates.regression import ProductCertificate
from cgmt.training.solvers.loop import Search, solve
from cgmt.training.solvers.message_passing import GaussianProblem, MessagePassing, train_by_products
from oracles import dual_bound, objective


def test_adaptive_products_and_completion_are_standard_normal():
    entries = []
    for seed in range(3000):
        matrix = ImplicitGaussian(4, 3, np.random.default_rng(seed), 5)
        first = matrix.times(np.ones(3))
        second = matrix.correlate(np.sign(first))
        third = matrix.times(second**2)
        X = matrix.complete()
        assert np.concatenate([X.sum(axis=1), np.sign(first) @ X, X @ second**2]) == pytest.approx(
            [*first, *second, *third]
        )
        entries.append(X.ravel())
    assert np.cov(entries, rowvar=False) == pytest.approx(np.eye(12), abs=0.09)
    assert stats.kstest(np.ravel(entries), "norm").pvalue > 1e-3


@pytest.mark.parametrize("is_white", [True, False])
@pytest.mark.parametrize(
    ("n", "eps", "attack"), [(600, 0.5, "l2"), (150, 0.7, "l2"), (330, 0.2, "l2"), (600, 0.04, "linf"), (600, 0, "l2")]
)
def test_the_dense_trainer_agrees_on_the_completed_matrix(n, eps, attack, is_white):
    rng, p = np.random.default_rng(0), 300
    deviations = 1.0 if is_white else np.geomspace(0.3, 2, p)
    white = ImplicitGaussian(n, p, rng, 600)
    y = white.times(rng.standard_normal(p) / np.sqrt(p)) + rng.standard_normal(n)
    problem = GaussianProblem(white, deviations, y, white.correlate(y) * deviations, ATTACKS[attack])
    found = train_by_products(problem, eps, 1e-8, 500)
    search = Search(ProductCertificate(y, problem.attack, SQUARED, 1e-8), eps)
    damped = solve(search, [MessagePassing(problem, 500, stride=0.7)]) if eps else found
    X = white.complete() * deviations
    expected = cgmt.train(X, y, eps, attack=attack, tol=1e-11).coef
    for solution in (found, damped):
        assert solution.coef == pytest.approx(expected, abs=1e-6)
        assert (
            not eps
            or 1 - dual_bound(X, y, eps, attack, solution.dual) / objective(X, y, eps, attack, solution.coef) < 1.01e-8
        )


@pytest.mark.parametrize(("delta", "eps"), [(2, 0.5), (0.5, 0.6), (1, 0.1)])
def test_both_designs_give_one_distribution_at_small_p(delta, eps):
    implicit, dense = (
        cgmt.simulate(delta, eps, p=16, trials=300, design=design, seed=seed, jobs=1)
        for seed, design in enumerate(["implicit", "gaussian"])
    )
    assert implicit.gap <= 1e-8
    for name in ("sr", "norm", "zero_threshold"):
        assert stats.ks_2samp(implicit.each[name], dense.each[name]).pvalue > 1e-3


def test_slow_trials_are_finished_and_not_dropped(monkeypatch):
    monkeypatch.setattr(cost, "patience", lambda setting: 3)
    result = cgmt.compare(2, 0.5, p=200, design="implicit", jobs=1)
    assert result.agrees
    assert result.gap <= 1e-8


def test_the_default_is_the_faster_design():
    assert cgmt.simulate([2, 2, 1], [0.5, 0.5, 0], p=[10, 2000, 100], trials=1).design.tolist() == [
        "gaussian",
        "implicit",
        "gaussian",
    ]


@pytest.mark.slow
def test_agreement_at_p_20000():
    result = cgmt.compare(np.array([0.3, 0.8, 1, 1.3, 2, 5])[:, None], [0.3, 0.6, 1], p=20_000)
    assert result.agrees.all()
    assert result.gap.max() <= 1e-8
