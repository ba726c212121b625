"""Gauss-Legendre rules for many integrals at once."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array

# So many integrate a polynomial times nine standard deviations of a normal density to rounding.
_NODES = 40


class Rule(NamedTuple):
    """The nodes run along the first axis."""

    nodes: Array
    weights: Array


def piecewise_rule(ends: Sequence[Array]) -> Rule:
    """From the first end to the last, for an integrand that is smooth between neighbouring ends."""
    standard = _on_unit_interval()
    starts = np.array(ends[:-1])
    widths = np.diff(ends, axis=0)
    nodes = starts + np.multiply.outer(standard.nodes, widths)
    weights = np.multiply.outer(standard.weights, widths)
    return Rule(np.concatenate(nodes), np.concatenate(weights))


@cache
def _on_unit_interval() -> Rule:
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    return Rule((nodes + 1) / 2, weights / 2)
