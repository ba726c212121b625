"""Draw a figure of either paper by its name."""

from collections.abc import Callable
from functools import partial

from cgmt.checks.arguments import one_of, whole_number
from cgmt.plots.canvas import Plot
from cgmt.reproduce import data_models, diabetes, genotypes, javanmard, pivotal
from cgmt.reproduce.experiments import Run
from cgmt.reproduce.names import FIGURES
from cgmt.simulation.runner import Progress, StorePath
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
    """One of `cgmt.reproduce.names.FIGURES`, at the paper's size or `quick`. The other options are `simulate`'s."""
    all_models = ("isotropic", "latent", "fourier", "projection")
    drawers: dict[str, Callable[[Run], Plot]] = {
        "javanmard-1": javanmard.tradeoff,
        "javanmard-2": partial(javanmard.risk, (0.3, 0.5, 0.7, 0.8), 2.0),
        "javanmard-3": partial(javanmard.risk, (1.3, 1.5, 2, 10), 1.2),
        "javanmard-4": javanmard.double_descent,
        "ribeiro-1": diabetes.beside_lasso,
        "ribeiro-2": partial(data_models.thresholds, all_models[:1]),
        "ribeiro-3": diabetes.beside_ridge,
        "ribeiro-4": partial(data_models.errors, "train", all_models[:1]),
        "ribeiro-5": data_models.one_sample,
        "ribeiro-6": partial(genotypes.test_error, genotype_table),
        "ribeiro-thresholds": partial(data_models.thresholds, all_models),
        "ribeiro-training-error": partial(data_models.errors, "train", all_models),
        "ribeiro-test-error": partial(data_models.errors, "test", all_models),
        "ribeiro-pivotal": pivotal.against_noise,
    }
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, 1024)
    return drawers[one_of("name", name, FIGURES)](
        Run(quick, whole_number("seed", seed, 0), jobs, scheduler, store, progress)
    )
