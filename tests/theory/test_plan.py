import numpy as np
import pytest

import cgmt
from cgmt.theory.numerics.search import minimise
from oracles import gaussian_data


def test_known_plans():
    plan = cgmt.plan(2)
    assert (round(plan.eps, 3), round(plan.ar, 6), round(plan.bound_ar, 6)) == (1.038, 1.969264, 1.953364)
    assert plan.bound_ar < plan.ridge_ar < plan.untrained_ar
    best = cgmt.best_radius([10, 0.5, np.inf])
    assert best.eps[[0, 2]] == pytest.approx([0.603, 0.5], abs=5e-4)
    assert (best.advice.tolist(), best.ar[1]) == (["train", "predict zero", "train"], 2)
    assert cgmt.best_radius(10, lam=np.inf).eps == pytest.approx(0.11708, abs=1e-5)
    # The best ridge penalty for SR is σ²/(δV²).
    assert cgmt.best_penalty("ridge", 4, lam=np.inf, sigma=3).penalty == pytest.approx(9 / 4, rel=1e-6)


@pytest.mark.parametrize("options", [{"model": cgmt.Spectrum.power(2)}, {"model": cgmt.Sparse(0.05), "attack": "linf"}])
def test_no_radius_on_a_fine_grid_is_better(options):
    best, others = (
        cgmt.best_radius(0.7, lam=2, **options),
        cgmt.predict(0.7, np.linspace(0, 8, 800), eps_test=0.5, **options),
    )
    assert 2 * best.sr + best.ar <= (2 * others.sr + others.ar).min() * (1 + 1e-12)


def test_fewest_samples():
    n = cgmt.plan(2, p=500, target_ar=1.9).needed_n
    assert cgmt.best_radius(n / 500).ar <= 1.9 < cgmt.best_radius((n - 1) / 500).ar
    hopeless = cgmt.plan(2, target_ar=1.7)
    assert (hopeless.needed_delta, hopeless.limit) == ("unreachable", pytest.approx(cgmt.pareto(0).ar))
    assert cgmt.plan(0.5, sigma=0, p=100, target_sr=0).needed_n == 100
    assert cgmt.samples_needed(target_sr=2.5).delta == 0


def test_the_peak_moves_with_the_radius():
    assert [1 / cgmt.double_descent_peak(eps) for eps in (0, 0.1, 0.3, 0.5)] == pytest.approx(
        [1, 1.096, 1.338, 1.692], abs=6e-4
    )


@pytest.mark.parametrize(("attack", "scale"), [("l2", 1), ("linf", np.sqrt(200))])
def test_predicted_interpolation_threshold(attack, scale):
    measured = np.median(
        [cgmt.thresholds(*gaussian_data(60, 200, seed), attack=attack).interpolation for seed in range(40)]
    )
    assert cgmt.predict_threshold(0.3, 60, attack=attack) == pytest.approx(measured * scale, rel=0.08)


@pytest.mark.parametrize("sigma", [1e-6, 1, 10, 1000])
def test_the_best_ridge_penalty_at_any_noise_level(sigma):
    assert cgmt.plan(2, sigma=sigma, lam=np.inf).ridge_penalty == pytest.approx(sigma**2 / 2, rel=1e-12)


@pytest.mark.parametrize("sigma", [1e-4, 10, 100])
def test_the_search_finds_that_penalty_too(sigma):
    """With no attack at test time AR is SR, but the closed form is not used."""
    assert cgmt.best_penalty("ridge", 2, sigma=sigma, eps_test=0).penalty == pytest.approx(sigma**2 / 2, rel=1e-3)


def test_a_best_penalty_far_below_the_first_grid_is_found():
    """With little noise, the Lasso's is in proportion to σ."""
    options = {"lam": np.inf, "model": cgmt.Sparse(0.1)}
    tiny, small = (cgmt.best_penalty("lasso", 2, sigma=sigma, **options).penalty / sigma for sigma in (1e-11, 1e-5))
    assert tiny == pytest.approx(small, rel=1e-3)


def test_a_point_of_the_search_that_is_not_solved_costs_no_plan(cli):
    with pytest.raises(cgmt.ConvergenceError):
        cgmt.predict(1, 1e-8, sigma=0, attack="linf")
    rows = cli("plan --delta 0.5,1,2 --sigma 0 --attack linf --format json").records
    # From δ = 1 on θ₀ is recovered, and AR = (ε_test·E|Z|)².
    assert [row["ar"] for row in rows] == pytest.approx([0.926548, 0.5 / np.pi, 0.5 / np.pi], abs=1e-6)


def test_a_minimum_beside_unsolved_points_is_not_guessed():
    with pytest.raises(cgmt.ConvergenceError, match=r"near 0\.3"):
        minimise(lambda x: np.where((x > 0) & (x < 0.3), np.nan, 1 + (x - 0.2) ** 2), np.linspace(0, 1, 101))


def test_one_plan_that_fails_keeps_the_others(cli, monkeypatch):
    plan = cgmt.plan

    def failing(delta):
        if delta == 3:
            raise cgmt.ConvergenceError("it did not converge")
        return plan(delta)

    monkeypatch.setattr(cgmt, "plan", failing)
    status, out, err = cli("plan --delta 2,3,4 --format csv")
    assert (status, out.count("\n"), err) == (1, 3, "Error: no plan for delta = 3: it did not converge\n")


def test_a_plan_for_more_samples_than_an_integer_array_holds():
    assert 0 < cgmt.plan(0.5, p=10**20).interpolation < cgmt.plan(0.5, p=1000).interpolation
