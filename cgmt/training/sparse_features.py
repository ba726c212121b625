"""What `features.py` does to a dense matrix, for a sparse one."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, hstack

from cgmt.arrays import Array, Indices, Numbers
from cgmt.training.features import centre, safe_unit


class Arranged(NamedTuple):
    matrix: csc_array
    means: Array
    x_scale: float


def arranged(
    X: csc_array, order: Indices | None, divisors: Numbers, intercept: bool, row_weights: Array | None
) -> Arranged:
    """Only a column that is more than half full is centred. Any other has a mean below its standard deviation."""
    n, p = X.shape
    matrix = X.copy() if order is None else X[:, order]
    counts = np.diff(matrix.indptr)
    matrix.data /= np.repeat(np.broadcast_to(divisors, p), counts)

    means = np.zeros(p)
    is_full = intercept & (2 * counts > n)
    if is_full.any():
        full = matrix[:, is_full].toarray()
        means[is_full] = centre(full, row_weights, out=full)
        regrouped = hstack([matrix[:, ~is_full], csc_array(full)], format="csc")
        matrix = regrouped[:, np.argsort(np.argsort(is_full, kind="stable"))]
    x_scale = safe_unit(matrix.data)
    matrix.data /= x_scale
    if intercept:
        matrix = hstack([matrix, csc_array(np.ones((n, 1)))], format="csc")
    return Arranged(matrix, means, x_scale)
