"""The errors that cgmt raises on purpose."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

# Options to give together, by their names in Python.
Remedy: TypeAlias = Mapping[str, str | bool | list[str]]


class ConvergenceError(RuntimeError):
    """A solver missed its tolerance, so its answer is withheld.

    Examples
    --------
    >>> try:
    ...     cgmt.predict(1, 1e-15, model=cgmt.Spectrum([1, 2]))
    ... except cgmt.ConvergenceError as error:
    ...     print(error)
    the general solver did not converge at delta=1, eps=1e-15, sigma=1 ...
    """


class ArgumentError(ValueError):
    """A bad argument. It is a `ValueError`.

    Parameters
    ----------
    name : str
        The argument. It is kept apart so that the command line can show its own spelling.
    complaint : str
        The rule that it breaks, and its value.

    Examples
    --------
    >>> try:
    ...     cgmt.predict(2, -1)
    ... except cgmt.ArgumentError as error:
    ...     print(error.name, "|", error.complaint)
    eps | must be finite and at least 0, got -1
    """

    def __init__(self, name: str, complaint: str) -> None:
        super().__init__(name, complaint)
        self.name = name
        self.complaint = complaint

    def __str__(self) -> str:
        return f"{self.name} {self.complaint}"


class TableError(ValueError):
    """A fault in a user's table, or several. It is a `ValueError`.

    Parameters
    ----------
    problem : str
        What is wrong, and where.
    *remedies : dict
        Options and their values. Each dict would deal with the problem.
    faults : sequence of TableError, optional
        The table's faults, if it has several. `problem` then only counts them.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("gap.csv").write_text("x,y\\n1,2\\n,3\\n4,6\\n")
    >>> try:
    ...     cgmt.read_table("gap.csv", "y")
    ... except cgmt.TableError as error:
    ...     print(error.remedies)
    ({'missing': 'drop-rows'}, {'missing': 'mean'})
    """

    def __init__(self, problem: str, *remedies: Remedy, faults: Sequence["TableError"] = ()) -> None:
        super().__init__(problem, *remedies)
        self.problem = problem
        self.remedies = remedies
        self.faults = tuple(faults)

    def explain(self, spell: Callable[[Remedy], str | None]) -> str:
        """A line for each fault, with its remedies as `spell` writes them. It gives None for one to leave out."""
        advice = " or ".join(filter(None, map(spell, self.remedies)))
        first_line = self.problem + (f"; use {advice}" if advice else "")
        return "\n".join([first_line, *(f"- {fault.explain(spell)}" for fault in self.faults)])

    def __str__(self) -> str:
        return self.explain(lambda remedy: ", ".join(f"{name}={value!r}" for name, value in remedy.items()))


class MissingExtraError(ImportError):
    """An optional dependency is not installed. It is an `ImportError`, and its message names the extra to install.

    Examples
    --------
    >>> try:
    ...     estimator = cgmt.AdversarialRegressor()
    ... except cgmt.MissingExtraError as error:
    ...     print(error)
    """


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of optional dependencies."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}, from the extra "{extra}": in the cgmt folder, run pip install ".[{extra}]"'
        ) from None
