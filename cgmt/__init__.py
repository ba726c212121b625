"""Adversarially trained linear regression: exact predictions, certified training, and their comparison."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that a prediction never waits for matplotlib or scikit-learn.
_NAMES_BY_MODULE = {
    "model.errors": ["ConvergenceError"],
    "model.risks": ["risks"],
    "theory.isotropic": ["recovery_radius", "small_eps_slope", "zero_radius"],
    "theory.pareto": ["pareto"],
    "theory.predict": ["predict"],
    "theory.saddle": ["saddle"],
    "training.train": ["train"],
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "plots":
            return import_module("cgmt.plots")
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module 'cgmt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cgmt.{_MODULE_BY_NAME[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted([*_MODULE_BY_NAME, "plots", "__version__"])
