"""Public tables in their own units. They come with faraway, statsmodels and scikit-learn, or from a folder."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

# Each table's target, and the columns that would give it away or only name the rows.
FARAWAY = {
    "meatspec": ("fat",),
    "fat": ("brozek", "siri", "density", "free"),
    "prostate": ("lpsa",),
    "ozone": ("O3",),
    "seatpos": ("hipcenter",),
    "savings": ("sr",),
    "kanga": ("basilar_length",),
    "hsb": ("math", "id"),
    "uswages": ("wage",),
}
STATSMODELS = {"grunfeld": ("invest",), "star98": ("NABOVE", "NBELOW"), "anes96": ("PID",)}
# Files with text columns or gaps, and their targets.
PUBLISHED = {
    "faraway.datasets.kanga": "basilar_length",
    "faraway.datasets.infmort": "mortality",
    "faraway.datasets.fortune": "wealth",
    "faraway.datasets.chmiss": "involact",
    "faraway.datasets.galamiss": "Species",
    "faraway.datasets.globwarm": "nhtemp",
    "faraway.datasets.hsb": "math",
    "faraway.datasets.chredlin": "involact",
    "faraway.datasets.coagulation": "coag",
    "statsmodels.datasets.grunfeld": "invest",
    "statsmodels.datasets.statecrime": "murder",
}


def published_files():
    for module, target in PUBLISHED.items():
        name = module.rpartition(".")[2]
        yield name, next(Path(import_module(module).__file__).parent.glob(f"{name}.csv*")), target


def as_arrays(frame, target, *dropped):
    frame = frame.drop(columns=list(dropped)).dropna()
    return pd.get_dummies(frame.drop(columns=target), drop_first=True).to_numpy(float), frame[target].to_numpy(float)


def public_tables(folder=None):
    tables = {name: as_arrays(import_module(f"faraway.datasets.{name}").load(), *how) for name, how in FARAWAY.items()}
    for name, how in STATSMODELS.items():
        tables[name] = as_arrays(import_module(f"statsmodels.datasets.{name}").load_pandas().data, *how)
    tables["diabetes"] = datasets.load_diabetes(return_X_y=True, scaled=False)
    tumours = datasets.load_breast_cancer().data
    tables["breast cancer (texture)"] = np.delete(tumours, 1, axis=1), tumours[:, 1]
    tables["meatspec, every third row"] = tuple(values[::3] for values in tables["meatspec"])
    if folder:
        tables["gasoline"] = as_arrays(pd.read_csv(folder / "gasoline.csv"), "octane")
        tables["wheat"] = wheat(folder)
    return tables


def wheat(folder):
    arrays = np.load(folder / "wheat.npz")
    return arrays["X"].astype(float), arrays["Y"][:, 0]
