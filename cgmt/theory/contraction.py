"""How strongly a fit reacts to a change in its data.

Disturb the coefficients a little, pass that through the rows, and pass the rows' answer back through the
coefficients. The *contraction factor* is the squared size of what comes back, over that of the disturbance.
It is at most 1, and nears 1 at the double-descent peak. Message passing converges at this rate, and finite-size
effects grow like 1/(1 − factor).
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple

import numpy as np

from cgmt.arrays import Numbers, Real
from cgmt.model.scenario import Scenario
from cgmt.theory import squared_rows
from cgmt.theory.general.risks import state_of
from cgmt.theory.isotropic import one_root
from cgmt.theory.isotropic.phases import phase_of
from cgmt.theory.numerics.arithmetic import Arithmetic, by_case
from cgmt.theory.numerics.evaluate import evaluate
from cgmt.theory.regime import EXACT_RECOVERY, LEAST_SQUARES, REGULAR, ZERO, Regime


class _Contraction(NamedTuple, Generic[Real]):
    factor: Real


def contraction_factor(scenario: Scenario, regime: Regime[Numbers]) -> Numbers:
    """In the shape of the regime's grid. The attack at test time plays no part."""
    if replace(scenario, test_attack=scenario.estimator.attack).has_one_root:
        (factor,) = evaluate(_isotropic, regime)
        return factor
    return np.minimum(state_of(scenario, regime).contraction, 1).reshape(np.shape(regime.delta))


def _isotropic(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    regime = Regime(*inputs)
    formulas: dict[int, Callable[[Arithmetic[Real], Regime[Real]], _Contraction[Real]]]
    formulas = {ZERO: _zero, LEAST_SQUARES: _least_squares, EXACT_RECOVERY: _exact_recovery, REGULAR: _regular}
    return by_case(ops, phase_of(ops, regime), formulas, regime)


def _zero(ops: Arithmetic[Real], regime: Regime[Real]) -> _Contraction[Real]:
    return _Contraction(ops.constant(0))


def _least_squares(ops: Arithmetic[Real], regime: Regime[Real]) -> _Contraction[Real]:
    return _Contraction(ops.minimum(regime.delta, 1 / regime.delta))


def _exact_recovery(ops: Arithmetic[Real], regime: Regime[Real]) -> _Contraction[Real]:
    """As many rows are fitted exactly as there are coefficients, or more, and nothing damps an error."""
    return _Contraction(ops.constant(1))


def _regular(ops: Arithmetic[Real], regime: Regime[Real]) -> _Contraction[Real]:
    state = one_root.solve(ops, regime)
    return _Contraction(regime.delta * squared_rows.mean_square_slope(state.tails, state.mu))
