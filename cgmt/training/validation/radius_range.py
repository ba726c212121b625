"""The radius from which the features that it moves have no coefficient, when others may have radii of their own."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.classification import classifier_at
from cgmt.training.train import DEFAULT_TOL, fit_at, ignore
from cgmt.training.validation.dataset import Dataset

# Under a smooth norm, a feature in use leaves the others no radius at which they vanish. At this multiple of the one
# that would do under ℓ∞, they have about a hundredth of their size.
_ALL_BUT_ZERO = 10


class RadiusRange(NamedTuple):
    zero: float  # it may be infinite
    largest: float  # where a search starts


def radius_range(data: Dataset) -> RadiusRange:
    """With own radii, it follows from the fit without the other features. Under ℓ∞ it is their ‖Xᵀu‖/Σw."""
    if data.reach.own_radii is None:
        return RadiusRange(data.prepared.zero_threshold, data.prepared.zero_threshold)
    p = data.X.shape[1]
    own_radii = data.reach.radii(0.0, p)
    scales = np.where(np.isnan(data.reach.own_radii), data.reach.radii(1.0, p), 0)
    pulls, is_any_in_use = _pulls_without_the_others(data.distinct, np.flatnonzero(scales == 0), own_radii)
    zero = float(data.attack.norm(pulls[scales > 0] / scales[scales > 0]))
    if data.attack.is_sparse or not zero:
        return RadiusRange(zero, zero)

    # The two sets of features share the attacker's budget, in its norm ℓr.
    exponent = data.attack.dual_exponent / (data.attack.dual_exponent - 1)
    spare = 1 - float(data.attack.norm(pulls[own_radii > 0] / own_radii[own_radii > 0])) ** exponent
    if is_any_in_use or not spare > 0:
        return RadiusRange(math.inf, _ALL_BUT_ZERO * zero)
    zero /= spare ** (1 / exponent)
    return RadiusRange(zero, zero)


def _pulls_without_the_others(data: Dataset, kept: Indices, own_radii: Array) -> tuple[Array, bool]:
    """Xᵀu/Σw of the fit on the `kept` features, and whether it uses any that can be moved."""
    X = data.scaling.apply(data.X)
    without = replace(
        data,
        X=X[:, kept],
        standardize=False,
        filled=None,
        attack_scales=own_radii[kept],
        own_radii=None,
        merges_copies=False,
        shared=None,
    )
    problem, units = without.prepared
    fit = (classifier_at if problem.has_labels else fit_at)(without.prepared, 1.0, DEFAULT_TOL, ignore)
    shift = without.reach.shift(1.0, fit.coef)
    total_weight = units.y_scale * problem.total_weight(fit.dual / units.y_scale, shift / units.y_scale)
    return fit.dual @ X / (total_weight or math.inf), shift > 0
