"""Draw a figure of either paper by its name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from cgmt.checks.arguments import one_of, whole_number
from cgmt.plots.canvas import Plot
from cgmt.reproduce import diabetes, error_curves, genotypes, javanmard, one_sample, pivotal, threshold_growth
from cgmt.reproduce.experiments import Run
from cgmt.reproduce.names import FIGURES
from cgmt.simulation.resume import Execution, Progress, StorePath
from cgmt.tables.table import Table


def paper_figure(
    name: str,
    *,
    quick: bool = False,
    genotype_table: Table | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StorePath = None,
    progress: Progress | None = None,
) -> Plot:
    """Draw a figure of Javanmard et al. (2020) or of Ribeiro et al. (2023). Most of the latter need the extra "data".

    Parameters
    ----------
    name : str
        A key of `cgmt.reproduce.names.FIGURES`, such as "javanmard-1" or "ribeiro-4".
    quick : bool, default False
        Whether to take small sizes and few draws, in place of the paper's.
    genotype_table : Table, optional
        The markers and the trait for "ribeiro-6". By default they are simulated.
    seed, jobs, scheduler, store, progress
        As in `simulate`.

    Returns
    -------
    plots.Plot
        With the first panel as `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> cgmt.paper_figure("ribeiro-5").save("one-sample.pdf")
    """
    all_models = ("isotropic", "latent", "fourier", "projection")
    drawers: dict[str, Callable[[Run], Plot]] = {
        "javanmard-1": javanmard.tradeoff,
        "javanmard-2": partial(javanmard.risk, (0.3, 0.5, 0.7, 0.8), 2.0),
        "javanmard-3": partial(javanmard.risk, (1.3, 1.5, 2, 10), 1.2),
        "javanmard-4": javanmard.double_descent,
        "ribeiro-1": diabetes.beside_lasso,
        "ribeiro-2": partial(threshold_growth.against_width, all_models[:1]),
        "ribeiro-3": diabetes.beside_ridge,
        "ribeiro-4": partial(error_curves.against_strength, "train", all_models[:1]),
        "ribeiro-5": one_sample.shortfall,
        "ribeiro-6": partial(genotypes.test_error, genotype_table),
        "ribeiro-thresholds": partial(threshold_growth.against_width, all_models),
        "ribeiro-training-error": partial(error_curves.against_strength, "train", all_models),
        "ribeiro-test-error": partial(error_curves.against_strength, "test", all_models),
        "ribeiro-pivotal": pivotal.against_noise,
    }
    run = Run(quick, whole_number("seed", seed, 0), Execution(jobs, scheduler, store, progress))
    return drawers[one_of("name", name, FIGURES)](run)
