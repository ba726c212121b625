"""cgmt pareto"""

from typing import Any

import click

import cgmt
from cgmt_cli import options
from cgmt_cli.grids import parse_numbers
from cgmt_cli.output import show

_WEIGHTS = "0,0.1,0.3,1,3,10,100"


@click.command(epilog=options.GRID_HELP)
@options.delta("inf")
@options.sizes
@options.scales
@options.eps_test("0.5")
@options.numbers("--lam", "Weight of SR in lam*SR + AR.", _WEIGHTS)
@options.digits
@options.output_format
def pareto(output_format: str, **given: Any) -> None:
    """List the best tradeoffs that any estimator can reach.

    Each row minimises lam*SR + AR. `shrink` is the best multiple of the true coefficients (at finite
    --delta, of their posterior mean), and `matching_eps` the training radius that gets there with
    unlimited data.

    \b
        cgmt pareto --lam 0,1,5
        cgmt pareto --lam 0 --delta 2
    """
    given["lam"] = given["lam"] or parse_numbers(_WEIGHTS)
    show(cgmt.pareto(**options.settings(given, needs_delta=False)).columns(), output_format)
