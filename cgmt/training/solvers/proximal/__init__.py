"""The proximal map of the whole objective, which splitting and the method of multipliers share."""
