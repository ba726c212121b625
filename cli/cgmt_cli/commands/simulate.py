"""cgmt simulate and cgmt compare, which take the same options."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import cgmt
from cgmt_cli import options
from cgmt_cli.output import note, progress_bar, show

if TYPE_CHECKING:
    from cgmt.output.columns import Row

_OPTIONS = options.group(
    options.numbers("--delta", "Samples per feature, n/p."),
    options.samples,
    options.features("Number of features.", "1000"),
    options.eps(),
    options.scales,
    options.eps_test("--eps"),
    options.model,
    options.estimator,
    options.trials,
    options.output_format,
)

_HOW_TO_READ = """\
z = (mean - theory) / standard error, so |z| up to about 3 is chance. At finite p the mean also has a
bias of order 1/p, larger near delta = 1 and near a phase boundary, which many trials will expose.
`agrees` allows 4 standard errors plus that bias, and is True only if that comes to at most 10%.
`gap` is the worst duality gap of any fit."""
_UNDECIDED_SHOWN = 5


@click.command(epilog=options.GRID_HELP)
@_OPTIONS
def simulate(output_format: str, **given: Any) -> None:
    """Train on random data, and measure SR and AR.

    \b
        cgmt simulate --delta 2 --eps 0.5 --p 1000 --trials 20
    """
    _run(cgmt.simulate, given, output_format)


@click.command(epilog=options.GRID_HELP)
@_OPTIONS
def compare(output_format: str, **given: Any) -> None:
    """Set the prediction beside real training, with z-scores.

    \b
        cgmt compare --delta 0.5,2 --eps 0.5
    """
    result = _run(cgmt.compare, given, output_format)
    note(_HOW_TO_READ)
    undecided = [row for row in result.rows() if row["agrees"] is None]
    for row in undecided[:_UNDECIDED_SHOWN]:
        note(_advice(row))
    if len(undecided) > _UNDECIDED_SHOWN:
        note(f"{len(undecided):,} settings are undecided in all; see the columns p_needed and trials_needed.")


def _advice(row: "Row") -> str:
    setting = ", ".join(f"{name} = {row[name]:g}" for name in ("delta", "eps", "penalty", "p") if name in row)
    remedies = [f"--{name} {row[f'{name}_needed']}" for name in ("p", "trials") if row.get(f"{name}_needed")]
    return f"Undecided at {setting}: this run could miss a 10% error. Try {' or '.join(remedies) or 'a larger --p'}."


def _run(study: Callable[..., "cgmt.Simulation"], given: dict[str, Any], output_format: str) -> "cgmt.Simulation":
    settings = options.settings(given, keep_p=True)
    try:
        with progress_bar() as progress:
            result = study(**settings, progress=progress)
    except cgmt.TrialError as error:
        show(error.result.columns(), output_format, error.result.figures)
        raise
    show(result.columns(), output_format, result.figures)
    return result
