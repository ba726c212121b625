"""Figure 4 of Ribeiro et al. (2023), on each of their data models: the error against the radius or the penalty."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from cgmt.arrays import Array
from cgmt.model.attacks import ATTACKS, Attack
from cgmt.model.estimator import LASSO, Adversarial, Estimator
from cgmt.model.populations import groups_of
from cgmt.model.scenario import Scenario
from cgmt.output.columns import Columns, stack
from cgmt.plots.canvas import COLOURS, Plot, panels, quartile_dots, series, styled
from cgmt.reproduce.data_models import PARTNERS, Population, interpolation_threshold, population
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import Sample, generate
from cgmt.simulation.store import Stored
from cgmt.theory.general.risks import state_of
from cgmt.theory.regime import Regime
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.extensions.mapped import train_mapped
from cgmt.training.path import train_path

Rows: TypeAlias = Literal["train", "test"]

# The paper's range of radii and penalties.
_LARGEST_STRENGTH = 10
_LEAST_STRENGTH = 1e-5
_CURVE_POINTS = 400
_TEST_ROWS = 5000
# Smaller errors are the solvers' tolerance, and are drawn at this floor.
_ZERO_ERROR = 1e-14


class _Case(NamedTuple):
    model: str
    attack: str
    n: int
    p: int
    count: int  # type: ignore[assignment]  # of strengths; the store's key has this name


def against_strength(rows: Rows, models: Sequence[str], run: Run) -> Plot:
    """The mean squared error on the training or the test rows, with a panel for each model and attack."""
    size = (20, 60, 13) if run.quick else (60, 200, 40)
    cases = [_Case(model, attack.name, *size) for model in models for attack in PARTNERS]
    axes = panels(len(PARTNERS), len(models), sharey="row")
    tables = []
    for ax, case, measured in zip(axes, cases, run.each("errors", _experiment, cases), strict=True):
        tables += _draw_panel(ax, rows, case, measured)
    return Plot(axes[0], stack(tables))


def _draw_panel(ax: Axes, rows: Rows, case: _Case, measured: Mapping[str, Array]) -> list[Columns]:
    attack = ATTACKS[case.attack]
    y_label = ("training" if rows == "train" else "test") + " mean squared error"
    is_leftmost = attack == next(iter(PARTNERS))
    styled(ax, r"$1/\varepsilon$ or $1/\lambda$", y_label if is_leftmost else "").set_xscale("log")
    threshold = float(np.median(measured["threshold"]))
    ax.axvline(1 / threshold, color="black", linewidth=0.9, label=r"$1/\bar\varepsilon$")

    strengths = _strengths(case.count)
    known = population(case.model, attack, case.p)
    estimators: dict[str, Estimator] = {
        f"${attack.symbol}$ adversarial": Adversarial(attack),
        PARTNERS[attack].name: PARTNERS[attack],
    }
    tables = []
    for index, (label, estimator) in enumerate(estimators.items()):
        errors = np.maximum(measured[f"{estimator.name} {rows}"], _ZERO_ERROR)
        numbers = quartile_dots(ax, 1 / strengths, errors, index, label=label, markersize=2.5)
        if known:
            numbers["theory"] = _predicted(rows, estimator, case, known, strengths)
            fine = _strengths(_CURVE_POINTS)
            curve = np.maximum(_predicted(rows, estimator, case, known, fine), _ZERO_ERROR)
            ax.plot(1 / fine, curve, color=COLOURS[index], linewidth=1)
        tables.append(
            series(
                estimator.name, model=case.model, attack=case.attack, strength=strengths, threshold=threshold, **numbers
            )
        )

    if rows == "train":
        ax.set_yscale("log")
    title = f"{case.model}, {case.n} × {case.p}; median of {len(measured['threshold'])} draws"
    ax.set_title(title + ("; lines: theory" if known else ""), fontsize=9, loc="left")
    ax.legend(frameon=False, fontsize=8, loc="best")
    return tables


def _strengths(count: int) -> Array:
    return np.geomspace(_LARGEST_STRENGTH, _LEAST_STRENGTH, count)


def _in_our_units(estimator: Estimator, strengths: Array) -> Array:
    """The paper adds λ‖θ‖₂² or λ‖θ‖₁ to the mean squared error. We halve that error, and ridge's penalty too."""
    return strengths / 2 if estimator == LASSO else strengths


def _predicted(rows: Rows, estimator: Estimator, case: _Case, known: Population, strengths: Array) -> Array:
    scaled = _in_our_units(estimator, strengths) * estimator.attack.radius_scale(case.p)
    scenario = Scenario(estimator, estimator.attack, groups_of(known.model))
    state = state_of(scenario, Regime(case.n / case.p, scaled, known.sigma, known.signal))
    return state.training_error if rows == "train" else known.sigma**2 + state.error


def _experiment(case: _Case, seed: int) -> Stored:
    attack = ATTACKS[case.attack]
    sample = generate(case.model, n=case.n, p=case.p, n_test=_TEST_ROWS, seed=seed)
    strengths = _strengths(case.count)
    threshold = interpolation_threshold(sample, attack)
    if sample.S is None:
        adversarial = train_path(sample.X, sample.y, strengths, attack=attack.name).coef
    else:
        sample, adversarial = _through_map(sample, sample.S, attack, strengths, threshold)
    partner = PARTNERS[attack]
    ordinary = train_baseline(partner.name, sample.X, sample.y, _in_our_units(partner, strengths)).coef

    results: dict[str, float | list[float]] = {"threshold": threshold}
    for name, coef in ((Adversarial.name, adversarial), (partner.name, ordinary)):
        results[f"{name} train"] = np.mean((sample.y - coef @ sample.X.T) ** 2, axis=1).tolist()
        results[f"{name} test"] = np.mean((sample.y_test - coef @ sample.X_test.T) ** 2, axis=1).tolist()
    return results


def _through_map(sample: Sample, S: Array, attack: Attack, strengths: Array, threshold: float) -> tuple[Sample, Array]:
    """The features Sx, and the fits to them. They have unit variance, which puts the penalties on the same axis."""
    # All radii below the threshold give one fit.
    radii, position = np.unique(np.maximum(strengths, threshold / 2), return_inverse=True)
    coef = np.array([train_mapped(sample.X, sample.y, S, eps, attack=attack.name).coef for eps in radii])
    deviation = math.sqrt(S.shape[1])
    features = Sample(sample.X @ S.T / deviation, sample.y, sample.X_test @ S.T / deviation, sample.y_test)
    return features, coef[position] * deviation
