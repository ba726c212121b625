"""What the papers conclude from their figures, as tests on the figures' numbers."""

from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import cgmt
from cgmt.reproduce import error_curves, pivotal
from cgmt.reproduce.names import FIGURES
from oracles import solved


def numbers(name, **options):
    return pd.DataFrame(cgmt.paper_figure(name, quick=True, jobs=1, **options).rows())


def test_the_curves_approach_the_pareto_front():
    table = numbers("javanmard-1")
    front, theory = table[table.series == "pareto"], table[table.series == "theory"]
    distances = [
        np.hypot(*(curve[[k]].values - front[k].values for k in ("sr", "ar"))).min(axis=0).max()
        for _, curve in theory.groupby("delta")
    ]
    assert distances == sorted(distances, reverse=True)
    assert distances[-1] < 0.07
    assert table[table.series == "simulation"].groupby("delta").ar.min().is_monotonic_decreasing


def test_training_lowers_the_standard_risk_below_delta_1():
    for _, curve in numbers("javanmard-2").groupby(["series", "delta"]):
        assert curve.sr.min() < 0.95 * curve.sr.iloc[0]


def test_the_gain_fades_as_delta_grows():
    curves = numbers("javanmard-3").query("series == 'theory'").groupby("delta").sr
    assert (curves.min() / curves.first()).is_monotonic_increasing


def test_the_peak_moves():
    theory = numbers("javanmard-4").query("series == 'theory'")
    peaks = 1 / theory.delta[theory.groupby("eps").sr.idxmax()]
    assert peaks.tolist()[:4] == pytest.approx([1, 1.096, 1.338, 1.692], abs=0.006)


def test_the_linf_path_follows_the_lasso():
    for _, column in numbers("ribeiro-1").groupby("column"):
        lasso, ours = column[column.series == "lasso"], column[column.series == "linf"]
        assert np.abs(ours.coef - np.interp(ours.x, lasso.x, lasso.coef)).max() < 0.04


def test_the_threshold_grows_as_predicted():
    for _, curve in numbers("ribeiro-2").groupby("series"):
        assert curve["median"].is_monotonic_increasing
        assert curve["median"].values == pytest.approx(curve.theory.values, rel=0.3)


def test_only_adversarial_training_reaches_zero():
    largest = (
        numbers("ribeiro-3").groupby("series").head(10).groupby("series").coef.apply(lambda coef: coef.abs().max())
    )
    assert largest["l2"] == 0 < largest["ridge"]


def test_training_error_drops_to_zero_at_the_threshold():
    table = numbers("ribeiro-training-error")
    is_adversarial = table.series == "adversarial"
    assert ((table["median"] <= 1e-13) == (table.strength <= table.threshold))[is_adversarial].all()
    assert (table["median"] > 1e-13)[~is_adversarial & (table.model != "projection")].all()
    covered = table[table.theory > 0.3]
    assert np.median(covered["median"] / covered.theory) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(("attack", "name"), [("l2", "ridge"), ("linf", "lasso")])
def test_the_penalties_of_figure_4_are_the_paper_s(attack, name):
    """It minimises the mean squared error plus λ‖θ‖₂² or λ‖θ‖₁."""
    sample, coef = cgmt.generate("isotropic", n=20, p=60, n_test=5000, seed=1), cp.Variable(60)
    error = cp.sum_squares(sample.y - sample.X @ coef) / 20
    solved(cp.Problem(cp.Minimize(error + 0.1 * (cp.sum_squares(coef) if name == "ridge" else cp.norm1(coef)))))
    # Seven strengths run from 10 down to 1e-5, so the third is 0.1.
    measured = error_curves._experiment(error_curves._Case("isotropic", attack, 20, 60, 7), seed=1)[f"{name} train"][2]
    assert measured == pytest.approx(error.value, rel=1e-5)


def test_one_sample_flips_at_radius_1():
    table = numbers("ribeiro-5")
    assert table.alpha[table.groupby("eps").loss.idxmin()].tolist()[::2] == [1, 0]


def test_the_pivotal_radius_needs_no_noise_level():
    errors = numbers("ribeiro-pivotal").pivot(index="sigma", columns="series", values="median")
    assert (errors["pivotal"] < 3 * errors["best lasso"]).all()
    assert errors["fixed lasso"].iloc[0] > 100 * errors["best lasso"].iloc[0]


def test_genotypes_are_the_users_or_marked_as_simulated(cli):
    assert "SIMULATED" in cgmt.paper_figure("ribeiro-6", quick=True, jobs=1).ax.get_title("left")
    sample = cgmt.generate("genotypes", n=40, p=200)
    np.savez("markers.npz", X=sample.X, trait=sample.y)
    assert cli("reproduce ribeiro-6 --quick -o out --jobs 1 --genotypes markers.npz --target trait").status == 0
    assert set(pd.read_csv("out/ribeiro-6.csv").genotypes) == {"user's"}


def test_the_command_lists_and_resumes(cli, monkeypatch):
    assert [line.split()[0] for line in cli("reproduce --list").out.splitlines()] == list(FIGURES)
    assert cli("reproduce ribeiro-pivotal --quick -o out --jobs 1").status == 0
    first = Path("out/ribeiro-pivotal.csv").read_text()
    monkeypatch.setattr(pivotal, "_experiment", None)
    assert cli("reproduce ribeiro-pivotal --quick -o out --jobs 1").status == 0
    assert Path("out/ribeiro-pivotal.csv").read_text() == first


@pytest.mark.slow
def test_every_figure_is_written(cli):
    assert cli("reproduce --quick -o out").status == 0
    assert {path.name for path in Path("out").iterdir()} == {
        "trials.db",
        *(f"{name}.{end}" for name in FIGURES for end in ("png", "csv")),
    }
