"""What either solver finds out about an estimator in the limit."""

from typing import NamedTuple

from cgmt.arrays import Numbers


class Limit(NamedTuple):
    """The outputs of a `Prediction`, with the phase as its number, and NaN for a rate that is not defined."""

    sr: Numbers
    ar: Numbers
    norm: Numbers
    phase: Numbers
    support: Numbers | None = None
    tpr: Numbers | None = None
    fpr: Numbers | None = None
