"""Run every trial of a list of settings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from cgmt.simulation import cost
from cgmt.simulation.memory import available_bytes, jobs_that_fit
from cgmt.simulation.setting import Measurement, Setting, Task
from cgmt.simulation.trial import run_task

# Called with the number of fits done and the number in all.
Progress: TypeAlias = Callable[[int, int], None]

# Starting worker processes takes about this long, so a shorter run is better off without them.
_STARTUP_SECONDS = 1.5


def run(
    settings: Sequence[Setting], trials: int, jobs: int | None, progress: Progress | None
) -> dict[tuple[Setting, int], Measurement]:
    """The measurement of each setting and trial number."""
    distinct = dict.fromkeys(settings)
    tasks = _tasks([(setting, trial) for trial in range(trials) for setting in distinct])
    if jobs is None:
        jobs = 1 if trials * sum(map(cost.seconds, distinct)) < _STARTUP_SECONDS else _cores()
    jobs = jobs_that_fit(distinct, min(jobs, len(tasks)), available_bytes())
    done: dict[tuple[Setting, int], Measurement] = {}
    for task, measurements in _execute(tasks, jobs):
        done.update(zip(((setting, task.trial) for setting in task.settings), measurements, strict=True))
        if progress:
            progress(len(done), trials * len(distinct))
    return done


def _tasks(missing: list[tuple[Setting, int]]) -> list[Task]:
    """Radii share a draw, and its factorisation."""
    groups: dict[tuple[Setting, int], list[Setting]] = defaultdict(list)
    for setting, trial in missing:
        groups[replace(setting, eps=0.0), trial].append(setting)
    return [Task(tuple(sorted(group, key=lambda each: -each.eps)), trial) for (_, trial), group in groups.items()]


def _cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def _execute(tasks: list[Task], jobs: int) -> Iterator[tuple[Task, list[Measurement]]]:
    if jobs == 1:
        yield from map(run_task, tasks)
        return
    import joblib

    parallel = joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")
    yield from parallel(joblib.delayed(run_task)(task) for task in tasks)
