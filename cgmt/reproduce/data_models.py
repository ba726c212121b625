"""Figures 2, 4 and 5 of Ribeiro et al. (2023), on each of their data models, with the theory where it applies."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.attacks import ATTACKS, BASELINES, attack_norm
from cgmt.model.populations import groups_of
from cgmt.model.spectrum import Spectrum
from cgmt.output.formats import stack
from cgmt.plots.canvas import COLOURS, Plot, panels, series, styled
from cgmt.reproduce.experiments import Run, quartile_dots
from cgmt.simulation.generators import generate
from cgmt.theory.general.risks import state_of
from cgmt.theory.planning.landmarks import predict_threshold
from cgmt.training import thresholds as limits
from cgmt.training.certificate import objective
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.extensions.mapped import mapped_threshold, train_mapped
from cgmt.training.path import train_path

_SYMBOL = {"l2": r"$\ell_2$", "linf": r"$\ell_\infty$"}
_PARTNER = {"l2": "ridge", "linf": "lasso"}
# The paper adds λ‖θ‖₂² or λ‖θ‖₁ to the mean squared error. `train_baseline` halves that error, and ridge's penalty.
_PENALTY_PER_LAMBDA = {"adversarial": 1.0, "ridge": 1.0, "lasso": 0.5}
# Smaller errors are the solvers' tolerance, and are drawn at this floor.
_ZERO_ERROR = 1e-14


def _population(model: str, attack: str, p: int) -> dict[str, Any] | None:
    """The theory's arguments for a data model, or None if it has none."""
    if model == "isotropic":
        return {"sigma": 1.0, "signal": 1.0, "model": None}
    if model == "latent" and attack == "l2":
        # The covariance is I + wwᵀ. The best coefficients are w/(1 + p), and leave 1/(1 + p) of z as noise.
        spectrum = Spectrum([1.0 + p] + [1.0] * (p - 1), np.arange(p) == 0)
        return {"sigma": math.sqrt(1 + 1 / (1 + p)), "signal": math.sqrt(p) / (1 + p), "model": spectrum}
    return None


def _threshold(sample: Any, attack: str) -> float:
    if sample.S is None:
        return limits.thresholds(sample.X, sample.y, attack=attack).interpolation
    return mapped_threshold(sample.X, sample.y, sample.S, attack=attack)


def _threshold_experiment(model: str, attack: str, n: int, p: int, seed: int) -> dict[str, float]:
    sample = generate(model, n=n, p=p, n_test=0, seed=seed)
    return {"threshold": _threshold(sample, attack), "reference": 0.01 * float(attack_norm(sample.X, attack).mean())}


def thresholds(models: Sequence[str], run: Run) -> Plot:
    n, axes, tables = 20 if run.quick else 60, panels(1) if len(models) == 1 else panels(2, 2), []
    for ax, model in zip(axes, models, strict=True):
        # A projection has no more directions than its 1000 inputs.
        largest = 10 if run.quick else 16 if model == "projection" else 100
        sizes = np.round(n * np.geomspace(1.5, largest, 4 if run.quick else 9)).astype(int)
        styled(ax, "$p/n$", r"interpolation threshold $\bar\varepsilon$").set(xscale="log", yscale="log")
        ticks = [tick for tick in (2, 5, 10, 20, 50, 100) if tick <= largest]
        ax.set_xticks(ticks, list(map(str, ticks)))
        ax.set_xticks([], minor=True)
        for index, attack in enumerate(ATTACKS):
            cases = [{"model": model, "attack": attack, "n": n, "p": p} for p in sizes.tolist()]
            results = run.each("threshold", _threshold_experiment, cases, run.draws)
            found, reference = (
                np.array([[draw[key] for draw in case] for case in results]) for key in ("threshold", "reference")
            )
            numbers = quartile_dots(ax, sizes / n, found, index, label=f"{_SYMBOL[attack]} attack")
            ax.plot(sizes / n, reference.mean(axis=1), ":", color=COLOURS[index])
            if _population(model, attack, 2):
                predicted = [
                    predict_threshold(n / p, n, attack=attack, **_population(model, attack, p) or {}) for p in sizes
                ]
                numbers["theory"] = predicted / np.sqrt(sizes if attack == "linf" else 1)
                ax.plot(sizes / n, numbers["theory"], color=COLOURS[index])
            tables.append(series(attack, model=model, n=n, p=sizes, reference=reference.mean(axis=1), **numbers))
        ax.set_title(f"{model}, $n$ = {n}; median and quartiles of {run.draws} draws", fontsize=9, loc="left")
    axes[0].plot([], [], color="0.3", label="theory")
    axes[0].plot([], [], ":", color="0.3", label=r"0.01 E$\Vert x\Vert$")
    axes[0].legend(frameon=False, fontsize=8, loc="upper left", ncols=2, columnspacing=1)
    axes[0].set_ylim(top=2.5 * axes[0].get_ylim()[1])
    return Plot(axes[0], stack(tables))


def _strengths(count: int) -> Array:
    return np.geomspace(10, 1e-5, count)


def _error_experiment(model: str, attack: str, n: int, p: int, count: int, seed: int) -> dict[str, Any]:
    sample, strengths = generate(model, n=n, p=p, n_test=5000, seed=seed), _strengths(count)
    X, X_test, threshold = sample.X, sample.X_test, _threshold(sample, attack)
    if sample.S is None:
        adversarial = train_path(X, sample.y, strengths, attack=attack).coef
    else:
        # All radii below the threshold give one fit.
        radii, position = np.unique(np.maximum(strengths, threshold / 2), return_inverse=True)
        adversarial = np.array([train_mapped(X, sample.y, sample.S, eps, attack=attack).coef for eps in radii])[
            position
        ]
        # Features of unit variance put the ordinary penalties on the same axis.
        root = math.sqrt(X.shape[1])
        X, X_test, adversarial = X @ sample.S.T / root, X_test @ sample.S.T / root, adversarial * root
    results: dict[str, Any] = {"threshold": threshold}
    partner = _PARTNER[attack]
    ordinary = train_baseline(partner, X, sample.y, strengths * _PENALTY_PER_LAMBDA[partner]).coef
    for name, coef in (("adversarial", adversarial), (partner, ordinary)):
        for part, rows, target in (("train", X, sample.y), ("test", X_test, sample.y_test)):
            results[f"{name} {part}"] = np.mean((target - coef @ rows.T) ** 2, axis=1).tolist()
    return results


def _predicted_error(
    part: str, name: str, attack: str, n: int, p: int, strengths: Array, population: dict[str, Any]
) -> Array:
    loss, literal = BASELINES[name][0] if name in BASELINES else name, math.sqrt(p) if attack == "linf" else 1
    penalties = strengths * _PENALTY_PER_LAMBDA[name] * literal
    setting = np.broadcast_arrays(n / p, penalties, population["sigma"], population["signal"])
    state = state_of(groups_of(population["model"]), loss, attack, *setting)
    return state.training_error if part == "train" else population["sigma"] ** 2 + state.error


def errors(part: str, models: Sequence[str], run: Run) -> Plot:
    """The mean squared error on the "train" or "test" rows, against the inverse radius or penalty."""
    n, p, count = (20, 60, 13) if run.quick else (60, 200, 40)
    axes, strengths, fine, tables = panels(2, len(models), sharey="row"), _strengths(count), _strengths(400), []
    cases = [
        {"model": model, "attack": attack, "n": n, "p": p, "count": count} for model in models for attack in ATTACKS
    ]
    for ax, case, draws in zip(axes, cases, run.each("errors", _error_experiment, cases, run.draws), strict=True):
        model, attack = str(case["model"]), str(case["attack"])
        y_label = ("training" if part == "train" else "test") + " mean squared error"
        styled(ax, r"$1/\varepsilon$ or $1/\lambda$", y_label if attack == "l2" else "").set_xscale("log")
        threshold, population = float(np.median([draw["threshold"] for draw in draws])), _population(model, attack, p)
        ax.axvline(1 / threshold, color="black", linewidth=0.9, label=r"$1/\bar\varepsilon$")
        for index, name in enumerate(("adversarial", _PARTNER[attack])):
            values = np.maximum(np.transpose([draw[f"{name} {part}"] for draw in draws]), _ZERO_ERROR)
            label = name if index else f"{_SYMBOL[attack]} adversarial"
            numbers = quartile_dots(ax, 1 / strengths, values, index, label=label, markersize=2.5)
            if population:
                curve, numbers["theory"] = (
                    _predicted_error(part, name, attack, n, p, x, population) for x in (fine, strengths)
                )
                ax.plot(1 / fine, np.maximum(curve, _ZERO_ERROR), color=COLOURS[index], linewidth=1)
            tables.append(series(name, model=model, attack=attack, strength=strengths, threshold=threshold, **numbers))
        if part == "train":
            ax.set_yscale("log")
        lines = "; lines: theory" * bool(population)
        ax.set_title(f"{model}, {n} × {p}; median of {run.draws} draws{lines}", fontsize=9, loc="left")
        ax.legend(frameon=False, fontsize=8, loc="best")
    return Plot(axes[0], stack(tables))


def one_sample(run: Run) -> Plot:
    """The root of the loss along θ = αx, for one sample with y = 1 and ‖x‖ = 1."""
    ax, along, tables = styled(None, r"$\alpha$", r"$|1 - \alpha| + \varepsilon\,|\alpha|$"), np.linspace(-2, 2, 81), []
    for index, eps in enumerate((0.5, 1, 2)):
        loss = np.sqrt([2 * objective(np.array([1 - alpha]), eps * abs(alpha)) for alpha in along])
        least = loss <= loss.min() + 1e-12
        ax.plot(along, loss, color=COLOURS[index], label=rf"$\varepsilon$ = {eps:g}")
        ax.plot(along[least], loss[least], color=COLOURS[index], linewidth=4, marker="o" if least.sum() == 1 else "")
        tables.append(series("loss", eps=eps, alpha=along, loss=loss))
    ax.set_title(r"one sample, $\theta = \alpha x$; the minimisers are marked", fontsize=9, loc="left")
    ax.legend(frameon=False)
    return Plot(ax, stack(tables))
