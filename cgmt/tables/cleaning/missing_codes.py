"""Numbers such as −999 that stand for a missing cell. Only one that is far from a column's other values is refused."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices
from cgmt.tables.findings import MOST_IN_REMEDY, Findings, named, numbered, one_or_list


def _codes() -> Array:
    nines = [10.0**digits - 1 for digits in range(2, 11)]
    with_decimals = [whole + fraction for whole in nines[:4] for fraction in (0.9, 0.99, 0.999)]
    # Surveys have one for each reason: 998 for "does not know", 777 for "refused".
    reasons = [code for whole in nines[1:6] for code in (whole - 1, whole - 2, whole / 9 * 8, whole / 9 * 7)]
    limits = [2.0**15 - 1, 2.0**15, 2.0**31 - 1, 2.0**16 - 1, 2.0**31, 2.0**32 - 1]
    huge = [1e20, 1e30, 1e35, 1e36, 1e38, 1e99, 9.96921e36, 3.4028235e38]
    sizes = np.array([*nines, *with_decimals, *reasons, *limits, *huge])
    return np.sort(np.concatenate([sizes, -sizes, [-9, -77, -88, -98, -666, -999.25, 88, 97, 98]]))


_CODES = _codes()
# Single precision keeps a code to this share of itself. Whole codes have to match to the unit.
_ROUNDING = 1e-7
# Up to this size a positive number is an ordinary count or score, unless it is so many times the others' span away.
_SMALL_CODE = 100
_FAR_IF_SMALL = 5
# A larger one is refused at so many spans; if it repeats, at one; and if it repeats among fractions, at a tenth.
_FAR = 3
_FAR_AMONG_FRACTIONS = 0.1
# Prices end in 9, so beside one that does, 999 has to be this far.
_FAR_AMONG_PRICES = 10


class Others(NamedTuple):
    """The values of a column that are no code."""

    low: float
    high: float
    has_fractions: bool = False


class Suspect(NamedTuple):
    code: float
    name: str
    row_numbers: Indices
    others: Others


def could_be_code(values: Array) -> Flags:
    return ~np.isnan(_nearest_codes(values))


def _nearest_codes(values: Array) -> Array:
    """NaN for a value that is none."""
    above = np.clip(np.searchsorted(_CODES, values), 1, len(_CODES) - 1)
    with np.errstate(invalid="ignore"):
        is_nearer_below = values - _CODES[above - 1] < _CODES[above] - values
        nearest = _CODES[above - is_nearer_below]
        is_whole = (np.abs(nearest) < 2**32) & (nearest == np.round(nearest))
        is_code = np.abs(values - nearest) <= np.where(is_whole, 0, _ROUNDING * np.abs(nearest))
    return np.where(is_code, nearest, np.nan)


def suspects(name: str, values: Array, row_numbers: Indices, others: Others | None = None) -> Iterator[Suspect]:
    """A saved model knows the `others` from its training rows."""
    codes = _nearest_codes(values)
    if others is None:
        rest = values[np.isnan(codes) & np.isfinite(values)]
        if not len(rest):
            return
        others = Others(rest.min(), rest.max(), has_fractions=bool(np.any(rest != np.round(rest))))
    for code in np.unique(codes[~np.isnan(codes)]).tolist():
        rows = row_numbers[codes == code]
        if _stands_apart(code, len(rows), others):
            yield Suspect(code, name, rows, others)


def _stands_apart(code: float, count: int, others: Others) -> bool:
    span = others.high - others.low
    distance = max(others.low - code, code - others.high)
    if distance <= 0 or span == 0:  # with two values, it makes no difference what they are
        return False
    spans = distance / span
    repeats = count > 1
    if code < 0:
        is_only_negative = others.low >= 0 and (repeats or code <= -_SMALL_CODE + 1)
        needed = 0.5 if code > -_SMALL_CODE else _FAR_AMONG_FRACTIONS
        return is_only_negative or spans > 1 or (repeats and spans > needed)
    if code < others.low:
        return False
    if f"{others.high:.10g}".endswith("9") and others.high > _SMALL_CODE / 10:
        return spans > _FAR_AMONG_PRICES and (code > _SMALL_CODE or others.low > 0)
    if code < _SMALL_CODE:
        # A count starts at 0, and may well be capped at 99.
        return others.low > 0 and spans > _FAR_IF_SMALL
    return spans > _FAR or (repeats and spans > (_FAR_AMONG_FRACTIONS if others.has_fractions else 1))


def refuse_codes(found: Sequence[Suspect], findings: Findings) -> None:
    by_code: defaultdict[float, list[Suspect]] = defaultdict(list)
    for suspect in found:
        by_code[suspect.code].append(suspect)
    for code, same in by_code.items():
        first = same[0]
        text = f"{code:.10g}"
        names = [suspect.name for suspect in same]
        problem = (
            f"{named('column', names[:1])} has {text} in {numbered(first.row_numbers)}, which may stand for a missing "
            f"cell, since its other values are from {first.others.low:.6g} to {first.others.high:.6g}"
        )
        if len(names) > 1:
            problem += f"; it is also in {named('column', names[1:])}"
        # Another column may hold a true 999, but hardly a true -999.
        is_few = len(names) <= MOST_IN_REMEDY
        marks = [f"{name}={text}" for name in names] if is_few and code > -_SMALL_CODE else [text]
        as_data = {"keep": one_or_list(names)} if is_few else None
        findings.refuse(problem, {"na": one_or_list(marks), "missing": "drop-rows"}, as_data)
