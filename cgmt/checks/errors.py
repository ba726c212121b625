"""The errors that cgmt raises on purpose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
    """A fault in a user's table. It is a `ValueError`.

    Parameters
    ----------
    problem : str
        What is wrong, and where.
    *remedies : (str, str)
        Pairs of an option and a value, each of which would deal with it.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("gap.csv").write_text("x,y\\n1,2\\n,3\\n")
    >>> try:
    ...     cgmt.read_table("gap.csv", "y")
    ... except cgmt.TableError as error:
    ...     print(error.remedies)
    (('missing', 'drop-rows'), ('missing', 'mean'))
    """

    def __init__(self, problem: str, *remedies: tuple[str, str]) -> None:
        super().__init__(problem, *remedies)
        self.problem = problem
        self.remedies = remedies

    def explain(self, spell: Callable[[str, str], str]) -> str:
        """The problem and its remedies, with each option and value written by `spell`."""
        advice = " or ".join(spell(name, value) for name, value in self.remedies)
        return self.problem + (f"; use {advice}" if advice else "")

    def __str__(self) -> str:
        return self.explain(lambda name, value: f"{name}={value!r}")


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
