"""The duality gap, which proves how close a fit is to its minimum.

Only two kinds of fit are accepted without it: least squares, at a radius of zero or too small to change a digit, and a
classifier's constant fit from its zero threshold on.
"""

from cgmt.model.losses import MarginLoss, RegressionLoss
from cgmt.training.certificates.base import Candidate, Certificate, Products, Solution
from cgmt.training.certificates.margins import MarginCertificate
from cgmt.training.certificates.regression import RegressionCertificate
from cgmt.training.problem import Problem

__all__ = ["Candidate", "Certificate", "Products", "Solution", "certificate_of"]


def certificate_of(problem: Problem, tol: float) -> Certificate:
    if isinstance(problem.loss, MarginLoss):
        return MarginCertificate(problem, problem.loss, tol)
    assert isinstance(problem.loss, RegressionLoss)
    return RegressionCertificate(problem, problem.loss, tol)
