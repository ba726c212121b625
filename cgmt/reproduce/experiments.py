"""Run a figure's experiments in parallel, keeping each finished one in the store."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cgmt.checks.arguments import Array
from cgmt.plots.canvas import dots
from cgmt.simulation import cluster, workers
from cgmt.simulation.runner import Progress, StorePath
from cgmt.simulation.store import open_store

# Raise an experiment's version with any change to it, so that its stored results are not reused.
EXPERIMENT_VERSIONS = {"threshold": 1, "errors": 2, "genotypes": 1, "pivotal": 1}


@dataclass(frozen=True)
class Run:
    quick: bool
    seed: int
    jobs: int | None
    scheduler: str | None
    store: StorePath
    progress: Progress | None

    @property
    def draws(self) -> int:
        """Ribeiro et al. use five."""
        return 3 if self.quick else 5

    def each(
        self, name: str, experiment: Callable[..., Any], cases: Sequence[dict[str, Any]], draws: int
    ) -> list[list[Any]]:
        """experiment(**case, seed=...) for each case and draw. Cases and results are what JSON can hold."""
        keys = [{"experiment": name, "version": EXPERIMENT_VERSIONS[name], "seed": self.seed, **case} for case in cases]
        with open_store(self.store) as store, ExitStack() as stack:
            done = [store.load(key, draws) if store else {} for key in keys]
            missing = [(index, draw) for draw in range(draws) for index in range(len(cases)) if draw not in done[index]]
            if self.progress:
                self.progress(sum(map(len, done)), draws * len(cases))
            call = partial(_call, experiment, cases, self.seed)
            if self.scheduler and missing:
                finished = cluster.map_on_cluster(stack.enter_context(cluster.connect(self.scheduler)), call, missing)
            else:
                finished = workers.map_locally(call, missing, (self.jobs or workers.cores()) if missing else 1)
            for (index, draw), value in stack.enter_context(closing(finished)):
                if store:
                    store.save([(keys[index], draw, value)])
                done[index][draw] = value
                if self.progress:
                    self.progress(sum(map(len, done)), draws * len(cases))
        return [[values[draw] for draw in range(draws)] for values in done]


def _call(experiment: Callable[..., Any], cases: Sequence[dict[str, Any]], seed: int, task: tuple[int, int]) -> Any:
    index, draw = task
    return experiment(**cases[index], seed=int(np.random.SeedSequence([seed, draw]).generate_state(1)[0]))


def quartile_dots(ax: Axes, x: Any, values: Any, index: int, **options: Any) -> dict[str, Array]:
    """Draw the median over the last axis, with bars to the quartiles, and return all three."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=-1)
    dots(ax, x, median, index, yerr=[median - low, high - median], **options)
    return {"median": median, "lower_quartile": low, "upper_quartile": high}
