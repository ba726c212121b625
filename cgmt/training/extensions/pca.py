"""Principal components that an attacker cannot shrink much (Ribeiro et al. 2023, Section 8)."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, finite_array, one_of, scalar, whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import ATTACKS, dual_norm, length
from cgmt.output.results import DETAIL, Result
from cgmt.training.solvers.proximal import soft_threshold

_STARTS = 4
_MAX_STEPS = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class Components(Result):
    """A unit direction in each row of `components`, and the mean square that it keeps under attack."""

    components: Array = field(metadata=DETAIL)
    variance: Array


def adversarial_pca(X: ArrayLike, eps: float, *, count: int = 1, attack: str = "l2") -> Components:
    """Unit directions v that maximise mean (|xᵢᵀv| − ε‖v‖*)₊², one at a time on deflated data. X is not centred.

    The problem is not concave, so each direction is the best local maximum from several starts.
    """
    one_of("attack", attack, ATTACKS)
    rows, radius = finite_array("X", X, 2), scalar("eps", eps)
    found: list[tuple[float, Array]] = []
    for number in range(whole_number("count", count, 1, min(rows.shape))):
        principal = np.linalg.svd(rows, full_matrices=False)[2][:_STARTS]
        # If any direction keeps something, the largest row does under ℓ2 and the largest entry's axis under ℓ∞.
        axis = np.arange(rows.shape[1]) == np.argmax(np.abs(rows).max(axis=0))
        starts = [*principal, rows[np.argmax(length(rows))], 1.0 * axis]
        variance, direction = max((_ascend(rows, start, radius, attack) for start in starts), key=lambda pair: pair[0])
        if not variance > 1e-24 * (found[0][0] if found else 0):
            raise ArgumentError("eps", f"leaves only {number} components with any variance, got {radius:g}")
        found.append((variance, direction * np.sign(direction[np.argmax(np.abs(direction))])))
        rows = rows - np.outer(rows @ direction, direction)
    return Components(np.array([direction for _, direction in found]), np.array([variance for variance, _ in found]))


def _ascend(rows: Array, direction: Array, eps: float, attack: str) -> tuple[float, Array]:
    """Alternate the best scores for a direction with the best direction for the scores; neither step loses."""
    direction = direction / (length(direction) or 1)
    for _ in range(_MAX_STEPS):
        scores = soft_threshold(rows @ direction, eps * dual_norm(direction, attack))
        pulled = soft_threshold(scores @ rows, eps * np.abs(scores).sum() * (attack == "linf"))
        if not pulled.any():
            return 0.0, direction
        previous, direction = direction, pulled / length(pulled)
        if length(direction - previous) < 1e-10:
            return float(np.mean(scores**2)), direction
    raise ConvergenceError("a component did not settle: two directions keep almost the same variance")
