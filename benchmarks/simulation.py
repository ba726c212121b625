"""Simulated trials at δ = 2, ε = 0.5."""

import cgmt
from peers import standard_fit_seconds
from timing import Row, best, command, python


def trials(rng, options):
    def trial(p, count=1, **more):
        return best(lambda: cgmt.simulate(2, 0.5, p=p, trials=count, jobs=1, seed=options.seed, **more)) / count

    draw = best(lambda: rng.standard_normal((2000, 1000)))
    yield Row("a trial, p = 1,000", trial(1000, 20), None, "drawing its matrix", draw, 0.25)
    yield Row("a dense trial, p = 1,000", trial(1000, design="gaussian"), None, "drawing its matrix", draw)
    smaller = trial(10_000)
    for p in (100_000, 1_000_000):
        seconds = trial(p)
        yield Row(f"a trial, p = {p:,}", seconds, None, "ten at a tenth of p", 10 * smaller)
        smaller = seconds
    largest = command("simulate --delta 2 --eps 0.5 --p 1000000 --trials 1")
    yield Row(
        "`cgmt simulate`, p = 1,000,000", *largest, "CVXPY, p = 1,000", standard_fit_seconds(2000, 1000, "l2")[0], 0.5
    )
    imports = python("import numpy, scipy.optimize, click")
    yield Row(
        "`cgmt compare`, defaults", *command("compare --delta 2 --eps 0.5"), "import NumPy, SciPy, click", imports
    )
    one, two = (command(f"simulate --delta 2 --eps 0.5 --p 10000 --trials 1500 --jobs {jobs}") for jobs in (1, 2))
    yield Row("`cgmt simulate`, 1,500 trials, two jobs", *two, "one job", one[0], 1 / 1.7)
    stored = command("simulate --delta 2 --eps 0.5 --p 10000 --trials 1500 --jobs 2 --store trials.db")
    yield Row("the same, saved in a store", *stored, "not saved", two[0])


def papers(rng, options):
    fit = standard_fit_seconds(2000, 1000, "l2")[0]
    yield Row("`cgmt reproduce --quick`", *command("reproduce --quick -o quick"), "CVXPY, 2000 × 1000", fit, 3)
    yield Row("`cgmt reproduce`", *command("reproduce -o full"), "CVXPY, 2000 × 1000", fit, 50)


GROUPS = [trials, papers]
