"""Turn `simulate`'s arguments into checked settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cgmt.checks.arguments import Array, broadcast, one_of, scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import BASELINES
from cgmt.model.populations import Groups
from cgmt.simulation import cost
from cgmt.simulation.distributions import DESIGNS, NOISES
from cgmt.simulation.setting import Setting
from cgmt.theory.contraction import echo

MAX_SIDE = 10**12
MAX_SCALE = 1e20


@dataclass(frozen=True, eq=False)
class Study:
    """The settings in row order, and each one's `echo` in the grid's shape."""

    settings: list[Setting]
    echo: Array

    def column(self, name: str) -> Any:
        values = [getattr(setting, name) for setting in self.settings]
        return np.array(values, dtype=object if isinstance(values[0], str) else None).reshape(self.echo.shape)


def checked_study(
    grid: list[Array], groups: Groups, estimator: str, attack: str, seed: int, design: str, noise: str, dof: float
) -> Study:
    """`grid` holds δ, the radius or penalty, σ, V and p."""
    delta, strength, sigma, signal, sizes = grid
    n, p = _sample_sizes(delta, sizes)
    groups.check_size(int(p.min()))
    if (largest := max(sigma.max(), signal.max())) > MAX_SCALE:
        raise ArgumentError("sigma and signal", f"must be at most {MAX_SCALE:g} in a simulation, got {largest:g}")
    laws = one_of("design", design, DESIGNS), one_of("noise", noise, NOISES)
    if scalar("dof", dof) <= 2:
        raise ArgumentError("dof", f"must be above 2, for a finite variance, got {dof:g}")
    if estimator != "adversarial" and design == "implicit":
        raise ArgumentError("design", f"implicit is only for adversarial training, got the estimator {estimator}")
    loss = BASELINES[estimator][0] if estimator in BASELINES else estimator
    echoes = np.asarray(echo(groups, loss, attack, *broadcast(delta=n / p, eps=strength, sigma=sigma, signal=signal)))
    common: dict[str, Any] = {"seed": whole_number("seed", seed, 0), "estimator": estimator, "attack": attack}
    common.update(noise=noise, dof=float(dof) if "student-t" in laws else None, model=groups.digest(), groups=groups)
    is_white_l2 = attack == "l2" and groups.is_white

    def setting(n: int, p: int, eps: float, sigma: float, signal: float, its_echo: float) -> Setting:
        # Products alone give an interpolator only if it is the white problem's.
        needs_matrix = estimator != "adversarial" or (eps == 0 and n <= p and not is_white_l2)
        steps = cost.expected_steps(n, p, eps, 1 if needs_matrix else its_echo)
        chosen = cost.faster_design(n, p, steps) if design == "auto" else design
        return Setting(n, p, eps, sigma, signal, design=chosen, steps=steps, **common)

    columns = (values.ravel().tolist() for values in (n, p, strength, sigma, signal, echoes))
    return Study([setting(*point) for point in zip(*columns, strict=True)], echoes)


def _sample_sizes(delta: Array, p: Array) -> tuple[Any, Any]:
    if not p.size:
        raise ArgumentError("delta", "and the other settings must not be empty")
    for size in np.unique(p).tolist():
        whole_number("p", size, 1, MAX_SIDE)
    with np.errstate(over="ignore"):
        n = np.round(delta * p)
    if not 1 <= n.min() <= n.max() <= MAX_SIDE:
        worst = n.min() if n.min() < 1 else n.max()
        raise ArgumentError("delta", f"times p must give from 1 to {MAX_SIDE:.0e} samples, got {worst:g}")
    return n.astype(np.int64), p.astype(np.int64)
