"""What the attacked squared loss does to Gaussian residuals, in closed form. Both the one-root solver and the
general equations use it.

A residual that would be ωZ if its row were left out becomes ω·soft(Z, τ)/(1 + μ) once the row is trained on.
The *correction* is the difference between the two. docs/derivation.md has the symbols.
"""

from cgmt.arrays import Real
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.gaussian import Tails, inner_square

# Each of these is a sum of positive terms, so none cancels.


def mean_slope(at: Tails[Real], mu: Real) -> Real:
    """k/δ. The correction's slope in Z is 1 on rows fitted exactly, and μ/(1 + μ) elsewhere."""
    return (mu + at.inside) / (1.0 + mu)


def mean_square_slope(at: Tails[Real], mu: Real) -> Real:
    return at.inside + at.outside * (mu / (1 + mu)) ** 2


def mean_square(ops: Arithmetic[Real], at: Tails[Real], mu: Real) -> Real:
    """Of the correction, over ω²: q/δ."""
    kept = 1.0 / (1.0 + mu)
    removed = mu * kept
    edge = at.tau * kept
    outer_square = removed * (removed * at.outside + at.tau * at.density * (1.0 + kept)) + edge * edge * at.outside
    return inner_square(ops, at) + outer_square


def slope_less_square(at: Tails[Real], mu: Real) -> Real:
    """`mean_slope` less `mean_square`: (k − q)/δ."""
    return (mu * at.outside + at.tau * at.excess) / (1.0 + mu) ** 2
