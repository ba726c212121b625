import numpy as np
import pytest

import cgmt


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_lemma_matches_attacked_samples(attack):
    rng = np.random.default_rng(0)
    theta, theta0, root = rng.standard_normal(4), rng.standard_normal(4), rng.standard_normal((4, 4))
    X = rng.standard_normal((400_000, 4)) @ root
    y = X @ theta0 + 0.7 * rng.standard_normal(len(X))
    direction = theta / np.linalg.norm(theta) if attack == "l2" else np.sign(theta)
    attacked = X - 0.3 * np.sign(y - X @ theta)[:, None] * direction
    result = cgmt.risks(theta, theta0, sigma=0.7, eps_test=0.3, attack=attack, covariance=root.T @ root)
    assert result.sr == pytest.approx(np.mean((y - X @ theta) ** 2), rel=0.01)
    assert result.ar == pytest.approx(np.mean((y - attacked @ theta) ** 2), rel=0.01)


def test_rows_of_coefficients_and_a_diagonal_covariance():
    assert cgmt.risks([[1, 0], [0, 0]], [0, 1], sigma=0, covariance=[4, 1]).sr.tolist() == [5, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theta0": [1]}, "length of theta0"),
        ({"theta": [1, np.nan]}, "theta must be finite, got NaN"),
        ({"attack": "l1"}, "attack must be one of"),
        ({"covariance": [[1, 2], [2, 1]]}, "semidefinite"),
        ({"covariance": [[1, 1], [0, 1]]}, "symmetric"),
        ({"covariance": [1, 1, 1]}, "shape"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        cgmt.risks(**{"theta": [1, 0], "theta0": [0, 1], **options})
