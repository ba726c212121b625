"""Squared loss, Gaussian noise and ℓ2 attacks on isotropic features, where one root gives everything."""
