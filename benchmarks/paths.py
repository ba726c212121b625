"""Paths of radii beside those of ridge and the Lasso, and the other losses beside CVXPY."""

import sys
import warnings
from itertools import product

import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_limits

import cgmt
from peers import fastest_solver, gaussian_data, zero_threshold
from public_tables import wheat
from timing import ONE_THREAD, Row, best, call, command, process, side_by_side

RADII = 50
THREADS = {"one thread": 1, "default threads": None}


def _standardised(X):
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


def _genotypes(rng, n, p):
    """Counts of an allele on two strands, along which neighbouring markers are correlated. A hundred of them matter."""
    from scipy.signal import lfilter
    from scipy.special import ndtri

    strands = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.standard_normal((2, n, p)))
    X = _standardised(np.sum(strands < ndtri(rng.uniform(0.1, 0.5, p)), axis=0))
    scores = X[:, rng.choice(p, 100, replace=False)] @ rng.standard_normal(100)
    return X, scores / scores.std() + rng.standard_normal(n)


def _ridge_path(X, y):
    X = X - X.mean(axis=0)
    penalties = np.geomspace(1, 1e4, RADII)[:, None]
    if len(X) < X.shape[1]:
        values, vectors = np.linalg.eigh(X @ X.T)
        return ((y @ vectors) / (values + penalties)) @ vectors.T @ X
    values, vectors = np.linalg.eigh(X.T @ X)
    return ((y @ X @ vectors) / (values + penalties)) @ vectors.T


def _lars_path(X, y):
    from sklearn.linear_model import lars_path

    return lars_path(X, y, method="lasso", alpha_min=0.01 * np.abs(y @ X).max() / len(y), max_iter=100_000)


def paths(rng, options):
    """Each data set has the targets for ℓ2 and ℓ∞."""
    data = [
        ("genotypes 1,000 × 10,000", *_genotypes(rng, 1000, 10_000), 3, 0.5),
        ("2,000 × 1,000", *gaussian_data(rng, 2000, 1000), 3, 0.5),
        *([("wheat", *wheat(options.data), 5, 1)] if options.data else []),
    ]
    peers = [("l2", "ridge path", _ridge_path, 5), ("linf", "`lars_path`", _lars_path, 2)]
    for name, X, y, *targets in data:
        X, centred = _standardised(X), y - y.mean()
        for ((attack, peer_name, peer, rounds), target), threads in product(zip(peers, targets, strict=True), THREADS):
            radii = zero_threshold(X, centred, attack) * np.geomspace(1, 0.03, RADII)
            with threadpool_limits(THREADS[threads]):
                ours, theirs = side_by_side(
                    lambda: cgmt.train_path(X, y, radii, attack=attack, intercept=True),
                    lambda: peer(X, centred),
                    rounds=rounds,
                )
            yield Row(f"50 radii, {attack}, {name}, {threads}", ours, None, peer_name, theirs, target)


def _reaching(nonzeros, shares, coefs):
    """The first of the shares at which a path has so many nonzeros."""
    return shares[np.argmax(np.count_nonzero(coefs, axis=1) >= nonzeros)]


def sparse_path(rng, options):
    from sklearn.linear_model import lasso_path

    n, p = 10_000, 50_000
    X = scipy.sparse.random_array(
        (n, p), density=1e-3, format="csc", random_state=rng, data_sampler=rng.standard_normal
    )
    scores = X[:, rng.choice(p, 500, replace=False)] @ rng.standard_normal(500)
    y = scores + scores.std() / 2 * rng.standard_normal(n)
    centred = y - y.mean()
    zero, largest_penalty = zero_threshold(X, centred, "linf"), np.abs(centred @ X).max() / n

    def ours(shares):
        return cgmt.train_path(X, y, zero * shares, attack="linf", intercept=True).coef

    def theirs(shares):
        return lasso_path(X, centred, alphas=largest_penalty * shares)[1].T

    our_shares, their_shares = (
        np.geomspace(1, _reaching(2000, scouted, path(scouted)), RADII)
        for path, scouted in ((ours, np.geomspace(0.12, 0.06, 30)), (theirs, np.geomspace(0.1, 0.03, 50)))
    )
    name = "50 radii to 2,000 nonzeros, sparse 10,000 × 50,000"
    yield Row(name, *call(lambda: ours(our_shares)), "`lasso_path`", best(lambda: theirs(their_shares)), 5)


def tuned_wheat(rng, options):
    if not options.data:
        return
    X, y = wheat(options.data)
    names = ",".join([*(f"m{column}" for column in range(X.shape[1])), "y"])
    np.savetxt("wheat.csv", np.column_stack([X, y]), "%.8g", ",", header=names, comments="")
    script = (
        "import pandas; from sklearn.linear_model import LassoCV; from sklearn.preprocessing import scale; "
        "table = pandas.read_csv('wheat.csv'); y = table.pop('y'); LassoCV().fit(scale(table), y)"
    )
    for threads, variables in (("one thread", ONE_THREAD), ("default threads", {})):
        ours = command("fit wheat.csv --target y --attack linf", variables)
        theirs, _ = process(sys.executable, "-c", script, variables=variables)
        yield Row(f"`cgmt fit` linf, wheat, {threads}", *ours, "pandas and `LassoCV`", theirs, 1 / 10)


def _cvxpy_model(X, y, eps, attack, loss):
    import cvxpy as cp

    coef, scores = cp.Variable(X.shape[1]), cp.Variable(len(y))
    offset, norm = cp.Variable(), cp.Variable(nonneg=True)
    constraints = [scores == X @ coef + offset, cp.norm(coef, 2 if attack == "l2" else 1) <= norm]
    margins, sizes = cp.multiply(y, scores) - eps * norm, cp.abs(y - scores) + eps * norm
    if loss == "max-margin":
        return cp.Problem(cp.Minimize(cp.sum_squares(coef)), [*constraints, margins >= 1])
    losses = {"huber:1": cp.huber(sizes, 1), "absolute": sizes, "hinge": cp.pos(1 - margins)}
    return cp.Problem(cp.Minimize(cp.sum(losses[loss])), constraints)


def other_losses(rng, options):
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    X, y = gaussian_data(rng, 2000, 500)
    targets = {"huber:1": y, "absolute": y, "hinge": np.sign(y), "max-margin": np.sign(X[:, :5].sum(axis=1))}
    for (loss, target), attack in product(targets.items(), ("l2", "linf")):
        eps = (0.01 if loss == "max-margin" else 0.3) * zero_threshold(X, target, attack)
        train = cgmt.train if target is y else cgmt.train_classifier
        peer = fastest_solver(lambda: _cvxpy_model(X, target, eps, attack, loss))
        ours = call(lambda: train(X, target, eps, attack=attack, loss=loss, intercept=True))
        yield Row(f"{loss}, {attack}, 2000 × 500", *ours, "CVXPY", peer, 1 / 30)


GROUPS = [paths, sparse_path, tuned_wheat, other_losses]
