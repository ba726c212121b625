"""Adversarial training on finite data, certified by a duality gap."""
