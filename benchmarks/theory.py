"""Predictions."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfc

import cgmt
from timing import Row, best, call, command, log_uniform, python


def isotropic(rng, options):
    for size in (100_000, 1_000_000):
        delta, eps, x = log_uniform(rng, 0.05, 50, size), rng.uniform(0, 1.2, size), rng.uniform(0, 3, size)
        floor = best(lambda: erfc(x))
        yield Row(f"`predict`, {size:,} points", *call(lambda: cgmt.predict(delta, eps)), "`erfc` pass", floor, 100)
    yield Row("`pareto`, 1,000,000 points", *call(lambda: cgmt.pareto(delta)), "`erfc` pass", floor)
    cubic = best(lambda: brentq(lambda x: x**3 - 2 * x - 5, 2, 3))
    yield Row("`predict`, one point", *call(lambda: cgmt.predict(2, 0.5)), "`brentq` on a cubic", cubic, 10)
    literal = call(lambda: cgmt.saddle(0.7, 0.4, method="minimax"))
    yield Row("`saddle`, literal minimax", *literal, "`brentq` on a cubic", cubic)
    import mpmath

    with mpmath.workdps(1000):
        one_erf = best(lambda: mpmath.erf(mpmath.mpf(1) / 7))
    yield Row("`predict`, 1000 digits", *call(lambda: cgmt.predict(2, 0.5, digits=1000)), "`mpmath.erf`", one_erf)


def command_line(rng, options):
    imports = python("import numpy, scipy.optimize, click")
    yield Row("`cgmt predict`", *command("predict --delta 2 --eps 0.5"), "import NumPy, SciPy, click", imports, 1.2)
    yield Row("`cgmt --help`", *command("--help"), "import click", python("import click"))
    for side in (100, 1000):
        floor = python(
            f"import numpy, os; numpy.savetxt(os.devnull, numpy.random.default_rng(0).random(({side * 1000}, 8)))"
        )
        grid = f"predict --delta 0.1:10:{side}:log --eps 0:1:1000 --format csv"
        yield Row(f"`cgmt predict`, {side * 1000:,} rows as CSV", *command(grid), "`numpy.savetxt`", floor)
    empty = python("from matplotlib.figure import Figure; f = Figure(); f.subplots(); f.savefig('empty.png')")
    for figure in ("tradeoff", "phase"):
        yield Row(f"`cgmt plot {figure}`", *command(f"plot {figure} -o figure.png"), "an empty figure", empty)


def models(rng, options):
    literal = 10 * best(lambda: cgmt.saddle(0.7, 0.4, method="minimax"))
    delta, eps = np.geomspace(0.1, 10, 200), np.linspace(0.01, 2, 200)
    spectrum, sparse = {"model": cgmt.Spectrum.power(1)}, {"model": cgmt.Sparse(0.1), "attack": "linf"}
    for name, model in (("100 eigenvalues", spectrum), ("sparse", sparse)):
        for axis, curve in (("δ", (delta, 0.3)), ("ε", (0.5, eps))):
            ours = call(lambda: cgmt.predict(*curve, **model))
            yield Row(f"`predict`, 200 values of {axis}, {name}", *ours, "10 literal minimax solves", literal, 1)
    smaller = None
    for size in (1000, 10_000):
        model = cgmt.Spectrum(log_uniform(rng, 0.01, 10, size))
        ours = call(lambda: cgmt.predict(delta, 0.3, model=model))
        if smaller:
            yield Row(f"`predict`, 200 values, {size:,} eigenvalues", *ours, "ten with a tenth as many", 10 * smaller)
        smaller = ours[0]
    imports = python("import numpy, scipy.optimize, click")
    for name, more in (("", ""), (", sparse", " --attack linf --sparsity 0.1")):
        ours = command("plan --delta 2 --p 500 --target-ar 1.9" + more)
        yield Row(f"`cgmt plan` with a target{name}", *ours, "import NumPy, SciPy, click", imports)


GROUPS = [isotropic, models, command_line]
