"""Training on finite data."""

import numpy as np

import cgmt
from peers import (
    cvxpy_seconds,
    fastest_solver,
    gaussian_data,
    ridge_seconds,
    standard_fit_seconds,
    tuned_peer,
    zero_threshold,
)
from public_tables import wheat
from timing import Row, best, call

ATTACKS = ("l2", "linf")


def _beside_peer_and_floor(name, X, y, eps, attack, peer, speedup):
    ours = call(lambda: cgmt.train(X, y, eps, attack=attack))
    yield Row(f"`train` {attack}, {name}", *ours, "CVXPY", peer, 1 / speedup)
    yield Row("", ours[0], None, "ridge solve", ridge_seconds(X, y))
    path = call(lambda: cgmt.train_path(X, y, attack=attack))
    yield Row(f"`train_path` {attack}, {name}", *path, "that fit", ours[0], 10)
    radii = cgmt.train_path(X, y, attack=attack).eps[3::7]
    typical = np.mean([best(lambda: cgmt.train(X, y, radius, attack=attack), 0.01) for radius in radii])
    yield Row("", path[0], None, "the mean fit at its radii", typical)


def fits(rng, options):
    for n, p, speedup in ((400, 200, 10), (500, 1000, 40), (2000, 1000, 100)):
        for attack in ATTACKS:
            peer, X, y, eps = standard_fit_seconds(n, p, attack)
            yield from _beside_peer_and_floor(f"{n} × {p}", X, y, eps, attack, peer, speedup)
    if options.data:
        X, y = wheat(options.data)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        for attack in ATTACKS:
            eps = 0.3 * zero_threshold(X, y, attack)
            yield from _beside_peer_and_floor("wheat", X, y, eps, attack, cvxpy_seconds(X, y, eps, attack), 20)


def large_fits(rng, options):
    for n, p in ((20_000, 100), (200_000, 100), (500, 5000), (500, 50_000)):
        X, y = gaussian_data(rng, n, p)
        floor = ridge_seconds(X, y)
        for attack in ATTACKS:
            eps = 0.3 * zero_threshold(X, y, attack)
            ours = call(lambda: cgmt.train(X, y, eps, attack=attack, intercept=True))
            yield Row(f"`train` {attack}, {n:,} × {p:,}, intercept", *ours, "ridge solve", floor)
    X, y = gaussian_data(rng, 300, 900)
    for attack in ATTACKS:
        ours = call(lambda: cgmt.thresholds(X, y, attack=attack))
        yield Row(
            f"`thresholds` {attack}, 300 × 900", *ours, "`numpy.linalg.lstsq`", best(lambda: np.linalg.lstsq(X, y))
        )


def choosing(rng, options):
    from sklearn.datasets import load_diabetes

    diabetes = load_diabetes(return_X_y=True)
    for name, (X, y) in [
        ("diabetes", diabetes),
        *((f"{n} × {p}", gaussian_data(rng, n, p)) for n, p in ((2000, 200), (300, 600))),
    ]:
        folds = best(lambda: cgmt.AdversarialRegressorCV(cv=5).fit(X, y))
        ours = call(lambda: cgmt.AdversarialRegressor().fit(X, y))
        yield Row(f"the default fit, {name}", *ours, "by 5 folds", folds, 1 / 3)
        yield Row("", ours[0], None, "`RidgeCV`", best(lambda: tuned_peer("l2").fit(X, y)))
        ours = call(lambda: cgmt.AdversarialRegressor(attack="linf").fit(X, y))
        yield Row(f"the default linf fit, {name}", *ours, "`LassoCV`", best(lambda: tuned_peer("linf").fit(X, y)))
    for n in (20_000, 200_000):
        X, y = gaussian_data(rng, n, 100)
        yield Row(f"`forecast`, {n:,} × 100", *call(lambda: cgmt.forecast(X, y)), "ridge solve", ridge_seconds(X, y))


def classifier(rng, options):
    import cvxpy as cp

    X, scores = gaussian_data(rng, 2000, 200)
    y = np.sign(scores)
    for attack in ATTACKS:
        eps, coef, norm = 0.3 * zero_threshold(X, y, attack), cp.Variable(200), cp.Variable()
        loss = cp.sum(cp.logistic(eps * norm - cp.multiply(y, X @ coef)))
        peer = fastest_solver(
            lambda: cp.Problem(cp.Minimize(loss), [cp.norm(coef, 2 if attack == "l2" else 1) <= norm])
        )
        ours = call(lambda: cgmt.train_classifier(X, y, eps, attack=attack))
        yield Row(f"`train_classifier` {attack}, 2000 × 200", *ours, "CVXPY", peer, 1 / 20)


def extensions(rng, options):
    for n in (1000, 10_000):
        (X, y), S = gaussian_data(rng, n, 200), rng.choice([-1.0, 1.0], (50, 200))
        X[:, 0] *= 3
        jobs = {
            "`train_mapped` linf": lambda: cgmt.train_mapped(X, y, S, 0.02, attack="linf"),
            "`adversarial_pca`": lambda: cgmt.adversarial_pca(X, 0.5),
            "`train_baseline` sqrt-lasso": lambda: cgmt.train_baseline("sqrt-lasso", X, y, 0.05),
            "`pivotal_radius`": lambda: cgmt.pivotal_radius(X),
        }
        for name, job in jobs.items():
            yield Row(f"{name}, {n:,} × 200", *call(job), "ridge solve", ridge_seconds(X, y))


GROUPS = [fits, large_fits, choosing, classifier, extensions]
