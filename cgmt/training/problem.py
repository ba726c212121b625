"""What the solvers minimise. `preparation.py` makes it of a user's data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices, Numbers
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss, MarginLoss
from cgmt.training.design import DenseDesign, StoredDesign

# A shortfall below this share of the mean is that of a row which is fitted exactly.
_TIE = 1e-6


class Baseline(NamedTuple):
    """The best fit on the columns that are not attacked, such as an intercept alone."""

    coef: Array  # of those columns
    dual: Array
    gap: float = 0.0


class ConstantFit(NamedTuple):
    """The same fit, with its zeros for the other columns. No attack moves its scores."""

    coef: Array
    dual: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise Σωᵢ·L(sᵢ) + ΣΓⱼθⱼ²/2 under the worst `attack`, at any radius. The objective is that over n.

    The ω are the design's `row_weights`. Γ is `decay` for the columns of X, and `damping` for the damped ones.
    """

    design: StoredDesign
    y: Array
    attack: Attack
    loss: Loss = SQUARED
    decay: Numbers = 0.0
    damping: Numbers = 0.0
    # None if that fit is zero, as it is for the squared loss once y is orthogonal to the free columns.
    baseline: Baseline | None = None

    @cached_property
    def n(self) -> int:
        return self.design.n

    @cached_property
    def p(self) -> int:
        return self.design.p

    @property
    def dense(self) -> DenseDesign:
        """The design, for a method that has asked whether it `is_dense`."""
        assert isinstance(self.design, DenseDesign)
        return self.design

    @property
    def is_dense(self) -> bool:
        return isinstance(self.design, DenseDesign)

    @cached_property
    def has_labels(self) -> bool:
        return isinstance(self.loss, MarginLoss)

    @cached_property
    def has_decay(self) -> bool:
        return bool(np.any(self.decay) or np.any(self.damping))

    @cached_property
    def may_separate(self) -> bool:
        """Whether the loss may have no minimizer: a classifier with no decay to hold its size."""
        return self.has_labels and not self.has_decay

    @cached_property
    def has_exact_finish(self) -> bool:
        """The active set is written for the squared loss of a dense design under ℓ2 or ℓ∞, with no decay."""
        has_plain_norm = self.attack.is_euclidean or self.attack.is_sparse
        return self.is_dense and has_plain_norm and self.loss.is_quadratic and not self.has_decay

    @cached_property
    def is_plain(self) -> bool:
        """Such a problem with rows of equal weight also has closed forms."""
        return self.has_exact_finish and self.design.row_weights is None

    @cached_property
    def decays(self) -> Array:
        """Γ for every column."""
        decays = np.zeros(self.design.width)
        decays[: self.p] = self.decay
        decays[self.p : self.p + self.design.damped] = self.damping
        return decays

    @cached_property
    def origin(self) -> Array:
        """The residuals are this less the scores: y, or zero if that holds labels."""
        return np.zeros(self.n) if self.has_labels else self.y

    @cached_property
    def _baseline(self) -> Baseline:
        return self.baseline or Baseline(np.zeros(self.design.width - self.p), self.design.weighted(self.y))

    @cached_property
    def constant_fit(self) -> ConstantFit:
        return ConstantFit(self.design.padded(np.zeros(self.p), self._baseline.coef), self._baseline.dual)

    @cached_property
    def zero_threshold(self) -> float:
        """The radius from which the constant fit's dual proves it optimal."""
        dual = self._baseline.dual
        total_weight = self.total_weight(dual, shift=0.0)
        return float(self.attack.zero_threshold(self.design.correlate(dual), np.array([total_weight])))

    def shift(self, eps: float, coef: Array) -> float:
        """ε‖θ‖*, in which only the columns of X have a part."""
        return self.attack.shift(eps, coef[: self.p])

    def residual(self, coef: Array) -> Array:
        return self.origin - self.design.times(coef)

    def shortfall(self, eps: float, coef: Array) -> Array:
        """What the loss takes of each row, under the worst attack."""
        return self.loss.shortfall(self.y, self.design.times(coef), self.shift(eps, coef))

    def total_weight(self, dual: Array, shift: float) -> float:
        """Σw at an optimum. A row that is fitted exactly has more weight than its dual."""
        least_force = 0.0 if self.has_labels else self.loss.slope(np.array([shift]))
        return float(self.design.weighted(np.maximum(np.abs(self.design.per_weight(dual)), least_force)).sum())

    def natural_stiffness(self, residual: Array, dual: Array, shift: float) -> float:
        """The loss's typical force over its typical shortfall. An outlier has no say in it."""
        if self.loss.is_quadratic:
            return 1.0
        force = float(np.abs(dual).mean()) or 1.0
        if self.has_labels:
            return force
        sizes = np.abs(residual) + shift
        untied = sizes[sizes > _TIE * sizes.mean()]
        return force / float(np.median(untied)) if len(untied) else 1.0

    def mean_loss(self, shortfall: Array) -> float:
        return self.loss.mean(shortfall, self.design.row_weights)

    def decay_term(self, coef: Array) -> float:
        """The decay's part of the objective."""
        return float(self.decays * coef @ coef) / (2 * self.n) if self.has_decay else 0.0

    def objective(self, eps: float, coef: Array) -> float:
        return self.mean_loss(self.shortfall(eps, coef)) + self.decay_term(coef)

    def on(self, design: StoredDesign) -> "Problem":
        """The same problem with another X, for a decay that is the same in every column."""
        return replace(self, design=design)

    def restricted(self, columns: Indices) -> "Problem":
        """The same problem with only these columns of X, in ascending order."""
        decay = self.decay[columns] if isinstance(self.decay, np.ndarray) else self.decay
        return replace(self, design=self.design.restricted(columns), decay=decay)
