"""A family of predicted curves, with simulated dots on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, check_size, nonnegative, one_of, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS, BASELINES
from cgmt.model.populations import groups_of
from cgmt.model.sparse import Sparse
from cgmt.model.spectrum import Spectrum
from cgmt.output.formats import Columns, row_count
from cgmt.output.results import Result
from cgmt.plots.canvas import colour, dots
from cgmt.theory.planning.tuning import silencing_strength
from cgmt.theory.predict import predict

_DASHES = ("--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 4)))
MAX_CURVES = 20
MAX_PLOTTED_POINTS = 1_000_000
_THEORY_OPTIONS = ("sigma", "signal", "eps_test", "attack", "test_attack", "model")
_RUN_OPTIONS = ("trials", "seed", "design", "noise", "dof", "jobs", "scheduler", "store", "progress")


@dataclass(frozen=True)
class Options:
    """A figure's keyword arguments: those of `predict`, and those that only `simulate` takes."""

    theory: dict[str, Any]
    run: dict[str, Any]
    p: Any

    @classmethod
    def split(cls, p: Any, options: dict[str, Any]) -> "Options":
        if unknown := set(options) - {*_THEORY_OPTIONS, *_RUN_OPTIONS}:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        theory = {"sigma": 1.0, "signal": 1.0, **{k: v for k, v in options.items() if k in _THEORY_OPTIONS}}
        for name in ("sigma", "signal", "eps_test"):
            if theory.get(name) is not None:
                theory[name] = scalar(name, theory[name])
        if theory["sigma"] == theory["signal"] == 0:
            raise ArgumentError("sigma", "and signal must not both be 0: every risk would be 0")
        return cls(theory, {k: v for k, v in options.items() if k in _RUN_OPTIONS}, p)

    @property
    def scales(self) -> dict[str, Any]:
        return {name: self.theory[name] for name in ("sigma", "signal")}

    def largest_radius(self, delta: Real) -> Real:
        """Where the curves end: the estimator is zero from there on, or under ℓ∞ too small to see."""
        attack = one_of("attack", self.theory.get("attack", "l2"), ATTACKS)
        radius = silencing_strength("adversarial", attack, delta, **self.scales, model=self.theory.get("model"))
        return radius if attack == "l2" else radius / 3

    @property
    def null_risk(self) -> float:
        """The risk of predicting zero."""
        return float(
            self.theory["sigma"] ** 2 + self.theory["signal"] ** 2 * groups_of(self.theory.get("model")).null_error
        )

    @property
    def is_isotropic(self) -> bool:
        return self.theory.get("model") is None and "linf" not in (
            self.theory.get("attack"),
            self.theory.get("test_attack"),
        )

    def describe(self) -> str:
        text = rf"$\sigma$ = {self.theory['sigma']:g}, $V$ = {self.theory['signal']:g}"
        if self.theory.get("eps_test") is not None:
            text += rf", $\varepsilon_\mathrm{{test}}$ = {self.theory['eps_test']:g}"
        model, attack = self.theory.get("model"), self.theory.get("attack", "l2")
        text += r", $\ell_\infty$ attack" * (attack == "linf")
        if (self.theory.get("test_attack") or attack) != attack:
            text += r", tested under $\ell_2$" if attack == "linf" else r", tested under $\ell_\infty$"
        if isinstance(model, Sparse):
            text += f", sparsity {model.fraction:g}"
        if isinstance(model, Spectrum):
            text += f", {len(model.eigenvalues)} eigenvalues"
        for name, noun in (("design", "features"), ("noise", "noise")):
            if self.run.get(name, "auto") not in ("auto", "implicit", "gaussian"):
                text += f", dots with {self.run[name]} {noun}"
        if np.ndim(self.p) == 0 and self.p is not None:
            text += f"\ndots: training at $p$ = {int(self.p):,}, mean ± s.e. of {self.run.get('trials', 20)} trials"
        return str(text)


def values_of(name: str, values: ArrayLike, limit: int = MAX_PLOTTED_POINTS // MAX_CURVES) -> Array:
    """A checked list of settings, in ascending order."""
    array = np.unique(nonnegative(name, values))
    if not array.size:
        raise ArgumentError(name, "must not be empty")
    check_size(name, array.size, limit)
    return array


def spread(values: Array, count: int = 12) -> Array:
    """A few of the values along the last axis, from the first to the last."""
    length = values.shape[-1]
    return values[..., np.unique(np.linspace(0, length - 1, count).round().astype(int))]


def labelled(symbol: str, values: Array) -> list[str]:
    return [f"${symbol}$ = {value:g}".replace("inf", "∞") for value in values]


def baselines(estimator: str | Sequence[str]) -> list[tuple[str, Any]]:
    """Each reference estimator, with its line style."""
    names = dict.fromkeys([estimator] if isinstance(estimator, str) else estimator)
    return [(one_of("estimator", name, BASELINES), style) for name, style in zip(names, cycle(_DASHES), strict=False)]


def add_to_legend(ax: Axes, estimator: str, style: Any, tuned: bool = True) -> None:
    label = f"tuned {estimator}" if tuned and not estimator.startswith("min-") else estimator
    ax.plot([], [], color="0.25", linestyle=style, linewidth=1.1, label=label)


def tagged(name: str, result: Result) -> Columns:
    columns = result.columns()
    return {"series": np.full(row_count(columns), name, dtype=object), **columns}


def draw_family(
    ax: Axes,
    x: str,
    y: str,
    labels: Sequence[str],
    line: tuple[Array, Array],
    points: tuple[Array, Array],
    options: Options,
) -> list[Columns]:
    """Draw field `y` against `x`. `line` and `points` are (δ, ε), with a row for each label."""
    theory = predict(*line, **options.theory)
    for index, label in enumerate(labels):
        xs, ys = _field(theory, x)[index], _field(theory, y)[index]
        ax.plot(xs, ys, color=colour(index, len(labels)), label=label, linewidth=1.6)
    if options.p is None:
        return [tagged("theory", theory)]
    from cgmt.simulation.simulate import simulate

    delta, eps = np.broadcast_arrays(*points)
    # Unlimited data cannot be simulated, and at n = p least squares has no mean.
    drawn = np.isfinite(delta) & ~((eps == 0) & (np.abs(delta - 1) * scalar("p", options.p) < 4))
    run = simulate(delta[drawn], eps[drawn], p=options.p, **options.theory, **options.run)
    for index in range(len(labels)):
        own = np.nonzero(drawn)[0] == index
        errors = {f"{axis}err": getattr(run, f"{name}_se", None) for axis, name in (("x", x), ("y", y))}
        bars = {key: np.ma.filled(error[own], 0) for key, error in errors.items() if error is not None}
        dots(ax, _field(run, x)[own], _field(run, y)[own], index, len(labels), **bars)
    return [tagged("theory", theory), tagged("simulation", run)]


def _field(result: Any, name: str) -> Any:
    return 1 / result.delta if name == "p/n" else getattr(result, name)


def frame(ax: Axes, least: float, most: float, axis: str = "y") -> None:
    """Show the range from `least` to `most`, with a margin."""
    margin = 0.04 * ((most - least) or most or 1)
    ax.set(**{f"{axis}lim": (least - margin, most + margin)})
