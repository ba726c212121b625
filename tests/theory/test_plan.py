import numpy as np
import pytest

import cgmt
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
