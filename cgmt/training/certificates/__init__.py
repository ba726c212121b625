"""The duality gap, which proves how close a fit is to its minimum. Nothing else accepts a fit at a positive radius."""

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
