"""The errors that cgmt raises on purpose."""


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
