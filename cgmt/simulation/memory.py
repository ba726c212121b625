"""Fit a run to the memory that there is."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace

import psutil

from cgmt.checks.errors import ArgumentError
from cgmt.simulation import cgroups, cost
from cgmt.simulation.setting import Setting

# An idle worker takes so much, and the estimates are trusted to fill this share of what is free.
_WORKER_BYTES = 1e8
_USABLE_SHARE = 0.85


def available_bytes() -> float:
    return _USABLE_SHARE * min(float(psutil.virtual_memory().available), cgroups.spare_bytes())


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
            f"= {largest.p:,} needs about {needed / cost.GIGABYTE:,.3g} GB for one trial at delta = {delta:g}, "
            f"and {budget / cost.GIGABYTE:.3g} GB is available; p up to {fitting:,} would fit",
        )
    return max(min(jobs, int(budget // (needed + _WORKER_BYTES))), 1)
