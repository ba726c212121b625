"""Ways to divide the rows into folds."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Indices
from cgmt.checks.arguments import whole_number
from cgmt.checks.errors import ArgumentError

# Pairs of rows to train on and rows to score, as users give them.
ListedSplits: TypeAlias = Iterable[tuple[ArrayLike, ArrayLike]]
FoldsOption: TypeAlias = int | str | ListedSplits | None

DEFAULT_FOLDS = 5


class Split(NamedTuple):
    train: Indices
    test: Indices


class Folds(Sequence[Split]):
    """Splits by a fold number for each row, or −1 if it is never held out.

    They are made when asked for, since there may be as many as rows.
    """

    def __init__(self, fold_of_row: Indices) -> None:
        self._fold_of_row = fold_of_row
        self._count = int(fold_of_row.max()) + 1

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Split:  # type: ignore[override]  # no slices
        is_held_out = self._fold_of_row == range(self._count)[index]
        return Split(train=np.flatnonzero(~is_held_out), test=np.flatnonzero(is_held_out))

    def spread(self, source_of_row: Indices | None) -> "Folds":
        """For rows that are copies of these. A source of −1 is never held out, and None stands for the same rows."""
        return self if source_of_row is None else Folds(np.append(self._fold_of_row, -1)[source_of_row])


class Forward(Sequence[Split]):
    """The later half of the rows in blocks, each predicted from all that came before it. Equal times stay together."""

    def __init__(self, times: Array, count: int | str | None) -> None:
        if isinstance(count, str):
            raise ArgumentError("folds", f"must be a number for rows in time order, got {count!r}")
        count = whole_number("folds", DEFAULT_FOLDS if count is None else count, 2)
        self._times = times
        ordered = np.sort(times)
        positions = np.linspace(len(times) / 2, len(times), min(count, len(times)), endpoint=False)
        starts = np.unique(ordered[positions.astype(np.intp)])
        starts = starts[starts > ordered[0]] if starts[-1] > ordered[0] else ordered[ordered > ordered[0]][:1]
        if not len(starts):
            raise ArgumentError("time", "must have 2 or more values to hold the later out, got 1")
        self._edges = np.append(starts, np.inf)

    @property
    def block_of_row(self) -> Indices:
        """0 for the rows that are never held out."""
        return np.searchsorted(self._edges, self._times, side="right")

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, index: int) -> Split:  # type: ignore[override]  # no slices
        block = range(len(self))[index]
        is_earlier = self._times < self._edges[block]
        is_held_out = ~is_earlier & (self._times < self._edges[block + 1])
        return Split(train=np.flatnonzero(is_earlier), test=np.flatnonzero(is_held_out))


def splits(
    folds: FoldsOption,
    groups: ArrayLike | None,
    n: int,
    seed: int,
    source_of_row: Indices | None = None,
    weights: Array | None = None,
) -> Sequence[Split]:
    """Shuffled folds that keep each group whole, or else the rows with one source. "loo" holds out each group."""
    if isinstance(folds, Forward):
        return folds
    group_of_row = None if groups is None else _group_numbers(groups, n)
    if isinstance(folds, Iterable) and not isinstance(folds, str):
        return _listed(folds, n, group_of_row)
    if group_of_row is not None and folds == "loo":
        return Folds(group_of_row)
    assert not isinstance(folds, str)
    count = whole_number("folds", DEFAULT_FOLDS if folds is None else folds, 2)
    if group_of_row is not None:
        return _grouped(group_of_row, weights, count, seed)
    sources = n if source_of_row is None else int(source_of_row.max()) + 1
    return Folds(_generator(seed).permutation(sources) % min(count, sources)).spread(source_of_row)


def describe(folds: Sequence[Split], groups: ArrayLike | None, is_forward: bool) -> str:
    if is_forward:
        return f"predicting {len(folds)} later block{'s' * (len(folds) > 1)} from the rows before"
    return f"{len(folds)}-fold cross-validation" + ("" if groups is None else " by group")


def each_alone(rows: Indices, n: int) -> Folds:
    fold_of_row = np.full(n, -1)
    fold_of_row[rows] = np.arange(len(rows))
    return Folds(fold_of_row)


def stratified(labels: Array, count: int, seed: int) -> Folds:
    """Dealing the rows out class by class puts every class in as many folds as it can fill."""
    order = np.lexsort([_generator(seed).random(len(labels)), labels])
    return Folds(np.argsort(order) % count)


def _grouped(group_of_row: Indices, weights: Array | None, count: int, seed: int) -> Folds:
    """Each group goes whole, largest first, to the fold with the least weight."""
    sizes = np.bincount(group_of_row, weights)
    order = np.lexsort([_generator(seed).random(len(sizes)), -sizes])
    filled = np.zeros(min(count, len(sizes)))
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    for group in order:
        fold_of_group[group] = fold = np.argmin(filled)
        filled[fold] += sizes[group]
    return Folds(fold_of_group[group_of_row])


def _group_numbers(groups: ArrayLike, n: int) -> Indices:
    """Labels of any one kind as numbers from 0."""
    labels = np.asarray(groups)
    if labels.shape != (n,):
        raise ArgumentError("groups", f"must have one label per row of X, {n}, got shape {labels.shape}")
    try:
        if np.any(labels != labels):
            raise TypeError
        names, numbers = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ArgumentError("groups", "must hold labels of one kind, with none missing") from None
    if len(names) < 2:
        raise ArgumentError("groups", "must have 2 or more labels to hold one out, got 1")
    return numbers


def _listed(splits: ListedSplits, n: int, group_of_row: Indices | None) -> list[Split]:
    """The user's own splits, which must keep the groups whole too."""
    try:
        checked = [Split(_row_numbers(train, n), _row_numbers(test, n)) for train, test in splits]
    except (IndexError, TypeError, ValueError) as error:
        raise ArgumentError("folds", f"must be a count, loo, or (train, test) pairs of row indices: {error}") from None
    if not any(len(test) for _, test in checked):
        raise ArgumentError("folds", "must hold out at least one row, got none")
    for train, test in checked:
        if group_of_row is not None and np.isin(group_of_row[test], group_of_row[train]).any():
            raise ArgumentError("groups", "are split by these folds: give a number of folds, or a splitter for groups")
    return checked


def _row_numbers(selection: ArrayLike, n: int) -> Indices:
    """From indices or a mask."""
    return np.arange(n)[selection]  # type: ignore[index]  # NumPy refuses what is neither


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("seed", seed, 0))
