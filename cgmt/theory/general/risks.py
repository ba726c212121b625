"""The general equations, applied to a model's groups of features."""

from typing import Any

import numpy as np

from cgmt.checks.arguments import Array, Real, check_size
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Groups
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import optional
from cgmt.theory.general import solve as general
from cgmt.theory.general.lasso_side import LassoSide
from cgmt.theory.general.ridge_side import RidgeSide
from cgmt.theory.isotropic.phases import named

MAX_WORK = 10**9
LEAST_MAGNITUDE = 1e-20
_DESCRIBED_ENTRIES = 1 << 18


def side_of(groups: Groups, attack: str) -> RidgeSide | LassoSide:
    return RidgeSide(groups) if attack == "l2" else LassoSide(groups)


def state_of(groups: Groups, loss: str, attack: str, *setting: Real, strict: bool = True) -> general.State:
    """The flat state at checked (δ, strength, σ, V)."""
    flat = [np.ravel(values) for values in setting]
    check_size("delta and eps", len(flat[0]), MAX_WORK // max(len(groups.share), 100))
    for name, values in zip(
        ("delta", "eps" if loss == "adversarial" else "penalty", "sigma", "signal"), flat, strict=True
    ):
        ordinary = values[(values > 0) & np.isfinite(values)]
        if (outside := ordinary[(ordinary < LEAST_MAGNITUDE) | (ordinary > 1 / LEAST_MAGNITUDE)]).size:
            raise ArgumentError(name, f"must be 0 or from 1e-20 to 1e20 for this model, got {outside[0]:g}")
    delta, strength, sigma, signal = flat
    return general.solve(side_of(groups, attack), loss, delta, strength, sigma, signal, strict)


def limiting_risks(
    groups: Groups, loss: str, attack: str, test_attack: str, *setting: Real, strict: bool = True
) -> dict[str, Any]:
    """The output fields of a `Prediction`, at checked (δ, strength, σ, V, ε_test). `strict` is `general.solve`'s."""
    state, side = state_of(groups, loss, attack, *setting[:4], strict=strict), side_of(groups, attack)
    sigma, signal, eps_test = (np.ravel(values) for values in setting[2:])
    batch = max(_DESCRIBED_ENTRIES // len(groups.share), 1)
    with np.errstate(all="ignore"):
        parts = [
            side.describe(*(values[start : start + batch] for values in (state.noise, state.level, signal)))
            for start in range(0, max(len(signal), 1), batch)
        ]
        described: dict[str, Array] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        sr = sigma**2 + state.error
        norms = {name: np.where(sr < np.inf, described.pop(name), np.inf) for name in ("l2", "linf")}
        ar = np.where(sr < np.inf, adversarial_risk(sr, eps_test * norms[test_attack]), np.inf)

    def shaped(values: Any) -> Any:
        return values.reshape(np.shape(setting[0])) if np.ndim(setting[0]) else values.item()

    risks = {"sr": shaped(sr), "ar": shaped(ar), "norm": shaped(norms[attack]), "phase": named(shaped(state.phase))}
    return {**risks, **{name: optional(shaped(values)) for name, values in described.items()}}
