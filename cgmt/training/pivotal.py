"""A radius that needs no noise level (Ribeiro et al. 2023)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import checked_matrix, whole_number
from cgmt.model.attacks import Attack, any_attack_named
from cgmt.training.design import StoredDesign
from cgmt.training.features import Layout, arrange

_NOISE_DRAWS = 101
# The draws are made in batches of about so many entries, and of no fewer than make a matrix product pay.
_BATCH_ENTRIES = 1 << 20
_LEAST_BATCH = 8


def pivotal_radius(X: ArrayLike, *, attack: str = "l2", intercept: bool = False, seed: int = 0) -> float:
    """A quick choice of radius that does not look at y: half the median zero threshold of pure Gaussian noise.

    Parameters
    ----------
    X, attack, intercept
        As in `train`.
    seed : int, default 0
        The seed of the noise.

    Returns
    -------
    float
        The radius, in the units of X.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=60, p=200)
    >>> round(cgmt.pivotal_radius(data.X, attack="linf"), 2)
    0.23
    """
    named = any_attack_named(attack)
    seed = whole_number("seed", seed, 0)
    features = arrange(checked_matrix(X), Layout(intercept), row_weights=None)
    return half_noise_threshold(features.design, named, seed) * features.x_scale


def half_noise_threshold(design: StoredDesign, attack: Attack, seed: int = 0) -> float:
    rng = np.random.default_rng(seed)
    batch = max(_BATCH_ENTRIES // max(design.n, design.p), _LEAST_BATCH)
    zero_thresholds = []
    for start in range(0, _NOISE_DRAWS, batch):
        noise = design.weighted(rng.standard_normal((min(batch, _NOISE_DRAWS - start), design.n)))
        duals = np.array(list(map(design.balanced, noise)))
        zero_thresholds.append(attack.zero_threshold(design.correlate(duals), duals))
    return float(np.median(np.concatenate(zero_thresholds)) / 2)
