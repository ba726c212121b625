"""The inverse of a symmetric matrix whose rows and columns come and go, kept up to date in packed storage."""

import numpy as np
from scipy.linalg import blas

from cgmt.arrays import Array

# A member with a smaller pivot depends on the others. It is a share of the diagonal entry, or of 1 if that is zero.
_LEAST_PIVOT = 1e-11


class PackedInverse:
    """Of the part of a matrix that belongs to the present members, of whom there can be `capacity` at once.

    Members are numbered below `count`. A vector has an entry for each number, and a last one of 0 for vacant slots.
    """

    def __init__(self, capacity: int, count: int) -> None:
        self._packed = np.zeros(capacity * (capacity + 1) // 2)
        self._capacity = capacity
        self._vacant = count
        self._member_in_slot = np.full(1, self._vacant)

    def solve(self, right: Array) -> Array:
        """The solution is zero outside the members."""
        members = self._member_in_slot
        solution = np.zeros_like(right)
        solution[members] = blas.dspmv(len(members), 1.0, self._packed, right[members])
        return solution

    def add(self, member: int, column: Array) -> bool:
        """Whether the member, with its column of the matrix, could join. It cannot if it depends on the others."""
        border = self.solve(column)
        pivot = column[member] - border @ column
        if not abs(pivot) > _LEAST_PIVOT * (column[member] or 1) or len(self._member_in_slot) == self._capacity:
            return False
        vacant_slots = np.flatnonzero(self._member_in_slot == self._vacant)
        if len(vacant_slots):
            self._member_in_slot[vacant_slots[0]] = member
        else:
            self._member_in_slot = np.append(self._member_in_slot, member)
        border[member] = -1
        self._add_outer_product(1 / pivot, border[self._member_in_slot])
        return True

    def remove(self, member: int) -> None:
        slots = np.arange(len(self._member_in_slot))
        slot = int(np.argmax(self._member_in_slot == member))
        later = np.maximum(slots, slot)
        entries = later * (later + 1) // 2 + np.minimum(slots, slot)  # where the slot's column is packed
        column = self._packed[entries]
        self._add_outer_product(-1 / column[slot], column)
        self._packed[entries] = 0
        self._member_in_slot[slot] = self._vacant

    def _add_outer_product(self, weight: float, vector: Array) -> None:
        blas.dspr(len(vector), weight, vector, self._packed, overwrite_ap=1)
