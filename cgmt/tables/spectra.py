"""A covariance spectrum from its name or from a file."""

from __future__ import annotations

from pathlib import Path

from cgmt.checks.errors import ArgumentError
from cgmt.model.spectrum import Spectrum
from cgmt.tables.table import TableSource

_MAX_BYTES = 10**8
_FORMULAS = {"power": Spectrum.power, "ar1": Spectrum.ar1}


def read_spectrum(source: TableSource) -> Spectrum:
    """A covariance spectrum from its name or from a table, as `--spectrum` takes it.

    Parameters
    ----------
    source : str, path or DataFrame
        "power:EXPONENT", "ar1:RHO", or a table in any form that `read_table` takes, with a column of eigenvalues, and
        optionally one of their alignments.

    Returns
    -------
    Spectrum
        With `eigenvalues` and `alignment`.

    Examples
    --------
    >>> len(cgmt.read_spectrum("power:1").eigenvalues)
    100
    """
    is_path = isinstance(source, str | Path)
    try:
        if isinstance(source, str | Path):
            name, _, parameter = str(source).partition(":")
            if name in _FORMULAS and not Path(source).exists():
                return _FORMULAS[name](float(parameter))
            _check_file(Path(source))
        from cgmt.tables.spectrum_table import read_spectrum_table  # a formula needs no polars

        return read_spectrum_table(source)
    except (ValueError, OSError) as error:
        problem = getattr(error, "problem", str(error))
        raise ArgumentError("spectrum", f"{source}: {problem}" if is_path else problem) from None


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise ValueError("it is not a file, power:EXPONENT or ar1:RHO")
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"the limit is {_MAX_BYTES / 1e6:.0f} MB")
