"""Any objective of `train` or `train_classifier`, written out in NumPy and in CVXPY."""

import numpy as np
import scipy.sparse

from oracles import DUAL_ORDER, solved

MARGIN_LOSSES = ("logistic", "hinge", "max-margin")


class Objective:
    def __init__(self, X, y, eps, loss="squared", attack="l2", intercept=False, **options):
        self.X = X.toarray() if scipy.sparse.issparse(X) else X
        self.y, self.eps, self.loss, self.order, self.intercept = y, eps, loss, DUAL_ORDER[attack], intercept
        weights = np.asarray(options.get("sample_weight", np.ones(len(y))), dtype=float)
        self.weights = weights / weights.sum()
        self.scales = options.get("attack_scales", np.ones(X.shape[1]))
        self.decay = options.get("weight_decay", 0) or float(loss == "max-margin")

    def shortfall(self, coef, offset):
        scores, shift = self.X @ coef + offset, self.eps * np.linalg.norm(self.scales * coef, self.order)
        return shift - self.y * scores if self.loss in MARGIN_LOSSES else np.abs(self.y - scores) + shift

    def at(self, coef, offset):
        s = self.shortfall(coef, offset)
        if self.loss == "max-margin":  # at the multiple of the fit whose least margin is 1
            least = -s[self.weights > 0].max()
            return self.decay * coef @ coef / 2 / least**2 if least > 0 else np.inf
        width = float(self.loss.partition(":")[2] or np.inf)
        losses = {
            "absolute": lambda: s,
            "logistic": lambda: np.logaddexp(0, s),
            "hinge": lambda: np.maximum(1 + s, 0),
        }.get(self.loss, lambda: np.minimum(s, width) * (s - np.minimum(s, width) / 2))()
        return self.weights @ losses + self.decay * coef @ coef / 2

    def problem(self):
        """With its variables."""
        import cvxpy as cp

        counted = self.weights > 0
        X, y, weights = self.X[counted], self.y[counted], self.weights[counted]
        coef, offset, norm = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable()
        constraints = [cp.pnorm(cp.multiply(self.scales, coef), self.order) <= norm]
        constraints += [] if self.intercept else [offset == 0]
        scores, shift = X @ coef + offset, self.eps * norm
        s = shift - cp.multiply(y, scores) if self.loss in MARGIN_LOSSES else cp.Variable(len(y))
        if self.loss not in MARGIN_LOSSES:
            residual = cp.Variable(len(y))
            constraints += [residual == y - scores, residual + shift <= s, -residual + shift <= s]
        if self.loss == "max-margin":
            constraints.append(s <= -1)
        losses = {
            "squared": lambda: cp.square(s) / 2,
            "absolute": lambda: s,
            "logistic": lambda: cp.logistic(s),
            "hinge": lambda: cp.pos(1 + s),
            "max-margin": lambda: np.zeros(len(y)),
        }.get(self.loss, lambda: cp.huber(s, float(self.loss[6:])) / 2)()
        decay = self.decay * cp.sum_squares(coef) / 2 if self.decay else 0
        return cp.Problem(cp.Minimize(weights @ losses + decay), constraints), coef, offset

    def at_cvxpy_fit(self):
        """It is infinite if CVXPY finds no fit."""
        import cvxpy as cp

        problem, coef, offset = self.problem()
        try:
            solved(problem)
        except cp.SolverError:
            return np.inf
        return np.inf if coef.value is None else self.at(coef.value, float(offset.value) * self.intercept)
