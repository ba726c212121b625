"""What the adversarial loss does to the residuals, whatever the attack and the model.

A residual that would be ωZ if its row were left out becomes ω·soft(Z, τ)/(1 + μ) once the row is
trained on. The symbols are those of docs/derivation.md, and F, E, h, g come from `gaussian.tails`.
"""

from cgmt.checks.arguments import Real
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.gaussian import inner_moment


def row_moments(ops: Arithmetic, tau: Real, mu: Real, tails: tuple[Real, Real, Real, Real]) -> tuple[Real, Real, Real]:
    """Per row: the degrees of freedom k/δ, the mean square correction m = q/δ, and k/δ − m.

    Each is a sum of positive terms, so none cancels.
    """
    F, E, h, g = tails
    kept = 1 / (1 + mu)
    removed = mu * kept
    scaled = tau * kept
    moment = inner_moment(ops, tau, F, h) + removed * (removed * E + tau * h * (1 + kept)) + scaled * scaled * E
    return removed + kept * F, moment, kept * (removed * E + scaled * g)


def mean_square_slope(ops: Arithmetic, tau: Real, mu: Real) -> Real:
    """The mean square of the correction's slope, which is 1 on rows fitted exactly and μ/(1 + μ) elsewhere."""
    return ops.erf(tau / ops.sqrt2) + ops.erfc(tau / ops.sqrt2) * (mu / (1 + mu)) ** 2
