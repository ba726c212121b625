"""Anderson's acceleration of a fixed-point iteration, for a batch of them at once (Anderson 1965)."""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array

# This share of the diagonal is added to the changes' Gram matrix, since they become dependent near the end.
_REGULARISATION = 1e-10


class History(NamedTuple):
    """A row for each iteration, with a ring of its last few steps."""

    changes: Array  # in the metric in which they are compared
    results: Array
    products: Array  # of the changes with each other


def blank_history(count: int, depth: int, size: int) -> History:
    return History(np.empty((count, depth, size)), np.empty((count, depth, size)), np.empty((count, depth, depth)))


def accelerated(history: History, number: int) -> Array:
    """The affine combination of the results whose changes come closest to cancelling.

    `number` counts the steps from 0. The caller has put the latest into the slot `number` modulo the depth.
    """
    depth = history.products.shape[1]
    slot = number % depth
    known = min(number + 1, depth)
    latest = np.vecdot(history.changes[:, :known], history.changes[:, slot, None])
    history.products[:, slot, :known] = latest
    history.products[:, :known, slot] = latest

    identity: Array = np.eye(known)
    products: Array = history.products[:, :known, :known] * (1 + _REGULARISATION * identity)
    # An iteration that has ended, or broken down, must not make the whole batch singular.
    squares = np.diagonal(products, axis1=1, axis2=2)
    products[~((squares.min(axis=1) > 0) & (squares.max(axis=1) < np.inf))] = identity
    shares = np.linalg.solve(products, np.ones(known))
    shares /= shares.sum(axis=1, keepdims=True)
    combination: Array = (shares[:, None] @ history.results[:, :known])[:, 0]
    return combination
