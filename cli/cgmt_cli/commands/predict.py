"""cgmt predict"""

from typing import Any

import click

import cgmt
from cgmt_cli import options
from cgmt_cli.output import show


@click.command(epilog=options.GRID_HELP)
@options.delta()
@options.sizes
@options.eps()
@options.scales
@options.eps_test("--eps")
@options.model
@options.estimator
@click.option("--saddle", is_flag=True, help="Add the five variables of the minimax, and the size of its gradient.")
@options.choice("--method", "reduced minimax", "Solve one scalar equation, or the paper's minimax literally.")
@options.digits
@options.output_format
def predict(saddle: bool, output_format: str, **given: Any) -> None:
    """Predict SR and AR after adversarial training.

    The values are exact in the limit of many samples and features.

    \b
        cgmt predict --delta 2 --eps 0.5
        cgmt predict --delta 0.5,2 --eps 0:1:11 --format csv
        cgmt predict --delta 0.5 --eps 2 --attack linf --sparsity 0.05
    """
    settings = options.settings(given)
    estimator = settings.pop("estimator", "adversarial")
    is_special = saddle or given["method"] or given["digits"] is not None
    if is_special and not (estimator == "adversarial" and _has_one_root(settings)):
        raise click.UsageError("--saddle, --method and --digits are for l2 adversarial training on isotropic features")
    prediction = (
        cgmt.predict(**settings) if estimator == "adversarial" else cgmt.predict_baseline(estimator, **settings)
    )
    columns = dict(prediction.columns())
    if saddle:
        point = {name: getattr(prediction, name) for name in ("delta", "eps", "sigma", "signal")}
        solver = {name: settings[name] for name in ("method", "digits") if name in settings}
        columns.update(cgmt.saddle(**point, **solver).columns())
    show(columns, output_format)


def _has_one_root(settings: dict[str, Any]) -> bool:
    from cgmt.model.scenario import scenario_of

    return scenario_of(settings.get("attack", "l2"), settings.get("test_attack"), settings.get("model")).has_one_root
