"""What each loss, attack and noise law says of itself is consistent."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar

import cgmt
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import LOGISTIC, SQUARED, Loss, RegressionLoss, margin_loss, regression_loss
from cgmt.model.noise import noise_named
from cgmt.model.scenario import scenario_of
from oracles import ATTACK_ORDER, DUAL_ORDER

LOSSES = {
    "squared": SQUARED,
    "logistic": LOGISTIC,
    "huber": regression_loss("huber:0.7"),
    "absolute": regression_loss("absolute"),
    "hinge": margin_loss("hinge"),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_agrees_with_its_derivatives_and_its_conjugate(name):
    loss, shortfall, step = LOSSES[name], np.linspace(0.05, 4, 30), 1e-6
    slope = loss.slope(shortfall)
    assert slope == pytest.approx((loss.value(shortfall + step) - loss.value(shortfall - step)) / (2 * step))
    bend = (loss.slope(shortfall + step) - loss.slope(shortfall - step)) / (2 * step)
    assert loss.curvature(shortfall) == pytest.approx(bend, abs=1e-8)
    assert loss.conjugate(slope) == pytest.approx(slope * shortfall - loss.value(shortfall))
    assert loss.mean(shortfall) == pytest.approx(loss.value(shortfall).mean())
    assert slope.max() <= loss.largest_slope


@pytest.mark.parametrize("name", ["squared", "huber", "absolute"])
def test_the_proximal_map_of_a_loss_is_the_minimiser(name):
    loss, points = LOSSES[name], np.array([-6, -0.9, -0.1, 0, 0.3, 2])

    def minimiser(point):
        def objective(r):
            return 1.5 * loss.value(abs(r) + 0.3) + (r - point) ** 2 / 2

        return minimize_scalar(objective, bounds=(-9, 9), options={"xatol": 1e-10}).x

    expected = list(map(minimiser, points))
    assert loss.prox(points, 1.5, 0.3) == pytest.approx(expected, abs=1e-6)
    assert RegressionLoss.prox(loss, points, 1.5, 0.3) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["squared", "logistic", "huber", "absolute"])
def test_what_follows_numerically_from_a_value_and_a_slope_matches_the_closed_forms(name):
    loss, shortfall = LOSSES[name], np.linspace(0.05, 4, 30)
    assert Loss.curvature(loss, shortfall) == pytest.approx(loss.curvature(shortfall), abs=1e-6)
    assert Loss.largest_slope.func(loss) == loss.largest_slope
    slope = loss.slope(shortfall)
    assert Loss.conjugate(loss, slope) == pytest.approx(loss.conjugate(slope), abs=1e-14)
    for step in (1e-3, 1, 1e6):
        point = shortfall + step * slope
        for response in (Loss.respond(loss, point, step), loss.respond(point, step)):
            assert response.shortfall == pytest.approx(shortfall, rel=1e-8)
            assert response.kept == pytest.approx(1 / (1 + step * loss.curvature(shortfall)))


@pytest.mark.parametrize("name", ATTACK_ORDER)
def test_an_attack_agrees_with_its_norms(name):
    attack, rows = any_attack_named(name), np.random.default_rng(0).standard_normal((5, 7))
    assert attack.norm(rows) == pytest.approx(np.linalg.norm(rows, ATTACK_ORDER[name], axis=1))
    assert attack.dual_norm(rows) == pytest.approx(np.linalg.norm(rows, DUAL_ORDER[name], axis=1))
    worst = attack.worst_direction(rows)
    assert (attack.norm(worst), np.vecdot(worst, rows)) == (pytest.approx(1), pytest.approx(attack.dual_norm(rows)))
    assert not attack.worst_direction(np.zeros(3)).any()
    # What the proximal map takes away is the threshold times a subgradient of the dual norm.
    shrunk = attack.prox(rows, 0.8)
    assert attack.norm(rows - shrunk) == pytest.approx(0.8)
    assert np.vecdot(rows - shrunk, shrunk) == pytest.approx(0.8 * attack.dual_norm(shrunk))
    # A flat θ of length 1 has the theory's norm 1 at every p.
    assert attack.dual_norm(np.full(100, 0.1)) / attack.radius_scale(100) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "law"),
    [("gaussian", stats.norm()), ("laplace", stats.laplace(scale=0.5**0.5)), ("student-t", stats.t(5, scale=0.6**0.5))],
)
def test_a_noise_law_draws_and_averages_the_same_distribution(name, law):
    noise, points = noise_named(name, dof=5), np.array([0.1, 1, 4])
    weights, variances = noise.mixture()
    assert weights @ stats.norm.cdf(points / np.sqrt(variances[:, None])) == pytest.approx(law.cdf(points), abs=1e-8)
    assert stats.kstest(noise.draw(20_000, np.random.default_rng(0)), law.cdf).pvalue > 1e-3


@pytest.mark.parametrize("model", [cgmt.Spectrum([1, 1]), cgmt.Spectrum.power(0), cgmt.Sparse(1)])
def test_an_isotropic_model_is_treated_as_no_model(model):
    assert cgmt.plan(2, model=model).rows() == [
        {name: pytest.approx(value) for name, value in cgmt.plan(2).rows()[0].items()}
    ]
    assert cgmt.predict(2, 0.5, model=model, digits=20).sr == cgmt.predict(2, 0.5, digits=20).sr
    assert "pareto" in cgmt.plots.tradeoff(delta=2, model=model).data["series"]


def test_the_command_line_knows_an_isotropic_spectrum(cli):
    line = "predict --delta 2 --eps 0.5 --saddle --format json"
    assert cli(f"{line} --spectrum power:0").records == cli(line).records
    assert cli(f"{line} --spectrum power:1").status == 2


def test_a_sparse_signal_has_the_one_root_but_no_pareto_front():
    """The Lasso beats the bound that holds when θ₀ could point anywhere."""
    model = cgmt.Sparse(0.02)
    scenario = scenario_of("l2", None, model)
    assert (scenario.has_one_root, scenario.has_pareto_front, cgmt.plan(2, model=model).bound_sr) == (True, False, None)
    assert cgmt.best_penalty("lasso", 2, lam=np.inf, model=model).sr < cgmt.pareto(np.inf, delta=2).sr
