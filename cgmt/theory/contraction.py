"""How strongly a fit reacts to a change in its data."""

import numpy as np

from cgmt.checks.arguments import Real
from cgmt.model.populations import Groups
from cgmt.theory.general.risks import state_of
from cgmt.theory.isotropic import one_root
from cgmt.theory.isotropic.phases import phase_of
from cgmt.theory.numerics.arithmetic import Arithmetic, by_case
from cgmt.theory.numerics.evaluate import evaluate
from cgmt.theory.squared_rows import mean_square_slope


def echo(groups: Groups, loss: str, attack: str, *setting: Real) -> Real:
    """The share of a small squared error that returns after one pass through the rows and columns.

    It is at most 1, and nears 1 at the double-descent peak. Message passing contracts by this factor
    per step, and finite-size effects grow like 1/(1 − echo). The setting is (δ, strength, σ, V).
    """
    if loss == "adversarial" and attack == "l2" and groups.is_white:
        return evaluate(_isotropic, setting)[0]
    return np.minimum(state_of(groups, loss, attack, *setting).echo, 1).reshape(np.shape(setting[0]))


def _isotropic(ops: Arithmetic, *setting: Real) -> tuple[Real, ...]:
    formulas = _zero, _linear, _recovery, _regular
    return tuple(by_case(ops, phase_of(ops, *setting), formulas, *setting))


def _zero(ops: Arithmetic, *setting: Real) -> tuple[float]:
    return (0.0,)


def _linear(ops: Arithmetic, delta: Real, *_: Real) -> tuple[Real]:
    return (ops.minimum(delta, 1 / delta),)


def _recovery(ops: Arithmetic, *setting: Real) -> tuple[float]:
    """As many rows are fitted exactly as there are coefficients, or more, and nothing damps an error."""
    return (1.0,)


def _regular(ops: Arithmetic, delta: Real, *rest: Real) -> tuple[Real]:
    tau, mu, *_ = one_root.solve(ops, delta, *rest)
    return (delta * mean_square_slope(ops, tau, mu),)
