"""What `cgmt fit` prints: first what to judge the model by, then its largest coefficients, then how it was found."""

from collections.abc import Iterator
from typing import Any

import click

import cgmt
from cgmt_cli.output import note, show

_COEFFICIENTS_SHOWN = 15
# A held-out risk is known to far fewer figures than a coefficient is computed to.
_RISK_FIGURES = 4
_JUDGED_BY = (
    "held_out_loss",
    "loss_baseline",
    "sr",
    "sr_se",
    "sr_baseline",
    "r2",
    "accuracy",
    "majority",
    "robust_accuracy",
)
_PROBLEM = ("n", "p", "attack", "eps", "eps_test", "interpolation", "zero", "positive", "gap", "rounding_gap")


def report(result: "cgmt.TableFit | cgmt.TableClassifier", output_format: str, settings: dict[str, Any]) -> None:
    verdict = _verdict(result)
    if output_format == "table":
        _show_tables(result, verdict)
    else:
        _show_records(result, output_format)
        if verdict:
            note(verdict)
    note(_how_it_was_found(result, settings))
    if getattr(result, "separable", False):
        note("The classes are separable at this radius, so the loss has no minimiser. This fit separates them.")
    if result.rounding_gap:
        note("Floating point cannot prove a smaller gap at a radius so small beside the columns' values.")


def _verdict(result: "cgmt.TableFit | cgmt.TableClassifier") -> str | None:
    if isinstance(result, cgmt.TableClassifier):
        return None if result.beats_the_majority else "The model is no better than predicting the larger class."
    if result.beats_the_mean:
        return None
    reason = ": its gain is within chance" if result.gain > 0 else ""
    return f"The model is no better than predicting the {'mean' if result.loss_baseline is None else 'median'}{reason}."


def _show_records(result: "cgmt.TableFit | cgmt.TableClassifier", output_format: str) -> None:
    """One for each coefficient, with the rest of the report in every one."""
    import numpy as np

    summary = {name: column.repeat(result.p + 1) for name, column in result.columns().items()}
    standardized = np.array([None, *result.standardized.tolist()])
    show({**result.coefficients(), **summary, "standardized": standardized}, output_format)


def _show_tables(result: "cgmt.TableFit | cgmt.TableClassifier", verdict: str | None) -> None:
    import numpy as np

    summary = result.columns()
    show({name: summary[name] for name in _JUDGED_BY if name in summary}, "table", _RISK_FIGURES)
    if verdict:
        click.echo(verdict)
    if isinstance(result, cgmt.TableFit):
        risks = dict(sorted({**result.ar_at, result.eps_test: result.ar}.items()))
        click.echo()
        show({"eps_test": np.array(list(risks)), "ar": np.array(list(risks.values()))}, "table", _RISK_FIGURES)

    click.echo()
    show(result.largest_coefficients(_COEFFICIENTS_SHOWN), "table", result.figures)
    if result.p > _COEFFICIENTS_SHOWN:
        click.echo(f"... the largest of {np.count_nonzero(result.coef):,} that are not zero; -o FILE saves them all")
    click.echo()
    show({name: summary[name] for name in _PROBLEM if name in summary}, "table", result.figures)


def _how_it_was_found(result: "cgmt.TableFit | cgmt.TableClassifier", settings: dict[str, Any]) -> str:
    intercept = "with an intercept" if settings["intercept"] else "without an intercept"
    units = (
        "standardised columns, so radii are in standard deviations"
        if settings["standardize"]
        else "the columns as they are"
    )
    lines = [
        f"Fitted {intercept} on {units}; coef is in the table's own units.",
        f"Rows were held out by {result.method}",
    ]
    if result.candidates > 1:
        lines[-1] += f"; eps is the best of {result.candidates} radii on them, which flatters it a little."
    elif isinstance(settings["eps"], str) and settings["eps"] == "pivotal":
        lines[-1] += "; eps is the pivotal radius, and --eps cv searches for a better one."
    else:
        lines[-1] += "."
    return "\n".join([*lines, *_options_in_force(result)])


def _options_in_force(result: "cgmt.TableFit | cgmt.TableClassifier") -> Iterator[str]:
    from cgmt.tables.findings import shortened

    if result.loss not in ("squared", "logistic"):
        yield f"The loss is {result.loss}{', and the radii competed on it' if result.candidates > 1 else ''}."
    if result.weight_decay:
        yield f"The weight decay is {result.weight_decay:g}."
    radii = result.column_radii
    if fixed := [repr(name) for name, radius in radii.items() if not radius]:
        yield f"No attack moves {shortened(fixed)}."
    if own := [f"{name!r} by up to {radius:g}" for name, radius in radii.items() if radius]:
        yield f"Every attack moves {shortened(own)}; eps and eps_test are for the other columns."
