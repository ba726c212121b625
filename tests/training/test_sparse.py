"""A sparse X gives the fit of the dense one, in the memory of its nonzeros."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse

import cgmt
from oracles import gaussian_data


def sparse_data(n, p, density, seed=0):
    rng = np.random.default_rng(seed)
    X = scipy.sparse.random_array((n, p), density=density, format="csr", random_state=rng)
    return X, X[:, :40] @ rng.standard_normal(min(p, 40)) + 0.1 * rng.standard_normal(n) + 3


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("shape", [(500, 200), (200, 600)])
def test_a_path_matches_the_dense_one(shape, attack):
    X, y = sparse_data(*shape, density=0.03)
    X = scipy.sparse.hstack([X, 2000 + np.arange(shape[0])[:, None] / 1000], format="coo")
    options = {"attack": attack, "intercept": True}
    zero = cgmt.thresholds(X, y, **options).zero
    radii = np.append(zero * np.geomspace(1, 0.02, 6), 0)
    sparse, dense = (cgmt.train_path(A, y, radii, **options) for A in (X, X.toarray()))
    assert sparse.objective == pytest.approx(dense.objective, rel=2e-8, abs=1e-15)
    assert sparse.coef[-1] == pytest.approx(dense.coef[-1], abs=1e-5)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_memory_follows_the_nonzeros(attack):
    X, y = sparse_data(6000, 30_000, density=5e-4)
    eps = 0.3 * cgmt.thresholds(X, y, attack=attack, intercept=True).zero
    tracemalloc.start()
    fit = cgmt.train(X, y, eps, attack=attack, intercept=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (fit.gap <= 1e-8, fit.coef.any()) == (True, True)
    assert peak < 25e6  # dense, it is 1,440 MB


def test_held_out_risks_standardise_as_the_dense_ones_do():
    X, y = sparse_data(90, 12, density=0.3)
    options = {"standardize": True, "intercept": True, "folds": 3, "sample_weight": 1 + np.arange(90) % 3}
    sparse, dense = (cgmt.held_out_risks(A, y, [0.01, 0.2], **options) for A in (X, X.toarray()))
    assert sparse.ar == pytest.approx(dense.ar, rel=1e-4)


def test_repeated_entries_add_up_and_the_matrix_is_left_alone():
    X = scipy.sparse.csc_array(([1, 1, 0, 4], [0, 0, 1, 2], [0, 4]), shape=(3, 1))
    assert cgmt.train(X, [1, 0, 2], 0).coef == pytest.approx([0.5])
    assert X.data.tolist() == [1, 1, 0, 4]


def test_what_cannot_be_done_is_named():
    X, y = sparse_data(8, 5, density=0.5)
    assert cgmt.thresholds(X, y).interpolation is None
    with pytest.raises(cgmt.ArgumentError, match="X must be a dense array here"):
        cgmt.forecast(X, y)
    with pytest.raises(cgmt.ArgumentError, match=r"X must be finite, got nan at index \[1, 0\]"):
        cgmt.train(scipy.sparse.csr_array([[0, 1], [np.nan, 0]]), [1, 2], 0.1)


@pytest.mark.parametrize("difference", [1e-8, 1e-11])
def test_columns_too_alike_for_a_gram_matrix_are_refused_and_not_taken_for_one(difference):
    X, y = gaussian_data(40, 3)
    alike = scipy.sparse.csr_array(np.column_stack([X, X[:, 0] + difference * y]))
    with pytest.raises(cgmt.ArgumentError, match="X has columns that agree to about seven digits"):
        cgmt.train(alike, y, 0)
