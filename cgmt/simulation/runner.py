"""Run every trial of a list of settings that the store does not have yet."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TypeAlias

from cgmt.simulation import cluster, cost, workers
from cgmt.simulation.memory import available_bytes, jobs_that_fit
from cgmt.simulation.setting import Measurement, Outcome, Setting, Task
from cgmt.simulation.store import open_store
from cgmt.simulation.trial import run_task

# Called with the number of fits done and the number in all.
Progress: TypeAlias = Callable[[int, int], None]
StorePath: TypeAlias = str | PathLike[str] | None

# Starting worker processes takes about this long, so a shorter run is better off without them.
_STARTUP_SECONDS = 1.5


def run(
    settings: Sequence[Setting],
    trials: int,
    jobs: int | None,
    scheduler: str | None,
    store_path: StorePath,
    progress: Progress | None,
) -> dict[Setting, dict[int, Outcome]]:
    """The outcome of each setting and trial number."""
    done: dict[Setting, dict[int, Outcome]] = {setting: {} for setting in settings}
    with open_store(store_path) as store:
        if store:
            for setting in done:
                for key in setting.known_keys():
                    stored = store.load(key, trials)
                    done[setting].update({trial: Measurement(**values) for trial, values in stored.items()})
        count, total = sum(map(len, done.values())), trials * len(done)
        if progress:
            progress(count, total)
        if count == total:
            return done
        tasks = _tasks(done, trials)
        with closing(_on_cluster(tasks, scheduler) if scheduler else _locally(tasks, jobs)) as finished:
            for task, results in finished:
                pairs = list(zip(task.settings, results, strict=True))
                if store:
                    store.save(
                        (each.key(), task.trial, new._asdict()) for each, new in pairs if not isinstance(new, str)
                    )
                for setting, outcome in pairs:
                    done[setting][task.trial] = outcome
                count += len(pairs)
                if progress:
                    progress(count, total)
    return done


def _tasks(done: dict[Setting, dict[int, Outcome]], trials: int) -> list[Task]:
    """The missing trials. The radii of a dense design share a draw, and its factorisation."""
    families: dict[Setting, list[Setting]] = defaultdict(list)
    for setting in sorted(done, key=lambda setting: -setting.eps):
        families[setting if setting.design == "implicit" else replace(setting, eps=0.0)].append(setting)
    return [
        Task(missing, trial)
        for trial in range(trials)
        for family in families.values()
        if (missing := tuple(setting for setting in family if trial not in done[setting]))
    ]


def _settings_of(tasks: list[Task]) -> Collection[Setting]:
    return {task.settings[0] for task in tasks}


def _locally(tasks: list[Task], jobs: int | None) -> Generator[tuple[Task, list[Outcome]], None, None]:
    if jobs is None:
        jobs = 1 if sum(cost.seconds(task.settings[0]) for task in tasks) < _STARTUP_SECONDS else workers.cores()
    budget = available_bytes()
    jobs = jobs_that_fit(_settings_of(tasks), min(jobs, len(tasks)), budget)
    cramped = []
    with closing(workers.map_locally(partial(run_task, memory=budget / jobs), tasks, jobs)) as finished:
        for task, outcomes in finished:
            if jobs > 1 and task.settings[0].design == "implicit" and isinstance(outcomes[0], str):
                cramped.append(task)
            else:
                yield task, outcomes
    # What failed in a share of the memory gets all of it.
    yield from workers.map_locally(partial(run_task, memory=budget), cramped, 1)


def _on_cluster(tasks: list[Task], scheduler: str) -> Generator[tuple[Task, list[Outcome]], None, None]:
    with cluster.connect(scheduler) as client:
        # Dask pauses a worker at 80% of its limit.
        budget = 0.75 * cluster.bytes_per_thread(client)
        jobs_that_fit(_settings_of(tasks), 1, budget)
        yield from cluster.map_on_cluster(client, partial(run_task, memory=budget), tasks)
