import cvxpy as cp
import numpy as np
import pytest

import cgmt
from oracles import gaussian_data, solved


@pytest.mark.parametrize("shape", [(40, 10), (15, 40)])
@pytest.mark.parametrize("estimator", ["ridge", "lasso", "sqrt-lasso"])
def test_matches_cvxpy(estimator, shape):
    (X, y), coef, penalties = gaussian_data(*shape), cp.Variable(shape[1]), [0.003, 0.1, 0.3, 5]
    loss = (
        cp.norm(y - X @ coef) / np.sqrt(len(y))
        if estimator == "sqrt-lasso"
        else cp.sum_squares(y - X @ coef) / (2 * len(y))
    )
    size = cp.sum_squares(coef) / 2 if estimator == "ridge" else cp.norm1(coef)
    for penalty, found in zip(penalties, cgmt.train_baseline(estimator, X, y, penalties).coef, strict=True):
        solved(cp.Problem(cp.Minimize(loss + penalty * size)))
        assert found == pytest.approx(coef.value, abs=1e-5)
