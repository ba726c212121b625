"""Time cgmt beside a peer or a floor."""

import os
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CGMT = str(Path(sys.executable).with_name("cgmt"))
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Row:
    """`most` is the target: the largest acceptable ratio of our time to the other's."""

    job: str
    seconds: float
    megabytes: float | None
    other: str
    other_seconds: float
    most: float | None = None

    def markdown(self):
        ratio = self.seconds / self.other_seconds
        target = "" if self.most is None else _ratio(self.most) + ("" if ratio <= self.most else " **missed**")
        memory = "" if self.megabytes is None else f"{self.megabytes:,.0f}"
        cells = self.job, _time(self.seconds), memory, self.other, _time(self.other_seconds), _ratio(ratio), target
        return "| " + " | ".join(cells) + " |"


HEADER = "| job | time | peak MB | beside | its time | ratio | target |\n|---|--:|--:|---|--:|--:|--:|"


def _ratio(ratio):
    return f"{ratio:.3g}" if ratio >= 0.2 else f"1/{1 / ratio:.0f}"


def _time(seconds):
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def best(function, budget=1.0):
    """The least time of as many calls as fit the budget, and of at least two unless one takes 5 s."""
    times = []
    while sum(times) < budget or (len(times) < 2 and sum(times) < 5):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def side_by_side(*functions, rounds=7):
    """The least time of each, taking turns, so that a busy spell of the machine falls on all alike."""
    times = np.empty((rounds, len(functions)))
    for turn, position in np.ndindex(times.shape):
        start = time.perf_counter()
        functions[position]()
        times[turn, position] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def call(function):
    """The time of a Python call, and the peak of what it allocates."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return best(function), peak / 1e6


# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)"""


def process(*arguments, variables=()):
    """The time of a process, and its peak resident memory."""
    runs = []
    while sum(seconds for seconds, _ in runs) < 3:
        line = [sys.executable, "-c", _METER, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, env={**os.environ, **dict(variables)})
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append(tuple(map(float, done.stdout.split())))
    return min(runs)


def command(line, variables=()):
    return process(CGMT, *line.split(), variables=variables)


def python(script):
    return process(sys.executable, "-c", script)[0]


def log_uniform(rng, low, high, size):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))
