"""The losses, one a file, and their names."""

import math

from cgmt.checks.errors import ArgumentError
from cgmt.model.losses.absolute import AbsoluteLoss
from cgmt.model.losses.base import Loss, MarginLoss, RegressionLoss
from cgmt.model.losses.consistency import check_consistency
from cgmt.model.losses.hinge import HingeLoss, MaxMarginLoss
from cgmt.model.losses.huber import HuberLoss
from cgmt.model.losses.logistic import LogisticLoss
from cgmt.model.losses.squared import SquaredLoss

__all__ = [
    "LOGISTIC",
    "SQUARED",
    "HingeLoss",
    "Loss",
    "MarginLoss",
    "MaxMarginLoss",
    "RegressionLoss",
    "margin_loss",
    "regression_loss",
]

SQUARED = SquaredLoss()
LOGISTIC = LogisticLoss()
_OF_RESIDUALS = {loss.name: loss for loss in (SQUARED, AbsoluteLoss())}
_OF_MARGINS = {loss.name: loss for loss in (LOGISTIC, HingeLoss(), MaxMarginLoss())}


def regression_loss(loss: str | RegressionLoss) -> RegressionLoss:
    """From a name, or the user's own object."""
    if isinstance(loss, RegressionLoss):
        check_consistency(loss)
        return loss
    if isinstance(loss, str) and loss in _OF_RESIDUALS:
        return _OF_RESIDUALS[loss]
    if isinstance(loss, str) and loss.partition(":")[0] == "huber":
        return HuberLoss(_huber_width(loss))
    raise _unknown(loss, "squared, huber:C, absolute or a cgmt.RegressionLoss() for a regression")


def margin_loss(loss: str | MarginLoss) -> MarginLoss:
    """From a name, or the user's own object."""
    if isinstance(loss, MarginLoss):
        check_consistency(loss)
        return loss
    if isinstance(loss, str) and loss in _OF_MARGINS:
        return _OF_MARGINS[loss]
    raise _unknown(loss, "logistic, hinge, max-margin or a cgmt.MarginLoss() for a classifier")


def _huber_width(name: str) -> float:
    try:
        width = float(name.partition(":")[2])
    except ValueError:
        width = math.nan
    if not 0 < width < math.inf:
        raise ArgumentError("loss", f"must give a positive width in the target's units, as in huber:1.5, got {name!r}")
    return width


def _unknown(loss: object, choices: str) -> ArgumentError:
    return ArgumentError("loss", f"must be {choices}, got {loss!r}")
