"""A covariance spectrum from its name or from a file."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from cgmt.checks.errors import ArgumentError
from cgmt.model.spectrum import Spectrum
from cgmt.tables.reading.cells import decimal_mark, number_in
from cgmt.tables.reading.header import key

_MAX_BYTES = 10**8
_HEADERS = (["eigenvalue"], ["eigenvalue", "alignment"], ["alignment", "eigenvalue"])
# A spreadsheet's error value also starts with "#": #DIV/0!, #N/A, #WERT!, or the ### of a narrow column. It is a
# whole cell with no lower-case letter, so the line ends after it, or goes on to another cell.
_ERROR_VALUE = re.compile(r"#[¡¿]?[^\W\d_][^\s,;]*(?=\s*$|\s*[,;]|\s+[-+.#\d])|##+(?=[,;\t])")


def read_spectrum(source: str) -> Spectrum:
    """A covariance spectrum from its name or from a file, as `--spectrum` takes it.

    Parameters
    ----------
    source : str
        "power:EXPONENT", "ar1:RHO", or the path of a text file with an eigenvalue on each line, and optionally its
        alignment beside it.

    Returns
    -------
    Spectrum
        With `eigenvalues` and `alignment`.

    Examples
    --------
    >>> len(cgmt.read_spectrum("power:1").eigenvalues)
    100
    """
    name, _, parameter = source.partition(":")
    try:
        if name in ("power", "ar1") and not Path(source).exists():
            return (Spectrum.power if name == "power" else Spectrum.ar1)(float(parameter))
        if not Path(source).is_file():
            raise ValueError("it is not a file, power:EXPONENT or ar1:RHO")
        if Path(source).stat().st_size > _MAX_BYTES:
            raise ValueError(f"the limit is {_MAX_BYTES / 1e6:.0f} MB")
        return _parse(Path(source).read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise ArgumentError("spectrum", f"{source}: {getattr(error, 'problem', error)}") from None


def _without_comment(line: str) -> str:
    start = line.find("#")
    if start < 0:
        return line
    cell = _ERROR_VALUE.match(line, start)
    return line if cell and cell[0] == cell[0].upper() else line[:start]


def _parse(text: str) -> Spectrum:
    lines = [(row, _without_comment(line.replace('"', "")).strip()) for row, line in enumerate(text.splitlines(), 1)]
    lines = [(row, line.strip(",;")) for row, line in lines if line.strip(",; \t")]
    headers = [[key(word).removesuffix("s") for word in re.split(r"[\s,;]+", line)] for _, line in lines[:20]]
    position = next((index for index, words in enumerate(headers) if words in _HEADERS), None)
    header, lines = (None, lines) if position is None else (headers[position], lines[position + 1 :])
    # A comma is a decimal mark if something else separates the columns, or if there is only one column.
    has_decimal_commas = header == ["eigenvalue"] or any(re.search(r";|[^,\s]\s+[^,\s]", line) for _, line in lines)
    rows = [(row, re.split(r"[\s;]+" if has_decimal_commas else r"[\s,]+", line)) for row, line in lines]
    if header is None and not has_decimal_commas and any(re.fullmatch(r"\d+,\d+", line) for _, line in lines):
        raise ValueError(
            "a comma could be a decimal mark or a separator: add the header eigenvalue or eigenvalue,alignment"
        )
    mark = decimal_mark(rows, ".")
    width = len(header or rows[0][1]) if rows else 0
    values = []
    for row, cells in rows:
        numbers = [number_in(cell, mark) for cell in cells]
        if len(cells) != width or any(number is None or np.isnan(number) for number in numbers):
            raise ValueError(
                f"row {row} should hold {width} number{'s' * (width > 1)}, but has {' '.join(cells)[:40]!r}"
            )
        values.append(numbers)
    table = np.array(values, dtype=float)
    if not rows or (width > 2 and len(rows) > 1):
        raise ValueError("it should have a column of eigenvalues, and optionally one of alignments")
    if header is None and len(rows) == 1:
        return Spectrum(table[0])
    columns = dict(zip(header or ("eigenvalue", "alignment"), table.T, strict=False))
    return Spectrum(columns["eigenvalue"], columns.get("alignment"))
