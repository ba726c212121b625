from types import SimpleNamespace

import numpy as np
import pytest
from scipy import integrate, stats

import cgmt
from cgmt.model.populations import Groups
from cgmt.model.scenario import scenario_of
from cgmt.theory.general.coefficients.base import Denoiser
from cgmt.theory.general.coefficients.lasso import LassoSide
from cgmt.theory.general.risks import equations_of, general_limit, state_of, zero_threshold
from cgmt.theory.regime import Regime, named
from oracles import floats, reference

MODELS = {
    "power": {"model": cgmt.Spectrum.power(1.5, 20)},
    "ar1": {"model": cgmt.Spectrum.ar1(0.8, 20)},
    "aligned": {"model": cgmt.Spectrum([4, 0.25, 0.25, 0.25, 0.25], [64, 9, 9, 9, 9]), "test_attack": "linf"},
    "sparse": {"model": cgmt.Sparse(0.1), "attack": "linf"},
    "dense": {"attack": "linf", "test_attack": "l2"},
    "diagonal": {"model": cgmt.Sparse(0.2, [0.3, 1, 3]), "attack": "linf"},
}


def random_settings(count, seed=0):
    rng = np.random.default_rng(seed)
    return [np.exp(rng.uniform(np.log(low), np.log(high), count)) for low, high in ((0.05, 50), (1e-3, 5), (0.05, 5))]


def test_reference_values():
    for row in reference("sparse"):
        found = cgmt.predict(
            **floats(row, "delta", "eps", "sigma"), attack="linf", model=cgmt.Sparse(float(row["sparsity"]))
        )
        assert floats(found.rows()[0], "sr", "norm", "support") == pytest.approx(
            floats(row, "sr", "norm", "support"), rel=1e-8
        )
    for row in reference("spectrum"):
        model = cgmt.Spectrum(*(np.array(row[name].split(), float) for name in ("eigenvalues", "alignment")))
        found = cgmt.predict(**floats(row, "delta", "eps", "sigma"), model=model)
        assert floats(found.rows()[0], "sr", "norm") == pytest.approx(floats(row, "sr", "norm"), rel=1e-8)


@pytest.mark.parametrize("is_noisy", [True, False])
def test_the_general_equations_give_the_isotropic_answer(is_noisy):
    delta, eps, sigma = random_settings(500)
    delta[:20], eps[10:40], ones = np.inf, 0, np.ones(500)
    found = general_limit(scenario_of("l2", None, None), Regime(delta, eps, sigma * is_noisy, ones), eps)
    expected = cgmt.predict(delta, eps, sigma=sigma * is_noisy)
    assert named(found.phase).tolist() == expected.phase.tolist()
    for name in ("sr", "ar", "norm"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-10, atol=1e-15)


@pytest.mark.parametrize("name", MODELS)
def test_random_settings_converge_in_any_order(name):
    delta, eps, sigma = random_settings(2000)
    sigma[::10] = 0
    forward, backward = (cgmt.predict(delta[::way], eps[::way], sigma=sigma[::way], **MODELS[name]) for way in (1, -1))
    assert np.all(forward.ar >= forward.sr)
    np.testing.assert_allclose(forward.sr, backward.sr[::-1], rtol=1e-9)


def test_lasso_side_matches_quadrature():
    noise, level = 0.4, 0.7
    response = LassoSide(cgmt.Sparse(1, [2]).groups()).respond(
        Denoiser(np.array([noise]), np.array([level])), np.ones(1)
    )

    def weighted_error(z, truth):
        observed = truth + noise * z / np.sqrt(2)
        return (
            2
            * (np.sign(observed) * np.maximum(np.abs(observed) - level / 2, 0) - truth) ** 2
            * stats.norm.pdf(z)
            * stats.norm.pdf(truth)
        )

    grid = np.linspace(-8, 8, 1501)
    assert response.error[0] == pytest.approx(
        integrate.trapezoid(integrate.trapezoid(weighted_error(grid, grid[:, None]), grid), grid), rel=1e-5
    )


@pytest.mark.parametrize("penalty", [1e-8, 1e-3, 1, 1e6])
def test_ridge_matches_its_closed_form_at_the_peak(penalty):
    kappa = (penalty + np.sqrt(penalty**2 + 4 * penalty)) / 2
    expected = ((1 + kappa) ** 2 + kappa**2) / (kappa * (2 + kappa))
    assert cgmt.predict_baseline("ridge", 1, penalty).sr == pytest.approx(expected, rel=1e-9)


def test_limits_and_phases():
    sparse = {"model": cgmt.Sparse(0.1), "sigma": 0}
    # Donoho and Tanner's transition for a tenth of nonzeros lies at δ = 0.3288.
    assert (cgmt.predict_baseline("min-l1", [0.328, 0.33], **sparse).sr > 0).tolist() == [True, False]
    recovered = cgmt.predict(0.6, 0.1, attack="linf", **sparse)
    assert (recovered.phase, recovered.sr, recovered.tpr, recovered.fpr) == ("exact-recovery", 0, 1, 0)
    for options in MODELS.values():
        at_zero, nearby = cgmt.predict([0.5, 2], [[0], [1e-7]], **options).sr
        assert at_zero == pytest.approx(nearby, rel=1e-5)
        assert cgmt.predict(1, 0, **options).ar == np.inf
        assert cgmt.predict(2, 1e3, **options).norm == 0
    assert cgmt.predict_baseline("sqrt-lasso", 0.5, 0.01).sr == pytest.approx(cgmt.predict_baseline("min-l1", 0.5).sr)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_agrees_with_training(name):
    result = cgmt.compare([0.5, 2, 3], [1.2, 0.4, 0], sigma=0.7, p=1000, trials=20, jobs=1, **MODELS[name])
    assert result.agrees.all()
    if name in ("sparse", "diagonal"):
        assert result.tpr == pytest.approx(result.tpr_theory, abs=0.03)
        assert result.fpr == pytest.approx(result.fpr_theory, abs=0.01)


@pytest.mark.parametrize(
    ("estimator", "penalty"),
    [("ridge", 0.3), ("lasso", 0.5), ("sqrt-lasso", [[0.05], [1]]), ("min-l2", 0), ("min-l1", 0)],
)
def test_each_ordinary_estimator_agrees_with_training(estimator, penalty):
    model = cgmt.Sparse(0.2, [0.5, 1.5])
    assert cgmt.compare(
        [0.5, 1.5], estimator=estimator, penalty=penalty, p=[900, 400], sigma=2, signal=3, model=model, jobs=1
    ).agrees.all()


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_random_settings_agree_with_training(name):
    """At p = 20,000, or where the fit nearly interpolates at p = 1000 or more, with 200 rows or more."""
    options, rng = MODELS[name], np.random.default_rng(list(name.encode()))
    delta, eps, sigma = (np.exp(rng.uniform(*np.log(ends), 20)) for ends in ((0.05, 50), (0.05, 3), (0.3, 3)))
    scenario, ones = scenario_of(options.get("attack", "l2"), None, options.get("model")), np.ones(20)
    state = state_of(scenario, Regime(delta, eps, sigma, ones))
    denoiser = Denoiser(state.blur, np.minimum(state.shrinkage, 1e30))
    freedom = equations_of(scenario).coefficients.respond(denoiser, ones).freedom
    p = np.where(freedom > 0.9 * delta, np.maximum(np.round(200 / delta), 1000), 20_000)
    result = cgmt.compare(delta, eps, sigma=sigma, p=p, **options)
    # The smaller runs, and norms that all but vanish, may leave a setting undecided.
    assert False not in result.agrees.tolist(), result
    assert result.agrees.tolist().count(True) >= 10, result


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cgmt.Spectrum([1, 0]), "eigenvalues must be positive"),
        (lambda: cgmt.Spectrum([1, 2], [1]), "one value per eigenvalue"),
        (lambda: cgmt.Sparse(0), "fraction must"),
        (lambda: Groups([1, 9], [1, 1], [1, 1]), "share must sum to 1, got 10"),
        (lambda: Groups([2, -1], [1, 1], [1, 1]), "share must be at least 0"),
        (lambda: Groups([0.1, 0.9], [1, 1], [9, 1]), "power must have a mean of 1"),
        (lambda: Groups([0.1, 0.9], [1, 0], [1, 1]), "variance must be positive"),
        (lambda: Groups([0.1, 0.9], [1], [1, 1]), "variance must have one value per share"),
        (lambda: Groups([0.1, 0.9], [1, 1], [np.nan, 1]), "power must be finite"),
        (lambda: cgmt.predict(2, 1, model=SimpleNamespace(groups=tuple)), "model must give a Groups"),
        (lambda: cgmt.simulate(2, 1, penalty=1), "^penalty is for an ordinary estimator"),
        (lambda: cgmt.predict(2, 1, attack="linf", model=cgmt.Spectrum.ar1(0.5)), "diagonal"),
        (lambda: cgmt.predict(2, 1, attack="linf", digits=20), "digits is only for"),
        (lambda: cgmt.predict(2, 1, model="sparse"), "model must be"),
        (lambda: cgmt.predict_baseline("min-l2", 2, 1), "penalty must be 0"),
        (lambda: cgmt.simulate(2, 1, p=50, model=cgmt.Spectrum.power(1)), "p must be at least 100"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("delta", [1, 1 - 1e-9, 1 + 1e-6])
def test_at_the_peak_a_tiny_radius_is_right_or_refused(delta):
    """The equation for the blur rounds to zero over a range there, in which SR can be off by percents."""
    scenario = scenario_of("l2", None, None)
    eps = np.geomspace(1e-3, 1e-15, 49)
    found = general_limit(scenario, Regime(*np.broadcast_arrays(delta, eps, 1.0, 1.0)), eps, strict=False)
    answered = ~np.isnan(found.sr)
    assert answered[eps >= 1e-6].all()
    assert found.sr[answered] == pytest.approx(cgmt.predict(delta, eps[answered]).sr, rel=1.5e-9)


def test_radii_just_below_the_zero_threshold_give_all_but_zero():
    model, delta = cgmt.Spectrum.power(1), np.geomspace(0.1, 100, 10)[:, None]
    threshold = zero_threshold(scenario_of("l2", None, model), delta, 1.0, 1.0)
    found = cgmt.predict(delta, threshold * (1 - np.geomspace(1e-14, 1e-9, 40)), model=model)
    assert found.sr == pytest.approx(np.full((10, 40), 2), rel=1e-8)
