import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.model_selection import LeaveOneOut

import cgmt
from oracles import gaussian_data


def ratios_to_true_leave_one_out(X, y, eps, **options):
    approximate, exact = (cgmt.held_out_risks(X, y, eps, folds=f, **options) for f in ("loo", LeaveOneOut().split(X)))
    return approximate.sr / exact.sr, approximate.ar / exact.ar


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_one_fit_gives_leave_one_out_on_diabetes(attack, intercept):
    X, y = load_diabetes(return_X_y=True)
    X, y, rng = X / X.std(axis=0), y - y.mean(), np.random.default_rng(0)
    subsets = [rng.choice(442, 80, replace=False) for _ in range(5)]
    ratios = [
        ratios_to_true_leave_one_out(X[i], y[i], [0.02, 0.1], attack=attack, intercept=intercept) for i in subsets
    ]
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(30, 5), (20, 50)])
def test_it_is_exact_for_least_squares_and_for_zero(shape, intercept):
    X, y = gaussian_data(*shape)
    assert ratios_to_true_leave_one_out(100 * X + 3, 7 * y + 2, [0, 1e6], intercept=intercept)[0] == pytest.approx(
        1, abs=1e-5
    )


def test_wide_data():
    assert ratios_to_true_leave_one_out(*gaussian_data(80, 120), [0.5, 0.9], intercept=True)[0] == pytest.approx(
        1, abs=0.06
    )
