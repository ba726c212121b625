"""What the user's options say of each column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cgmt.checks.errors import ArgumentError, TableError
from cgmt.tables.findings import Findings, quoted, shortened
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names, no_such_column


@dataclass(frozen=True)
class Choices:
    """The options of `read_table` that say what to make of the columns."""

    target: str
    drop: Sequence[str]
    keep: Sequence[str]
    categorical: Sequence[str]
    na: Sequence[str]
    missing: str
    classes: bool
    groups: str | None
    time: str | None
    weights: str | None


class Roles(NamedTuple):
    """Positions in the grid. The `candidates` may become features."""

    target: int
    groups: int | None
    time: int | None
    weights: int | None
    candidates: list[int]
    kept: set[int]
    categorical: set[int]
    dropped_by_name: list[int]

    @property
    def required(self) -> list[int]:
        """The columns in which no row may lack a value."""
        return [position for position in (self.target, self.groups, self.time, self.weights) if position is not None]

    @property
    def undecided(self) -> list[int]:
        """The candidates of which no option speaks."""
        return sorted(set(self.candidates) - self.kept - self.categorical)

    def used_besides(self, excluded: set[int]) -> list[int]:
        """With the target first."""
        return [position for position in dict.fromkeys([*self.required, *self.candidates]) if position not in excluded]


def assign_roles(grid: Grid, names: Names, choices: Choices, findings: Findings) -> Roles:
    target = _the_column("target", choices.target, names)
    groups = None if choices.groups is None else _the_column("groups", choices.groups, names)
    time = None if choices.time is None else _the_column("time", choices.time, names)
    weights = None if choices.weights is None else _the_column("weights", choices.weights, names)
    for option, position in (("groups", groups), ("time", time), ("weights", weights)):
        if position == target:
            raise ArgumentError(option, f"must not be the target, got {names[target]!r}")

    kept = names.matching("keep", choices.keep)
    categorical = names.matching("categorical", choices.categorical)
    wanted = kept | categorical
    by_name = {position for name in choices.drop for position in names.find(name)}
    # What is named outright wins over a pattern, so that --drop 'x*' --keep x1 works.
    dropped = (by_name | (names.matching("drop", choices.drop) | set(grid.companions)) - wanted) - {target}
    if dropped:
        noun = "column" if len(dropped) == 1 else f"{len(dropped):,} columns:"
        findings.note(f"Left out {noun} {shortened([quoted(names[position]) for position in sorted(dropped)])}.")

    left_out = dropped | {target} | ({groups, time, weights} - wanted)
    candidates = [position for position in range(len(names)) if position not in left_out]
    repeated = [name for name, count in Counter(names[position] for position in candidates).items() if count > 1]
    for name in repeated:
        findings.refuse(f"several columns are named {quoted(name)}: rename them", {"drop": name})
    candidates = [position for position in candidates if names[position] not in repeated]
    return Roles(target, groups, time, weights, candidates, kept, categorical, sorted(by_name - {target}))


def _the_column(option: str, name: str, names: Names) -> int:
    found = names.find(name)
    if not found:
        raise no_such_column(option, name, names)
    if len(found) > 1:
        raise TableError(f"columns {found[0] + 1} and {found[1] + 1} are both named {name!r}: rename one")
    return found[0]
