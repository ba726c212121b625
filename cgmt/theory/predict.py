"""The limiting risks of adversarially trained linear regression."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from cgmt.model.arguments import Real, broadcast, one_of
from cgmt.model.results import Result
from cgmt.theory import isotropic
from cgmt.theory.phases import named


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Result):
    """The standard risk `sr`, the adversarial risk `ar` at `eps_test`, and the estimator's dual `norm`."""

    delta: Real
    eps: Real
    sigma: Real
    signal: Real
    eps_test: Real
    sr: Real
    ar: Real
    norm: Real
    phase: Any


def predict(
    delta: ArrayLike,
    eps: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    eps_test: ArrayLike | None = None,
    method: str = "reduced",
    digits: int | None = None,
) -> Prediction:
    """The risks of training at radius `eps` on n = δp samples, as p → ∞. Arguments broadcast.

    `eps_test` defaults to `eps`. `method="minimax"` solves the paper's five-variable problem
    instead of its reduction. With `digits`, arguments are read as decimal text and results are
    Decimals with that many correct significant digits.
    """
    one_of("method", method, isotropic.METHODS)
    eps_test = eps if eps_test is None else eps_test
    setting = broadcast(digits is not None, delta=delta, eps=eps, sigma=sigma, signal=signal, eps_test=eps_test)
    sr, ar, norm, phase = isotropic.solve(setting, method, digits)
    return Prediction(*[*setting, sr, ar, norm, named(phase)])
