"""The noise laws, one a file, and their names."""

from cgmt.checks.arguments import looked_up, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.noise.base import MEAN_ABS_NORMAL, Noise
from cgmt.model.noise.gaussian import Gaussian
from cgmt.model.noise.laplace import Laplace
from cgmt.model.noise.student_t import StudentT

__all__ = ["GAUSSIAN", "MEAN_ABS_NORMAL", "Noise", "StudentT", "noise_named", "student_t"]

GAUSSIAN = Gaussian()


def noise_named(name: str, dof: float) -> Noise:
    laws = GAUSSIAN, student_t(dof), Laplace()
    return looked_up("noise", name, {law.name: law for law in laws})


def student_t(dof: float) -> StudentT:
    if scalar("dof", dof) <= 2:
        raise ArgumentError("dof", f"must be above 2, for a finite variance, got {dof:g}")
    return StudentT(float(dof))
