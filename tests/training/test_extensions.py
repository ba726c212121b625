"""Theorem 4, Proposition 5, linear maps and PCA, against CVXPY or brute force."""

import itertools

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import orth

import cgmt
from oracles import DUAL_ORDER, gaussian_data, objective, solved

CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 20_001)) for f in (np.cos, np.sin)])
CORNERS = np.array(list(itertools.product([-1.0, 1.0], repeat=2)))


@pytest.mark.parametrize(("attack", "boundary"), [("l2", CIRCLE), ("linf", CORNERS)])
def test_theorem_4(attack, boundary):
    (X, y), coef = gaussian_data(10, 2), np.array([1.5, -0.5])

    def loss(scores):
        return np.exp(scores) + 3 * np.maximum(y - scores, 0)

    worst = cgmt.worst_case(loss, X, coef, 0.4, attack=attack)
    assert worst.loss == pytest.approx(loss((X + 0.4 * boundary[:, None]) @ coef).max(axis=0))
    assert worst.loss == pytest.approx(loss((X + worst.perturbation) @ coef))


def test_proposition_5():
    (X, y), coef = gaussian_data(4, 2), cp.Variable(2)
    worst = [cp.norm(y - (X + 0.1 * np.array(rows)) @ coef) for rows in itertools.product(CORNERS, repeat=4)]
    value = solved(cp.Problem(cp.Minimize(cp.max(cp.hstack(worst)))))
    assert value == pytest.approx(np.sqrt(2 * 4 * cgmt.train(X, y, 0.1, attack="linf").objective))


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("features", [5, 25, 60])
def test_training_through_a_map(attack, features):
    (X, y), S = gaussian_data(12, 40), np.random.default_rng(1).choice([-1.0, 1.0], (features, 40))
    threshold, coef = cgmt.mapped_threshold(X, y, S, attack=attack), cp.Variable(min(features, 40))
    assert (threshold > 0) == (features > 12)
    on_inputs = orth(S.T) @ coef  # the same set as Sᵀθ, and better conditioned for CVXPY
    for eps in (0.98 * threshold or 0.01, 1.02 * threshold or 0.1, 50):
        loss = cp.sum_squares(cp.abs(y - X @ on_inputs) + eps * cp.norm(on_inputs, DUAL_ORDER[attack])) / 24
        solved(cp.Problem(cp.Minimize(loss)))
        assert (np.abs(y - X @ on_inputs.value).max() < 1e-4) == (eps < threshold)
        ours = S.T @ cgmt.train_mapped(X, y, S, eps, attack=attack).coef
        assert objective(X, y, eps, attack, ours) <= loss.value * (1 + 1e-8)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_pca_finds_the_best_direction(attack):
    X = gaussian_data(200, 2)[0] @ [[2, 0.7], [0, 1]]
    kept = np.maximum(np.abs(X @ CIRCLE.T) - 0.8 * np.linalg.norm(CIRCLE, DUAL_ORDER[attack], axis=1), 0)
    assert cgmt.adversarial_pca(X, 0.8, attack=attack).variance[0] == pytest.approx(np.mean(kept**2, axis=0).max())


def test_pca_without_an_attack_is_pca():
    X = gaussian_data(100, 4)[0] * [4, 3, 2, 1]
    found = cgmt.adversarial_pca(X, 0, count=3).components
    assert np.abs(found @ np.linalg.svd(X)[2][:3].T) == pytest.approx(np.eye(3), abs=1e-8)
    with pytest.raises(ValueError, match="eps leaves only 0"):
        cgmt.adversarial_pca(X, 100)
