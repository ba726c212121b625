import numpy as np
import pytest

import cgmt
from cgmt.simulation.generators import DATA_MODELS


@pytest.mark.parametrize("model", DATA_MODELS)
def test_draws_are_seeded(model):
    first, again, other = (cgmt.generate(model, n=20, p=30, n_test=7, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.y, again.y)
    assert not np.array_equal(first.y, other.y)
    assert (first.X_test if first.S is None else first.X_test @ first.S.T).shape == (7, 30)


def test_test_rows_share_the_training_rows_coefficients():
    sample = cgmt.generate("isotropic", n=20, p=5, sigma=0)
    assert sample.X_test @ np.linalg.lstsq(sample.X, sample.y)[0] == pytest.approx(sample.y_test)


def test_latent_and_fourier_moments():
    latent = cgmt.generate("latent", n=20_000, p=10).X
    assert np.linalg.eigvalsh(latent.T @ latent / 20_000) == pytest.approx([1] * 9 + [11], rel=0.06)
    assert np.linalg.norm(cgmt.generate("fourier", p=5000).X, axis=1) == pytest.approx(1, rel=0.03)
