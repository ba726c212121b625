"""The data models of Ribeiro et al. (2023), seeded."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.arguments import check_size, looked_up, scalar, whole_number
from cgmt.checks.errors import from_extra

PROJECTION_INPUTS = 1000
_MAX_ENTRIES = 10**9
_DIABETES_ROWS = 442
_FREQUENCY_VARIANCE = 0.2
_FOUNDERS = 16
_CAUSAL_MARKERS = 30
# Each line switches founder about so many times along the genome, and with at most this chance at one marker.
_SWITCHES = 100
_LARGEST_SWITCH_CHANCE = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The result of `generate`: training and test rows from one draw of a model.

    Attributes
    ----------
    X, y : ndarray
        The training rows.
    X_test, y_test : ndarray
        The test rows.
    S : ndarray or None
        The projection model's map, for `train_mapped`.

    Examples
    --------
    >>> cgmt.generate("projection", n=5, p=3).S.shape
    (3, 1000)
    """

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    S: Array | None = None


class _Rows(NamedTuple):
    X: Array
    y: Array
    S: Array | None = None


def generate(model: str, *, n: int = 60, p: int = 200, n_test: int = 300, sigma: float = 1.0, seed: int = 0) -> Sample:
    """Draw a data set from a model of Ribeiro et al. (2023).

    Parameters
    ----------
    model : {"isotropic", "latent", "fourier", "projection", "genotypes"}
        - "isotropic": x ~ N(0, I) and θ₀ ~ N(0, I/p).
        - "latent": x = wz + N(0, I) with ‖w‖² = p, and y = z + noise.
        - "fourier": √(2/p)·cos(Wz + b) of the standardised diabetes data, whose 442 rows bring their own noise. It
          needs the extra "data".
        - "projection": 1000 isotropic inputs, to be seen through a p × 1000 matrix of signs.
        - "genotypes": inbred mosaics of 16 founders along one genome, with 30 causal markers.
    n : int, default 60
        The number of training rows.
    p : int, default 200
        The number of features.
    n_test : int, default 300
        The number of test rows.
    sigma : float, default 1
        The standard deviation of the noise.
    seed : int, default 0
        The seed of the draw.

    Returns
    -------
    Sample
        With `X`, `y`, `X_test` and `y_test`.

    Examples
    --------
    >>> data = cgmt.generate("latent", n=30, p=10, n_test=5)
    >>> data.X.shape, data.y_test.shape
    ((30, 10), (5,))
    """
    draw = looked_up("model", model, DATA_MODELS)
    n = whole_number("n", n, 1, _DIABETES_ROWS - 1 if draw is _fourier else math.inf)
    p = whole_number("p", p, 1)
    rows = n + whole_number("n_test", n_test, 0)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    check_size("n and p", max(rows, PROJECTION_INPUTS) * p, _MAX_ENTRIES)
    X, y, S = draw(p, scalar("sigma", sigma) * rng.standard_normal(rows), rng)
    return Sample(X[:n], y[:n], X[n:], y[n:], S)


def diabetes() -> tuple[Array, Array]:
    """The data of Efron et al. (2004) from scikit-learn, standardised."""
    with from_extra("data"):
        from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True)
    return X / X.std(axis=0), (y - y.mean()) / y.std()


def _isotropic(p: int, noise: Array, rng: np.random.Generator) -> _Rows:
    X = rng.standard_normal((len(noise), p))
    return _Rows(X, X @ rng.standard_normal(p) / math.sqrt(p) + noise)


def _latent(p: int, noise: Array, rng: np.random.Generator) -> _Rows:
    hidden = rng.standard_normal(len(noise))
    loading = rng.standard_normal(p)
    X = np.outer(hidden, loading * math.sqrt(p) / np.linalg.norm(loading)) + rng.standard_normal((len(noise), p))
    return _Rows(X, hidden + noise)


def _fourier(p: int, noise: Array, rng: np.random.Generator) -> _Rows:
    inputs, target = diabetes()
    order = rng.permutation(_DIABETES_ROWS)[: len(noise)]
    frequencies = rng.normal(0, math.sqrt(_FREQUENCY_VARIANCE), (inputs.shape[1], p))
    phases = inputs[order] @ frequencies + rng.uniform(0, 2 * np.pi, p)
    return _Rows(math.sqrt(2 / p) * np.cos(phases), target[order])


def _projection(p: int, noise: Array, rng: np.random.Generator) -> _Rows:
    return _isotropic(PROJECTION_INPUTS, noise, rng)._replace(S=rng.choice([-1.0, 1.0], (p, PROJECTION_INPUTS)))


def _genotypes(p: int, noise: Array, rng: np.random.Generator) -> _Rows:
    """A line follows one founder for a stretch, so nearby markers are correlated."""
    rows = len(noise)
    alleles = rng.random((_FOUNDERS, p)) < rng.uniform(0.1, 0.5, p)
    is_switch = rng.random((rows, p)) < min(_SWITCHES / p, _LARGEST_SWITCH_CHANCE)
    stretch = np.cumsum(is_switch, axis=1, dtype=np.int32)
    founder = np.take_along_axis(rng.integers(_FOUNDERS, size=(rows, stretch.max() + 1)), stretch, axis=1)
    X = alleles[founder, np.arange(p)].astype(np.float64)
    genetic = X[:, rng.integers(p, size=_CAUSAL_MARKERS)] @ rng.standard_normal(_CAUSAL_MARKERS)
    return _Rows(X, (genetic - genetic.mean()) / (genetic.std() or 1) + noise)


DATA_MODELS: dict[str, Callable[[int, Array, np.random.Generator], _Rows]] = {
    "isotropic": _isotropic,
    "latent": _latent,
    "fourier": _fourier,
    "projection": _projection,
    "genotypes": _genotypes,
}
