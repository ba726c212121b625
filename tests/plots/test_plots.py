import numpy as np
import pytest
from matplotlib.figure import Figure

import cgmt
from cgmt import plots


@pytest.mark.parametrize("draw", [plots.tradeoff, plots.double_descent, plots.risk, plots.phase])
@pytest.mark.parametrize("sigma", [0, 1])
def test_each_figure_draws_the_prediction_on_the_given_axes(draw, sigma):
    ax = Figure().subplots()
    drawn = draw(ax, p=20, trials=2, sigma=sigma, jobs=1)
    assert drawn.ax is ax
    assert ax.get_xlabel()
    assert ax.containers, "no dots"
    row = [row for row in drawn.rows() if row["series"] == "theory"][50]
    assert row["sr"] == pytest.approx(cgmt.predict(row["delta"], row["eps"], sigma=sigma).sr)


def test_lines_and_dots_hold_the_numbers():
    ax = plots.risk(delta=[2], eps=[0.1, 0.5], p=30, trials=3).ax
    assert ax.lines[0].get_ydata() == pytest.approx(cgmt.predict(2, [0.1, 0.5]).sr)
    simulated = cgmt.simulate(2, [0.1, 0.5], p=30, trials=3)
    points, _, (bars,) = ax.containers[0]
    assert np.array(points.get_ydata(), float) == pytest.approx(simulated.sr)
    assert [np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()] == pytest.approx(list(simulated.sr_se))


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_formats(tmp_path, suffix, start):
    plots.tradeoff().save(tmp_path / f"figure.{suffix}")
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(start)


def test_convergence_shows_the_distance_shrinking():
    small, large = plots.convergence(p=[30, 3000], jobs=1).rows()
    assert 5 < small["distance"] / large["distance"] < 20


@pytest.mark.parametrize("draw", [plots.tradeoff, plots.double_descent, plots.risk])
def test_models_and_reference_estimators(draw):
    model = cgmt.Sparse(0.1)
    rows = draw(delta=[0.5, 2], attack="linf", model=model, estimator=["lasso", "min-l1"]).rows()
    row = next(row for row in rows if row["series"] == "lasso" and row["penalty"] > 0)
    assert row["sr"] == pytest.approx(cgmt.predict_baseline("lasso", row["delta"], row["penalty"], model=model).sr)


@pytest.mark.parametrize(("fit", "risk"), [(cgmt.fit_table, "sr"), (cgmt.classify_table, "log_loss")])
@pytest.mark.parametrize(("eps", "scale"), [([0.001, 0.1], "log"), ([0, 0.001, 0.1], "symlog"), (0, "linear")])
def test_a_radius_curve_draws_every_candidate(fit, risk, eps, scale):
    data = cgmt.generate("isotropic", n=100, p=2)
    result = fit(cgmt.Table(data.X, data.y > 0, names=["a", "b"], target="y", notes=[]), eps)
    ax = plots.radius_curve(result).ax
    assert np.array_equal(ax.lines[0].get_data(), [result.curve["eps"], result.curve[risk]])
    assert ax.get_xscale() == scale
    assert scale == "linear" or ax.get_xlim()[0] > -0.001
