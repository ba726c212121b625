"""Adversarially trained linear regression: exact predictions, certified training, and their comparison.

Start with `predict`, `compare`, `train` or `AdversarialRegressor`. The examples in the docstrings assume
`import cgmt` and `import numpy as np`.
"""

import lazy_loader

__version__ = "0.1.0"

# Each name in __init__.pyi loads on first use, so that a prediction never waits for matplotlib or scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
