"""The losses, one a file."""

from cgmt.model.losses.base import Loss, MarginLoss, RegressionLoss
from cgmt.model.losses.logistic import LogisticLoss
from cgmt.model.losses.squared import SquaredLoss

__all__ = ["LOGISTIC", "SQUARED", "Loss", "MarginLoss", "RegressionLoss"]

SQUARED = SquaredLoss()
LOGISTIC = LogisticLoss()
