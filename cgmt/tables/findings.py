"""What reading a table turns up: notes for the user, and faults, which are all raised together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from cgmt.arrays import Indices
from cgmt.checks.errors import Remedy, TableError

_ITEMS_SHOWN = 10
_CHARACTERS_SHOWN = 40
# A remedy that lists more values than this is too long to type.
MOST_IN_REMEDY = 10


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    faults: list[TableError] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def refuse(self, problem: str, *remedies: Remedy | None) -> None:
        """Record a fault. Reading goes on, so that one run names them all. None is a remedy that does not apply."""
        self.faults.append(TableError(problem, *filter(None, remedies)))


@contextmanager
def findings_in(source_name: str, works: Callable[[Remedy], bool] = lambda remedy: True) -> Iterator[Findings]:
    """The block ends with a `TableError` if it recorded any fault, or was stopped by one.

    Only the remedies of which the caller says that each `works` are passed on.
    """
    findings = Findings()
    try:
        yield findings
    except TableError as error:
        findings.faults.append(error)
    faults = [TableError(fault.problem, *filter(works, fault.remedies)) for fault in findings.faults]
    if len(faults) > 1:
        raise TableError(f"{source_name} has {len(faults):,} problems:", faults=faults)
    if faults:
        raise TableError(f"{source_name}: {faults[0].problem}", *faults[0].remedies)


def quoted(text: str) -> str:
    """A user's text for a message: on one line, and short."""
    return repr(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "...")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def shortened(items: Sequence[str]) -> str:
    return ", ".join(items[:_ITEMS_SHOWN]) + (", ..." if len(items) > _ITEMS_SHOWN else "")


def named(noun: str, names: Sequence[str]) -> str:
    """Such as "column 'a'" or "2 columns ('a', 'b')"."""
    return _listed(noun, len(names), [quoted(name) for name in islice(names, _ITEMS_SHOWN + 1)])


def numbered(rows: Sequence[int] | Indices) -> str:
    """Such as "row 3" or "2 rows (3, 8)"."""
    return _listed("row", len(rows), [str(row) for row in rows[: _ITEMS_SHOWN + 1]])


def _listed(noun: str, count: int, first_items: Sequence[str]) -> str:
    return f"{noun} {first_items[0]}" if count == 1 else f"{counted(count, noun)} ({shortened(first_items)})"


def dropping_rows(rows: Sequence[int] | Indices) -> Remedy | None:
    """The remedy that leaves out some rows, if they are few."""
    return {"drop": one_or_list([f"row {row}" for row in rows])} if len(rows) <= MOST_IN_REMEDY else None


def one_or_list(values: Sequence[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else list(values)
