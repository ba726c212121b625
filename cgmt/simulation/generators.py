"""The data models of Ribeiro et al. (2023), seeded."""

import math
from dataclasses import dataclass

import numpy as np

from cgmt.checks.arguments import Array, check_size, one_of, scalar, whole_number
from cgmt.checks.errors import from_extra

DATA_MODELS = ("isotropic", "latent", "fourier", "projection", "genotypes")
PROJECTION_INPUTS = 1000
_FOUNDERS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Training and test rows from one draw of a model. `S` is the projection model's map, for `train_mapped`."""

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    S: Array | None = None


def generate(model: str, *, n: int = 60, p: int = 200, n_test: int = 300, sigma: float = 1.0, seed: int = 0) -> Sample:
    """Draw n + n_test rows with p features.

    "isotropic": x ~ N(0, I) and θ₀ ~ N(0, I/p). "latent": x = wz + N(0, I) with ‖w‖² = p, and
    y = z + noise. "fourier": √(2/p)·cos(Wz + b) of the standardised diabetes data, whose 442 rows
    bring their own noise. "projection": 1000 isotropic inputs, seen through a p × 1000 matrix of
    signs. "genotypes": inbred mosaics of 16 founders along one genome, with 30 causal markers.
    """
    one_of("model", model, DATA_MODELS)
    n, p = whole_number("n", n, 1, 441 if model == "fourier" else math.inf), whole_number("p", p, 1)
    rows, rng = n + whole_number("n_test", n_test, 0), np.random.default_rng(whole_number("seed", seed, 0))
    check_size("n and p", max(rows, PROJECTION_INPUTS) * p, 10**9)
    S, noise = None, scalar("sigma", sigma) * rng.standard_normal(rows)
    if model == "fourier":
        order, (inputs, target) = rng.permutation(442)[:rows], diabetes()
        phases = inputs[order] @ rng.normal(0, math.sqrt(0.2), (10, p)) + rng.uniform(0, 2 * np.pi, p)
        X, y = math.sqrt(2 / p) * np.cos(phases), target[order]
    elif model == "latent":
        hidden, loading = rng.standard_normal(rows), rng.standard_normal(p)
        X = np.outer(hidden, loading * math.sqrt(p) / np.linalg.norm(loading)) + rng.standard_normal((rows, p))
        y = hidden + noise
    elif model == "genotypes":
        X = _genotypes(rows, p, rng)
        genetic = X[:, rng.integers(p, size=30)] @ rng.standard_normal(30)
        y = (genetic - genetic.mean()) / (genetic.std() or 1) + noise
    else:
        width = PROJECTION_INPUTS if model == "projection" else p
        X = rng.standard_normal((rows, width))
        y = X @ rng.standard_normal(width) / math.sqrt(width) + noise
        S = rng.choice([-1.0, 1.0], (p, width)) if model == "projection" else None
    return Sample(X[:n], y[:n], X[n:], y[n:], S)


def diabetes() -> tuple[Array, Array]:
    """The data of Efron et al. (2004) from scikit-learn, standardised."""
    with from_extra("data"):
        from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True)
    return X / X.std(axis=0), (y - y.mean()) / y.std()


def _genotypes(rows: int, p: int, rng: np.random.Generator) -> Array:
    """Each line switches founder about 100 times along the genome, so nearby markers are correlated."""
    alleles = rng.random((_FOUNDERS, p)) < rng.uniform(0.1, 0.5, p)
    segment = np.cumsum(rng.random((rows, p)) < min(100 / p, 0.3), axis=1, dtype=np.int32)
    founder = np.take_along_axis(rng.integers(_FOUNDERS, size=(rows, segment.max() + 1)), segment, axis=1)
    return alleles[founder, np.arange(p)].astype(np.float64)
