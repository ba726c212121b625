"""Numbers as people write them in a cell: with thousands marks, a decimal comma, a currency sign or a unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cgmt.arrays import Array, Flags

# As programs write them. Any other letter case counts too, at a lower speed.
MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "?", ".")
_MISSING_KEYS = ["", "nan", *(mark.lower() for mark in MISSING_MARKS)]
# Such as #DIV/0! and #NAME?, in any language. A colour such as #FF0000 is none.
_SPREADSHEET_ERROR = r"^#(?:[¡¿]?[\p{Lu}/0]+[!?]|NV|N/[BD])$"

CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|(?:kr|Rs)\.?"
_UNIT = r"[%‰]|[°\p{L}][\p{L}/²³]*"
_OTHER_GROUPING = " \u00a0\u202f'’"
_SIGN = r"[-+−]"
# The digits of a cell that has one number, after no word but a currency's code.
_BARE_NUMBER = rf"^(?:[^0-9A-Za-z.,]|[A-Z]{{1,3}}[ $])*([0-9.,{_OTHER_GROUPING}]*[0-9](?:[eE]{_SIGN}?[0-9]+)?)[^0-9]*$"
_ENDS_IN_A_WORD = r"[A-Za-z][^0-9]*$"
_ENDS_IN_A_UNIT = r"[0-9] ?[°µA-Za-z][A-Za-z/²³.]{0,5}$"
_MONTH_AND_YEAR = r"^(?:0?[1-9]|1[0-2])\.(?:19|20)[0-9][0-9]$"


def _digits(decimal: str) -> str:
    grouping = ("," if decimal == "." else ".") + _OTHER_GROUPING
    whole = rf"[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+|[0-9]*"
    return rf"(?P<whole>{whole})(?:[{decimal}](?P<fraction>[0-9]*))?(?:[eE](?P<exponent>{_SIGN}?[0-9]+))?"


def _grammar(decimal: str) -> str:
    return (
        rf"^(?P<opening>\()?(?P<sign>{_SIGN})?(?:(?P<before>{CURRENCY})\s*(?P<late_sign>{_SIGN}|\()?\s*)?"
        rf"{_digits(decimal)}\s*(?P<after>{CURRENCY}|{_UNIT})?(?P<closing>\))?$"
    )


class Marks(NamedTuple):
    """For each of some cells, what it shows of the decimal mark. A cell such as 1,234 is `doubtful`.

    One such as 1,5 kg only hints at it, since 1.6 TDI may be the name of a car in any country.
    """

    point: Flags
    comma: Flags
    doubtful: Flags
    hints_at_point: Flags
    hints_at_comma: Flags


def parse_numbers(texts: pl.Series, decimal: str) -> pl.DataFrame:
    """The `value` of each text, or null if it is no finite number, and its currency sign or `unit`, or ""."""
    parts = texts.str.strip_chars().str.extract_groups(_grammar(decimal)).struct.unnest()
    whole = pl.col("whole").str.replace_all("[^0-9]", "")
    fraction = pl.col("fraction").fill_null("")
    exponent = pl.col("exponent").str.replace("−", "-").fill_null("0")
    size = pl.concat_str(whole, pl.lit("."), fraction, pl.lit("e"), exponent).cast(pl.Float64, strict=False)

    # Accountants put a negative amount in brackets.
    is_bracketed = pl.col("opening").is_not_null() | pl.col("late_sign").eq_missing("(")
    sign = pl.coalesce("sign", pl.col("late_sign").replace("(", None))
    # And they write nothing as $ -.
    size = pl.when(pl.col("late_sign").eq_missing("-") & (whole + fraction == "")).then(0.0).otherwise(size)
    is_negative = is_bracketed | (sign.fill_null("+") != "+")
    is_well_formed = (is_bracketed == pl.col("closing").is_not_null()) & ~(is_bracketed & sign.is_not_null())
    value = pl.when(is_well_formed & size.is_finite()).then(pl.when(is_negative).then(-size).otherwise(size))
    unit = pl.when(value.is_not_null()).then(pl.concat_str("before", "after", ignore_nulls=True))
    return parts.select(value=value, unit=unit.fill_null(""))


def plain_numbers(texts: pl.Expr, decimal: str) -> pl.Expr:
    """The quick part of `parse_numbers`: null for a cell with more in it than a sign, digits and the decimal mark."""
    texts = texts.str.strip_chars()
    if decimal == ",":
        texts = texts.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = texts.cast(pl.Float64, strict=False)
    return pl.when(numbers.is_finite()).then(numbers)


def are_missing(texts: pl.Series) -> Flags:
    stripped = texts.str.strip_chars()
    is_missing = stripped.str.to_lowercase().is_in(_MISSING_KEYS) | stripped.str.contains(_SPREADSHEET_ERROR)
    return is_missing.fill_null(True).to_numpy()


def marks_in(texts: pl.Series) -> Marks:
    stripped = texts.fill_null("").str.strip_chars()
    has_mark = (stripped.str.contains("[.,][0-9]") & ~stripped.str.contains(_MONTH_AND_YEAR)).to_numpy()
    has_word = stripped.str.contains(_ENDS_IN_A_WORD).to_numpy()
    has_unit = stripped.str.contains(_ENDS_IN_A_UNIT).to_numpy()
    # Only the digits and their marks count here, and without a unit the patterns are far quicker to compile.
    bare = stripped.str.extract(_BARE_NUMBER).fill_null("")
    fits_point = has_mark & bare.str.contains(f"^{_digits('.')}$").to_numpy()
    fits_comma = has_mark & bare.str.contains(f"^{_digits(',')}$").to_numpy()
    return Marks(
        point=fits_point & ~fits_comma & ~has_word,
        comma=fits_comma & ~fits_point & ~has_word,
        doubtful=fits_point & fits_comma,
        hints_at_point=fits_point & ~fits_comma & has_unit,
        hints_at_comma=fits_comma & ~fits_point & has_unit,
    )


def numbers_in_rows(rows: Sequence[Sequence[str]], width: int) -> Array:
    """The first cells of a few rows, under whichever decimal mark suits each. NaN is a cell that is no number."""
    texts = flattened(rows, width)
    plain = pl.col("cell").str.replace(",", ".", literal=True)
    numbers = texts.to_frame("cell").select(plain_numbers(plain, ".")).to_series()
    return np.array(numbers.to_numpy(), dtype=np.float64).reshape(len(rows), width)


def flattened(rows: Sequence[Sequence[str]], width: int) -> pl.Series:
    """Row by row, each cut or padded to the width."""
    padding = [""] * width
    return pl.Series([cell for row in rows for cell in [*row, *padding][:width]], dtype=pl.String)
