"""The coefficient side of each attack, one a file."""

from collections.abc import Callable

from cgmt.model.attacks import L2, LINF, Attack
from cgmt.model.populations import Groups
from cgmt.theory.general.coefficients.base import PopulationSide
from cgmt.theory.general.coefficients.lasso import LassoSide
from cgmt.theory.general.coefficients.ridge import RidgeSide

COEFFICIENT_SIDES: dict[Attack, Callable[[Groups], PopulationSide]] = {L2: RidgeSide, LINF: LassoSide}
