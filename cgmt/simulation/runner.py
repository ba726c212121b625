"""A simulation's trials as an experiment to `resume`: shared draws, and as many at once as memory allows."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from cgmt.simulation import cluster, cost, workers
from cgmt.simulation.memory import available_bytes, jobs_that_fit
from cgmt.simulation.resume import Execution, Finished
from cgmt.simulation.setting import Failure, Measurement, Outcome, Setting, Task
from cgmt.simulation.store import Key, Stored
from cgmt.simulation.trial import run_task

_Results: TypeAlias = Generator[tuple[Task, list[Outcome]], None, None]

# Starting worker processes takes about this long, so a shorter run is better off without them.
_STARTUP_SECONDS = 1.5
# Dask pauses a worker at 80% of its limit.
_CLUSTER_MEMORY_SHARE = 0.75


@dataclass(frozen=True)
class Trials:
    execution: Execution

    def keys(self, case: Setting) -> Sequence[Key]:
        return case.store_keys()

    def run(self, missing: Mapping[Setting, Sequence[int]]) -> Generator[list[Finished[Setting, Outcome]], None, None]:
        tasks = _tasks(missing)
        scheduler = self.execution.scheduler
        with closing(_on_cluster(tasks, scheduler) if scheduler else _locally(tasks, self.execution.jobs)) as results:
            for task, outcomes in results:
                yield [
                    Finished(each, task.trial, outcome) for each, outcome in zip(task.settings, outcomes, strict=True)
                ]

    def to_store(self, value: Outcome) -> Stored | None:
        return value._asdict() if isinstance(value, Measurement) else None

    def from_store(self, stored: Stored) -> Outcome:
        return Measurement._make(stored[name] for name in Measurement._fields)


def _tasks(missing: Mapping[Setting, Sequence[int]]) -> list[Task]:
    """In the order of the trials' numbers. The strengths of a dense design share a draw, and its factorisation."""
    by_draw: dict[tuple[int, Setting], list[Setting]] = defaultdict(list)
    for setting in sorted(missing, key=lambda setting: -setting.strength):
        family = setting if setting.is_implicit else replace(setting, strength=0.0)
        for trial in missing[setting]:
            by_draw[trial, family].append(setting)
    tasks = [Task(tuple(settings), trial) for (trial, _), settings in by_draw.items()]
    return sorted(tasks, key=lambda task: task.trial)


def _settings_of(tasks: list[Task]) -> set[Setting]:
    return {task.settings[0] for task in tasks}


def _locally(tasks: list[Task], jobs: int | None) -> _Results:
    if jobs is None:
        jobs = 1 if sum(cost.seconds(task.settings[0]) for task in tasks) < _STARTUP_SECONDS else workers.cores()
    budget = available_bytes()
    jobs = jobs_that_fit(_settings_of(tasks), min(jobs, len(tasks)), budget)
    cramped = []
    with closing(workers.map_locally(partial(run_task, memory=budget / jobs), tasks, jobs)) as results:
        for task, outcomes in results:
            if jobs > 1 and task.settings[0].is_implicit and isinstance(outcomes[0], Failure):
                cramped.append(task)
            else:
                yield task, outcomes
    # What failed in a share of the memory gets all of it.
    yield from workers.map_locally(partial(run_task, memory=budget), cramped, 1)


def _on_cluster(tasks: list[Task], scheduler: str) -> _Results:
    with cluster.connect(scheduler) as client:
        budget = _CLUSTER_MEMORY_SHARE * cluster.bytes_per_thread(client)
        jobs_that_fit(_settings_of(tasks), 1, budget)
        yield from cluster.map_on_cluster(client, partial(run_task, memory=budget), tasks)
