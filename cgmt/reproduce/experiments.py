"""Run a figure's experiments in parallel, keeping each finished one in the store."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Generic

import numpy as np

from cgmt.arrays import Array, Record
from cgmt.simulation import cluster, workers
from cgmt.simulation.resume import Execution, Finished, complete
from cgmt.simulation.store import Key, Stored

# Raise an experiment's version with any change to it, so that its stored results are not reused.
EXPERIMENT_VERSIONS = {"threshold": 1, "errors": 2, "genotypes": 1, "pivotal": 1}


@dataclass(frozen=True)
class Run:
    quick: bool
    seed: int
    execution: Execution

    @property
    def draws(self) -> int:
        """Ribeiro et al. use five."""
        return 3 if self.quick else 5

    def each(
        self, name: str, measure: Callable[[Record, int], Stored], cases: Sequence[Record]
    ) -> list[dict[str, Array]]:
        """For each case, what measure(case, seed) gives by name, with the draws along a last axis.

        A case's fields are its key in the store, so they must be what JSON can hold.
        """
        done = complete(_Draws(name, measure, self), cases, self.draws, self.execution)
        return [_side_by_side([done[case][draw] for draw in range(self.draws)]) for case in cases]


def _side_by_side(draws: list[Stored]) -> dict[str, Array]:
    return {name: np.stack([draw[name] for draw in draws], axis=-1) for name in draws[0]}


@dataclass(frozen=True)
class _Draws(Generic[Record]):
    name: str
    measure: Callable[[Record, int], Stored]
    run_options: Run

    def keys(self, case: Record) -> Sequence[Key]:
        version = EXPERIMENT_VERSIONS[self.name]
        return [{"experiment": self.name, "version": version, "seed": self.run_options.seed, **case._asdict()}]

    def run(self, missing: Mapping[Record, Sequence[int]]) -> Generator[list[Finished[Record, Stored]], None, None]:
        execution = self.run_options.execution
        tasks = sorted(((case, draw) for case, draws in missing.items() for draw in draws), key=lambda task: task[1])
        call = partial(_measured, self.measure, self.run_options.seed)
        with ExitStack() as stack:
            if execution.scheduler:
                results = cluster.map_on_cluster(stack.enter_context(cluster.connect(execution.scheduler)), call, tasks)
            else:
                results = workers.map_locally(call, tasks, execution.jobs or workers.cores())
            for (case, draw), value in stack.enter_context(closing(results)):
                yield [Finished(case, draw, value)]

    def to_store(self, value: Stored) -> Stored:
        return value

    def from_store(self, stored: Stored) -> Stored:
        return stored


def _measured(measure: Callable[[Record, int], Stored], seed: int, task: tuple[Record, int]) -> Stored:
    case, draw = task
    return measure(case, int(np.random.SeedSequence([seed, draw]).generate_state(1)[0]))
