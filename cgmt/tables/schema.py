"""How a table's columns become a model's features: all that is needed to treat new rows as the first were."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

MISSING_RULES = ("refuse", "drop-rows", "mean")


class Input(NamedTuple):
    """A column that the model reads. A date is in days. A category has an indicator for each level but the first."""

    name: str
    kind: Literal["number", "date", "category"] = "number"
    levels: tuple[str, ...] = ()
    unit: str = ""  # the currency sign or unit that stood beside its numbers
    extent: tuple[float, float] | None = None  # the least and the largest of those

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] if self.kind == "category" else [self.name]


@dataclass(frozen=True)
class Schema:
    target: str
    inputs: tuple[Input, ...]
    identifiers: tuple[str, ...] = ()  # the columns to show beside a prediction
    missing: str = "refuse"
    na: tuple[str, ...] = ()
    decimal: str = "."
    # The number of columns, if they were named by position for want of a header.
    headerless_width: int | None = None

    @classmethod
    def of_numbers(cls, target: str, names: Sequence[str]) -> Self:
        return cls(target, tuple(map(Input, names)))

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for each in self.inputs for name in each.feature_names]
