"""The errors that cgmt raises on purpose."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ConvergenceError(RuntimeError):
    """A solver missed its tolerance, so its answer is withheld."""


class ArgumentError(ValueError):
    """A bad argument. The name is kept apart so that the command line can show its own spelling."""

    def __init__(self, name: str, complaint: str) -> None:
        super().__init__(name, complaint)
        self.name = name
        self.complaint = complaint

    def __str__(self) -> str:
        return f"{self.name} {self.complaint}"


class TableError(ValueError):
    """A fault in a user's table, and the (option, value) pairs that would each deal with it."""

    def __init__(self, problem: str, *remedies: tuple[str, str]) -> None:
        super().__init__(problem, *remedies)
        self.problem = problem
        self.remedies = remedies

    def explain(self, spell: Callable[[str, str], str]) -> str:
        advice = " or ".join(spell(name, value) for name, value in self.remedies)
        return self.problem + (f"; use {advice}" if advice else "")

    def __str__(self) -> str:
        return self.explain(lambda name, value: f"{name}={value!r}")


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of optional dependencies."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name}, from the extra "{extra}": in the cgmt folder, run pip install ".[{extra}]"'
        ) from None
