"""Principal components that an attacker cannot shrink much (Ribeiro et al. 2023, Section 8)."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, length, soft_threshold
from cgmt.checks.arguments import finite_array, scalar, whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import Attack, attack_named
from cgmt.output.results import DETAIL, Result

_PRINCIPAL_STARTS = 4
_MAX_STEPS = 100_000
# A direction has settled once a step moves it by less than this.
_SETTLED = 1e-10
# A variance below this share of the first is what deflation left in rounding errors.
_NO_VARIANCE = 1e-24


@dataclass(frozen=True, repr=False, eq=False)
class Components(Result):
    """The result of `adversarial_pca`.

    Attributes
    ----------
    components : ndarray of shape (count, p)
        A unit direction in each row.
    variance : ndarray of shape (count,)
        The mean square that each keeps under attack.

    Examples
    --------
    >>> cgmt.adversarial_pca([[3, 0], [-3, 0]], 1).variance.tolist()
    [4.0]
    """

    components: Array = field(metadata=DETAIL)
    variance: Array


class _Component(NamedTuple):
    variance: float
    direction: Array


def adversarial_pca(X: ArrayLike, eps: float, *, count: int = 1, attack: str = "l2") -> Components:
    """Unit directions v that maximise the mean of (|xᵢᵀv| − ε‖v‖*)₊², one at a time on deflated data.

    The problem is not concave, so each direction is the best local maximum from several starts.

    Parameters
    ----------
    X : array_like of shape (n, p)
        The rows. They are not centred.
    eps : float
        The radius of the attack, in the units of X.
    count : int, default 1
        The number of directions.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker. Under ℓ∞ the directions are sparse.

    Returns
    -------
    Components
        With the `components` and the `variance` of each.

    Examples
    --------
    >>> X = [[3, 0.2], [-3, -0.1], [0, 1]]
    >>> cgmt.adversarial_pca(X, 0.5, attack="linf").components.tolist()
    [[1.0, 0.0]]
    """
    named = attack_named(attack)
    rows = finite_array("X", X, 2)
    radius = scalar("eps", eps)
    variances: list[float] = []
    directions = []
    for number in range(whole_number("count", count, 1, min(rows.shape))):
        summits = (_ascend(rows, start, radius, named) for start in _starts(rows))
        variance, direction = max(summits, key=lambda summit: summit.variance)
        if not variance > _NO_VARIANCE * (variances[0] if variances else 0):
            raise ArgumentError("eps", f"leaves only {number} components with any variance, got {radius:g}")
        variances.append(variance)
        directions.append(direction * np.sign(direction[np.argmax(np.abs(direction))]) + 0.0)  # no −0.0
        rows = rows - np.outer(rows @ direction, direction)
    return Components(np.array(directions), np.array(variances))


def _starts(rows: Array) -> list[Array]:
    """If any direction keeps something, the longest row does under ℓ2, and the largest entry's axis under ℓ∞."""
    principal = np.linalg.svd(rows, full_matrices=False).Vh[:_PRINCIPAL_STARTS]
    longest_row = rows[np.argmax(length(rows))]
    axis = np.zeros(rows.shape[1])
    axis[np.argmax(np.abs(rows).max(axis=0))] = 1
    return [*principal, longest_row, axis]


def _ascend(rows: Array, direction: Array, eps: float, attack: Attack) -> _Component:
    """Alternate the best scores for a direction with the best direction for the scores; neither step loses."""
    direction = direction / (length(direction) or 1)
    for _ in range(_MAX_STEPS):
        scores = soft_threshold(rows @ direction, attack.shift(eps, direction))
        pulled = attack.prox(scores @ rows, eps * np.abs(scores).sum())
        if not pulled.any():
            return _Component(0.0, direction)
        previous = direction
        direction = pulled / length(pulled)
        if length(direction - previous) < _SETTLED:
            return _Component(float(np.mean(scores**2)), direction)
    raise ConvergenceError("a component did not settle: two directions keep almost the same variance")
