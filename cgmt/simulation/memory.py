"""Fit a run to the memory that there is."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import psutil

from cgmt.model.errors import ArgumentError
from cgmt.simulation import cost
from cgmt.simulation.setting import Setting

_WORKER_BYTES = 1e8
# Containers and batch systems cap memory below what the machine has.
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_bytes() -> float:
    free = float(psutil.virtual_memory().available)
    limit = _CGROUP_LIMIT.read_text().strip() if _CGROUP_LIMIT.exists() else ""
    return 0.85 * (min(free, int(limit)) if limit.isdigit() else free)


def jobs_that_fit(settings: Collection[Setting], jobs: int, budget: float) -> int:
    """How many trials can run at once. Refuse, with the size that would fit, if not even one can."""
    largest = max(settings, key=cost.memory)
    needed = cost.memory(largest)
    if needed > budget:
        delta = largest.n / largest.p
        sizes = range(1, largest.p)
        fitting = bisect(sizes, budget, key=lambda p: cost.memory(replace(largest, p=p, n=max(round(delta * p), 1))))
        raise ArgumentError(
            "p",
            f"= {largest.p:,} needs about {needed / 1e9:,.3g} GB for one trial at delta = {delta:g}, "
            f"and {budget / 1e9:.3g} GB is available; p up to {fitting:,} would fit",
        )
    return max(min(jobs, int(budget // (needed + _WORKER_BYTES))), 1)
