"""Risks on held-out rows, and the radius that they choose."""
