"""cgmt plan"""

from typing import Any

import click

import cgmt
from cgmt.checks.errors import ConvergenceError
from cgmt_cli import options
from cgmt_cli.output import show

_MAX_PLANS = 1000


@click.command(epilog=options.GRID_HELP)
@options.delta()
@options.samples
@options.features("Number of features, to turn ratios into sample counts.")
@options.scales
@options.eps_test("0.5")
@options.numbers("--lam", "Weight of SR in lam*SR + AR; inf for SR alone.", "0")
@options.numbers("--target-ar", "Find the fewest samples that reach this AR.")
@options.numbers("--target-sr", "Find the fewest samples that reach this SR.")
@options.model
@options.output_format
def plan(output_format: str, **given: Any) -> None:
    """Choose a training radius, and see how much data a target needs.

    \b
        cgmt plan --delta 2
        cgmt plan --delta 2 --p 500 --target-ar 1.9
    """
    import numpy as np

    from cgmt.checks.arguments import check_size
    from cgmt.output.columns import stack

    settings = options.settings(given, keep_p=True)
    axes = [name for name, value in settings.items() if isinstance(value, np.ndarray)]
    points = np.broadcast(*(settings[name] for name in axes), 0)
    check_size(" and ".join(axes), points.size, _MAX_PLANS)
    plans = []
    failures = []
    for point in points:
        varied = dict(zip(axes, point, strict=False))
        try:
            plans.append(cgmt.plan(**{**settings, **varied}))
        except ConvergenceError as error:  # the other rows are still wanted
            where = ", ".join(f"{name} = {value:g}" for name, value in varied.items())
            failures.append(f"no plan for {where}: {error}" if where else str(error))
    if plans and output_format == "table":
        click.echo("\n\n".join(map(_describe, plans)))
    elif plans:
        show(stack([each.columns() for each in plans]), output_format)
    if failures:
        raise ConvergenceError("; ".join(failures))


def _describe(plan: "cgmt.Plan") -> str:
    import numpy as np

    from cgmt.output.formats import format_table

    goal = "AR" if plan.lam == 0 else "SR" if plan.lam == np.inf else f"{plan.lam:g}*SR + AR"
    lines = [f"delta = {plan.delta:g}, sigma = {plan.sigma:g}, signal = {plan.signal:g}, eps_test = {plan.eps_test:g}"]
    if plan.advice == "train":
        lines.append(f"For the least {goal}, train with eps = {plan.eps:.4g}.")
    else:
        lines.append(f"For the least {goal}, predict zero: no training radius does better.")
    rows = [
        ("adversarial training", f"eps = {plan.eps:.4g}", plan.sr, plan.ar),
        ("no adversarial training", "eps = 0", plan.untrained_sr, plan.untrained_ar),
        ("tuned ridge", f"penalty = {plan.ridge_penalty:.4g}", plan.ridge_sr, plan.ridge_ar),
        *[("best of all estimators", "", plan.bound_sr, plan.bound_ar)] * (plan.bound_sr is not None),
    ]
    columns = dict(zip(("estimator", "setting", "sr", "ar"), np.array(rows, dtype=object).T, strict=True))
    lines += ["", format_table(columns, plan.figures), ""]
    if plan.peak_delta:
        lines.append(f"At that radius SR peaks at delta = {plan.peak_delta:.4g} (p/n = {1 / plan.peak_delta:.4g}).")
    elif plan.advice == "train":
        lines.append("At that radius SR has no double-descent peak.")
    if plan.interpolation:
        lines.append(f"With this many samples, radii up to about {plan.interpolation:.3g} interpolate them.")
    if plan.needed_delta == "unreachable":
        lines.append(f"The target {plan.target:g} is unreachable: the limit with unlimited data is {plan.limit:.7g}.")
    elif plan.needed_delta == 0:
        lines.append(f"The target {plan.target:g} needs no data: predicting zero meets it.")
    elif plan.needed_delta:
        count = f" (n = {plan.needed_n:,})" if plan.needed_n else ""
        lines.append(
            f"The target {plan.target:g} needs delta = {plan.needed_delta:.5g}{count} and eps = {plan.needed_eps:.4g}."
        )
    return "\n".join(lines).rstrip()
