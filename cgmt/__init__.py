"""Adversarially trained linear regression: exact predictions, certified training, and their comparison."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that a prediction never waits for matplotlib or scikit-learn.
_NAMES_BY_MODULE = {
    "tables.two_classes": ["classify_table"],
    "simulation.generators": ["generate"],
    "reproduce.catalogue": ["paper_figure"],
    "training.train_classifier": ["SeparableError", "train_classifier"],
    "estimators.classifier": ["AdversarialClassifier"],
    "training.extensions.mapped": ["mapped_threshold", "train_mapped"],
    "training.extensions.pca": ["adversarial_pca"],
    "tables.fitting": ["fit_table"],
    "tables.forecast": ["forecast"],
    "tables.spectra": ["read_spectrum"],
    "tables.table": ["read_table"],
    "checks.errors": ["ConvergenceError"],
    "model.risks": ["risks"],
    "model.sparse": ["Sparse"],
    "model.spectrum": ["Spectrum"],
    "simulation.compare": ["compare"],
    "simulation.simulate": ["TrialError", "simulate"],
    "theory.isotropic.risks": ["recovery_radius", "small_eps_slope", "zero_radius"],
    "theory.planning.landmarks": ["double_descent_peak", "predict_threshold"],
    "theory.planning.plan": ["plan", "samples_needed"],
    "theory.planning.tuning": ["best_penalty", "best_radius"],
    "training.extensions.baselines": ["train_baseline"],
    "theory.isotropic.pareto": ["pareto"],
    "theory.predict": ["predict", "predict_baseline"],
    "theory.isotropic.saddle": ["saddle"],
    "estimators.regressors": ["AdversarialRegressor", "AdversarialRegressorCV"],
    "training.validation.regression": ["held_out_risks"],
    "training.extensions.bounds": [
        "interpolation_bounds",
        "min_norm_interpolator",
        "pivotal_radius",
        "prediction_error_bound",
        "robustness_bound",
    ],
    "training.path": ["train_path"],
    "training.extensions.perturbation": ["worst_case", "worst_perturbation"],
    "training.thresholds": ["thresholds"],
    "training.train": ["train"],
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from cgmt import plots as plots
    from cgmt.checks.errors import ConvergenceError as ConvergenceError
    from cgmt.estimators.classifier import AdversarialClassifier as AdversarialClassifier
    from cgmt.estimators.regressors import AdversarialRegressor as AdversarialRegressor
    from cgmt.estimators.regressors import AdversarialRegressorCV as AdversarialRegressorCV
    from cgmt.model.risks import risks as risks
    from cgmt.model.sparse import Sparse as Sparse
    from cgmt.model.spectrum import Spectrum as Spectrum
    from cgmt.reproduce.catalogue import paper_figure as paper_figure
    from cgmt.simulation.compare import compare as compare
    from cgmt.simulation.generators import generate as generate
    from cgmt.simulation.simulate import TrialError as TrialError
    from cgmt.simulation.simulate import simulate as simulate
    from cgmt.tables.fitting import fit_table as fit_table
    from cgmt.tables.forecast import forecast as forecast
    from cgmt.tables.spectra import read_spectrum as read_spectrum
    from cgmt.tables.table import read_table as read_table
    from cgmt.tables.two_classes import classify_table as classify_table
    from cgmt.theory.isotropic.pareto import pareto as pareto
    from cgmt.theory.isotropic.risks import recovery_radius as recovery_radius
    from cgmt.theory.isotropic.risks import small_eps_slope as small_eps_slope
    from cgmt.theory.isotropic.risks import zero_radius as zero_radius
    from cgmt.theory.isotropic.saddle import saddle as saddle
    from cgmt.theory.planning.landmarks import double_descent_peak as double_descent_peak
    from cgmt.theory.planning.landmarks import predict_threshold as predict_threshold
    from cgmt.theory.planning.plan import plan as plan
    from cgmt.theory.planning.plan import samples_needed as samples_needed
    from cgmt.theory.planning.tuning import best_penalty as best_penalty
    from cgmt.theory.planning.tuning import best_radius as best_radius
    from cgmt.theory.predict import predict as predict
    from cgmt.theory.predict import predict_baseline as predict_baseline
    from cgmt.training.extensions.baselines import train_baseline as train_baseline
    from cgmt.training.extensions.bounds import interpolation_bounds as interpolation_bounds
    from cgmt.training.extensions.bounds import min_norm_interpolator as min_norm_interpolator
    from cgmt.training.extensions.bounds import pivotal_radius as pivotal_radius
    from cgmt.training.extensions.bounds import prediction_error_bound as prediction_error_bound
    from cgmt.training.extensions.bounds import robustness_bound as robustness_bound
    from cgmt.training.extensions.mapped import mapped_threshold as mapped_threshold
    from cgmt.training.extensions.mapped import train_mapped as train_mapped
    from cgmt.training.extensions.pca import adversarial_pca as adversarial_pca
    from cgmt.training.extensions.perturbation import worst_case as worst_case
    from cgmt.training.extensions.perturbation import worst_perturbation as worst_perturbation
    from cgmt.training.path import train_path as train_path
    from cgmt.training.thresholds import thresholds as thresholds
    from cgmt.training.train import train as train
    from cgmt.training.train_classifier import SeparableError as SeparableError
    from cgmt.training.train_classifier import train_classifier as train_classifier
    from cgmt.training.validation.regression import held_out_risks as held_out_risks
else:
    __all__ = sorted(_MODULE_BY_NAME)

    def __getattr__(name: str) -> Any:
        if name == "plots":
            return import_module("cgmt.plots")
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module 'cgmt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cgmt.{_MODULE_BY_NAME[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted([*_MODULE_BY_NAME, "plots", "__version__"])
