"""Run the trials that a store does not have yet, and keep each as soon as it is done."""

from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from cgmt.checks.arguments import whole_number
from cgmt.simulation.store import Key, Store, Stored, open_store

# Called with the number of fits done and the number in all.
Progress: TypeAlias = Callable[[int, int], None]
StorePath: TypeAlias = str | PathLike[str] | None

Case = TypeVar("Case", bound=Hashable)
Value = TypeVar("Value")

_MAX_JOBS = 1024


@dataclass(frozen=True)
class Execution:
    """Where trials run and where they are kept. No number depends on it."""

    jobs: int | None
    scheduler: str | None
    store: StorePath
    progress: Progress | None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            vars(self).update(jobs=whole_number("jobs", self.jobs, 1, _MAX_JOBS))


class Finished(NamedTuple, Generic[Case, Value]):
    case: Case
    trial: int
    value: Value


class Experiment(Protocol[Case, Value]):
    """Something to be done in so many trials for each of some cases."""

    def keys(self, case: Case) -> Sequence[Key]:
        """All that a case may be stored under, ending with the one for new trials."""

    def run(self, missing: Mapping[Case, Sequence[int]]) -> Generator[list[Finished[Case, Value]], None, None]:
        """Do these trials of each case, and yield them in any order. What is yielded together is stored together."""

    def to_store(self, value: Value) -> Stored | None:
        """None for a failure, which is to be tried again."""

    def from_store(self, stored: Stored) -> Value: ...


def complete(
    experiment: Experiment[Case, Value], cases: Iterable[Case], trials: int, execution: Execution
) -> dict[Case, dict[int, Value]]:
    """The value of each case and trial number."""
    done: dict[Case, dict[int, Value]] = {case: {} for case in cases}
    report = execution.progress or (lambda count, total: None)
    with open_store(execution.store) as store:
        if store:
            done = {case: _loaded(store, experiment, case, trials) for case in done}
        count = sum(map(len, done.values()))
        total = trials * len(done)
        report(count, total)
        if count == total:
            return done

        missing = {case: [trial for trial in range(trials) if trial not in values] for case, values in done.items()}
        with closing(experiment.run(missing)) as batches:
            for batch in batches:
                if store:
                    _save(store, experiment, batch)
                for case, trial, value in batch:
                    done[case][trial] = value
                count += len(batch)
                report(count, total)
    return done


def _loaded(store: Store, experiment: Experiment[Case, Value], case: Case, trials: int) -> dict[int, Value]:
    return {
        trial: experiment.from_store(stored)
        for key in experiment.keys(case)
        for trial, stored in store.load(key, trials).items()
    }


def _save(store: Store, experiment: Experiment[Case, Value], batch: list[Finished[Case, Value]]) -> None:
    store.save(
        (experiment.keys(case)[-1], trial, stored)
        for case, trial, value in batch
        if (stored := experiment.to_store(value)) is not None
    )
