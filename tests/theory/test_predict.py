import dataclasses
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cgmt
from cgmt.theory.isotropic import one_root
from oracles import floats, log_uniform, reference

INPUTS = ("delta", "eps", "sigma", "signal", "eps_test")
OUTPUTS = ("sr", "ar", "norm")


def test_reference_values_as_scalars_and_as_arrays():
    rows = reference("isotropic")
    together = cgmt.predict(**{name: [float(row[name]) for row in rows] for name in INPUTS})
    for row, from_array in zip(rows, together.rows(), strict=True):
        for result in (from_array, cgmt.predict(**floats(row, *INPUTS)).rows()[0]):
            assert result["phase"] == row["phase"]
            assert floats(result, *OUTPUTS) == pytest.approx(floats(row, *OUTPUTS), rel=1e-10, abs=0)


def test_reference_values_to_twenty_digits():
    for row in reference("isotropic"):
        result = cgmt.predict(**{name: row[name] for name in INPUTS}, digits=22)
        for name in OUTPUTS:
            found, expected = getattr(result, name), Decimal(row[name])
            assert found == expected or abs(found / expected - 1) < Decimal("1e-20")


@given(
    delta=log_uniform(1e-6, 1e8) | log_uniform(1e-12, 0.5).flatmap(lambda x: st.sampled_from([1 - x, 1.0, 1 + x])),
    share=log_uniform(1e-8, 0.999) | st.floats(0.01, 0.999),
    scales=st.tuples(log_uniform(1e-6, 1e3), st.just(1.0)) | st.sampled_from([(0.0, 1.0), (1.0, 0.0)]),
)
def test_floats_agree_with_mpmath(delta, share, scales):
    sigma, signal = scales
    eps = max(share * cgmt.zero_radius(delta, sigma=sigma, signal=signal), 1e-8)
    exact = cgmt.predict(Decimal(delta), Decimal(eps), sigma=Decimal(sigma), signal=signal, digits=17)
    for radius in (eps, [eps]):
        found = cgmt.predict(delta, radius, sigma=sigma, signal=signal).rows()[0]
        assert floats(found, *OUTPUTS) == pytest.approx(floats(exact.rows()[0], *OUTPUTS), rel=1e-10, abs=0)


def test_points_within_rounding_of_a_boundary_converge():
    rng = np.random.default_rng(1)
    delta, closeness = 1 + 10 ** rng.uniform(-9, 8, 20_000), 10 ** rng.uniform(-16, -6, 20_000)
    assert cgmt.predict(delta, cgmt.zero_radius(delta) * (1 - closeness)).sr == pytest.approx(2, rel=1e-4)
    assert cgmt.predict(delta, cgmt.recovery_radius(delta) * (1 + closeness), sigma=0).sr.max() < 1e-9


def test_a_thousand_digits_extend_the_literal_minimax():
    long = cgmt.predict("2", "0.5", digits=1000).sr
    assert len(long.as_tuple().digits) == 1000
    assert str(long)[:100] == str(cgmt.predict("2", "0.5", digits=110, method="minimax").sr)[:100]
    assert mpmath.mp.dps == 15


def test_digits_read_the_decimal_text():
    assert cgmt.predict("1.000000000000000000000000000001", "0", digits=31).sr == 10**30 + 1


def test_unlimited_data_is_the_limit():
    eps = np.array([0, 0.2, 0.5, 0.88, 0.9])
    for sigma in (0, 1):
        limit, large = cgmt.predict(np.inf, eps, sigma=sigma), cgmt.predict(1e12, eps, sigma=sigma)
        assert limit.ar == pytest.approx(large.ar, abs=1e-9)
        assert limit.phase.tolist() == large.phase.tolist()


def test_square_least_squares():
    assert cgmt.predict(1, 0).ar == np.inf
    noiseless = cgmt.predict(1, 0, sigma=0, signal=3)
    assert (noiseless.sr, noiseless.norm) == (0, 3)
    assert cgmt.predict(1, 1e-12).sr == pytest.approx(0.535326e12, rel=1e-6)


def test_extreme_magnitudes_are_right_or_refused():
    assert cgmt.predict(2, [0.5, 1e-40]).sr == pytest.approx([1.420723345307, 2])
    assert cgmt.predict(2, 0.5, sigma=1e100, signal=1e100).sr == pytest.approx(1.420723345307e200)
    with pytest.raises(ValueError, match="too large for a float"):
        cgmt.predict(2, 0.5, sigma=1e160)


@pytest.mark.parametrize("delta", [1.5, 10, 1e3])
def test_small_eps_slope_is_the_derivative(delta):
    at_zero, nearby = cgmt.predict(delta, [0, 1e-9], sigma=0.7, signal=2).sr
    assert cgmt.small_eps_slope(delta, sigma=0.7, signal=2) == pytest.approx((nearby - at_zero) / 1e-9, rel=1e-3)


def test_results_are_frozen_floats_that_do_not_share_the_input():
    result = cgmt.predict(2, 0.5)
    assert type(result.sr) is float
    assert "1.420723345307  2.314243193561  0.779713204054" in repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.sr = 0
    eps = np.array([0.1, 0.2])
    grid = cgmt.predict([[1], [2], [3]], eps)
    eps[0] = 7
    assert grid.sr.shape == (3, 2)
    assert grid.eps[0, 0] == 0.1


@pytest.mark.parametrize("bad", [np.nan, -1, np.inf, "x", 1j, [0.1, -1]])
@pytest.mark.parametrize("name", ["eps", "sigma", "signal", "eps_test"])
def test_bad_arguments_are_named(name, bad):
    with pytest.raises(ValueError, match=f"^{name} must"):
        cgmt.predict(**{"delta": 2, "eps": 0.5, name: bad})


def test_an_unconverged_root_is_withheld(monkeypatch):
    monkeypatch.setattr(
        one_root, "increasing_root", lambda ops, state_at, start, setting: state_at(ops, start, setting)
    )
    with pytest.raises(cgmt.ConvergenceError, match=r"delta=2, eps=0\.5"):
        cgmt.predict([2], 0.5)
