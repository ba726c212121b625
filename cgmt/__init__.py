"""Adversarially trained linear regression: exact predictions, certified training, and their comparison."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that a prediction never waits for matplotlib or scikit-learn.
_NAMES_BY_MODULE = {
    "data.classifying": ["classify_table"],
    "data.generators": ["generate"],
    "reproduce.catalogue": ["paper_figure"],
    "training.classification": ["SeparableError", "train_classifier"],
    "training.classifier": ["AdversarialClassifier"],
    "training.mapped": ["mapped_threshold", "train_mapped"],
    "training.pca": ["adversarial_pca"],
    "data.fitting": ["fit_table"],
    "data.forecast": ["forecast"],
    "data.spectra": ["read_spectrum"],
    "data.table": ["read_table"],
    "model.errors": ["ConvergenceError"],
    "model.risks": ["risks"],
    "model.sparse": ["Sparse"],
    "model.spectrum": ["Spectrum"],
    "simulation.compare": ["compare"],
    "simulation.simulate": ["TrialError", "simulate"],
    "theory.isotropic": ["recovery_radius", "small_eps_slope", "zero_radius"],
    "theory.landmarks": ["double_descent_peak", "predict_threshold"],
    "theory.plan": ["plan", "samples_needed"],
    "theory.tuning": ["best_penalty", "best_radius"],
    "training.baselines": ["train_baseline"],
    "theory.pareto": ["pareto"],
    "theory.predict": ["predict", "predict_baseline"],
    "theory.saddle": ["saddle"],
    "training.estimators": ["AdversarialRegressor", "AdversarialRegressorCV"],
    "training.validation": ["held_out_risks"],
    "training.guarantees": [
        "interpolation_bounds",
        "min_norm_interpolator",
        "pivotal_radius",
        "prediction_error_bound",
        "robustness_bound",
    ],
    "training.path": ["train_path"],
    "training.perturbation": ["worst_case", "worst_perturbation"],
    "training.thresholds": ["thresholds"],
    "training.train": ["train"],
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from cgmt import plots as plots
    from cgmt.data.classifying import classify_table as classify_table
    from cgmt.data.fitting import fit_table as fit_table
    from cgmt.data.forecast import forecast as forecast
    from cgmt.data.generators import generate as generate
    from cgmt.data.spectra import read_spectrum as read_spectrum
    from cgmt.data.table import read_table as read_table
    from cgmt.model.errors import ConvergenceError as ConvergenceError
    from cgmt.model.risks import risks as risks
    from cgmt.model.sparse import Sparse as Sparse
    from cgmt.model.spectrum import Spectrum as Spectrum
    from cgmt.reproduce.catalogue import paper_figure as paper_figure
    from cgmt.simulation.compare import compare as compare
    from cgmt.simulation.simulate import TrialError as TrialError
    from cgmt.simulation.simulate import simulate as simulate
    from cgmt.theory.isotropic import recovery_radius as recovery_radius
    from cgmt.theory.isotropic import small_eps_slope as small_eps_slope
    from cgmt.theory.isotropic import zero_radius as zero_radius
    from cgmt.theory.landmarks import double_descent_peak as double_descent_peak
    from cgmt.theory.landmarks import predict_threshold as predict_threshold
    from cgmt.theory.pareto import pareto as pareto
    from cgmt.theory.plan import plan as plan
    from cgmt.theory.plan import samples_needed as samples_needed
    from cgmt.theory.predict import predict as predict
    from cgmt.theory.predict import predict_baseline as predict_baseline
    from cgmt.theory.saddle import saddle as saddle
    from cgmt.theory.tuning import best_penalty as best_penalty
    from cgmt.theory.tuning import best_radius as best_radius
    from cgmt.training.baselines import train_baseline as train_baseline
    from cgmt.training.classification import SeparableError as SeparableError
    from cgmt.training.classification import train_classifier as train_classifier
    from cgmt.training.classifier import AdversarialClassifier as AdversarialClassifier
    from cgmt.training.estimators import AdversarialRegressor as AdversarialRegressor
    from cgmt.training.estimators import AdversarialRegressorCV as AdversarialRegressorCV
    from cgmt.training.guarantees import interpolation_bounds as interpolation_bounds
    from cgmt.training.guarantees import min_norm_interpolator as min_norm_interpolator
    from cgmt.training.guarantees import pivotal_radius as pivotal_radius
    from cgmt.training.guarantees import prediction_error_bound as prediction_error_bound
    from cgmt.training.guarantees import robustness_bound as robustness_bound
    from cgmt.training.mapped import mapped_threshold as mapped_threshold
    from cgmt.training.mapped import train_mapped as train_mapped
    from cgmt.training.path import train_path as train_path
    from cgmt.training.pca import adversarial_pca as adversarial_pca
    from cgmt.training.perturbation import worst_case as worst_case
    from cgmt.training.perturbation import worst_perturbation as worst_perturbation
    from cgmt.training.thresholds import thresholds as thresholds
    from cgmt.training.train import train as train
    from cgmt.training.validation import held_out_risks as held_out_risks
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
