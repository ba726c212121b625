"""Jobs with the default threads, beside the same jobs on one thread."""

from threadpoolctl import threadpool_limits

import cgmt
from peers import gaussian_data, zero_threshold
from public_tables import wheat
from timing import ONE_THREAD, Row, best, command

MOST = 1.3


def _beside_one_thread(name, job):
    with threadpool_limits(1):
        alone = best(job)
    return Row(name, best(job), None, "one thread", alone, MOST)


def threads(rng, options):
    shapes = (400, 200), (4000, 3000), (100_000, 100), (500, 20_000)
    tables = {f"{n:,} × {p:,}": gaussian_data(rng, n, p) for n, p in shapes}
    if options.data:
        X, y = wheat(options.data)
        tables["wheat"] = (X - X.mean(axis=0)) / X.std(axis=0), y
    for name, (X, y) in tables.items():
        for attack in ("l2", "linf"):
            zero, settings = zero_threshold(X, y, attack), {"attack": attack, "intercept": True}
            yield _beside_one_thread(f"`train` {attack}, {name}", lambda: cgmt.train(X, y, 0.3 * zero, **settings))
            if X.size < 1e6:
                yield _beside_one_thread(f"`train_path` {attack}, {name}", lambda: cgmt.train_path(X, y, **settings))
                labels = 2.0 * (y > 0) - 1
                eps = 0.7 * cgmt.train_classifier(X, labels, 1e9, **settings).zero
                yield _beside_one_thread(
                    f"`train_classifier` {attack}, {name}", lambda: cgmt.train_classifier(X, labels, eps, **settings)
                )
    lines = {"`cgmt predict`": "predict --delta 2 --eps 0.5", "`cgmt compare`": "compare --delta 2 --eps 0.5"}
    if options.data:
        for attack in ("l2", "linf"):
            lines[f"`cgmt fit` {attack}, wheat"] = f"fit {options.data / 'wheat.npz'} --target Y0 --attack {attack}"
    for name, line in lines.items():
        yield Row(name, *command(line), "one thread", command(line, ONE_THREAD)[0], MOST)


GROUPS = [threads]
