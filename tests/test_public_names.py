"""Every public name is documented in full, and its examples give what they show."""

import configparser
import dataclasses
import doctest
import inspect
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

import cgmt

PUBLIC = {name: getattr(cgmt, name) for name in cgmt.__all__ if name != "plots"}
PUBLIC |= {f"plots.{name}": getattr(cgmt.plots, name) for name in cgmt.plots.__all__}
CLASSES = {name: value for name, value in PUBLIC.items() if inspect.isclass(value)}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if name not in CLASSES}
CONSTRUCTORS = {"Spectrum.power": cgmt.Spectrum.power, "Spectrum.ar1": cgmt.Spectrum.ar1}


def documented(thing, *sections):
    parsed = NumpyDocString(inspect.getdoc(thing))
    entries = [entry for section in sections for entry in parsed[section]]
    assert all(entry.desc for entry in entries)
    return [name.strip(" *") for entry in entries for name in entry.name.split(",")]


@pytest.mark.parametrize("name", FUNCTIONS | CONSTRUCTORS)
def test_a_function_spells_out_and_documents_its_arguments(name):
    function = (FUNCTIONS | CONSTRUCTORS)[name]
    parameters = inspect.signature(function).parameters.values()
    assert {each.kind for each in parameters} <= {
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        inspect.Parameter.KEYWORD_ONLY,
    }
    assert documented(function, "Parameters") == [each.name for each in parameters]
    assert NumpyDocString(inspect.getdoc(function))["Returns"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_what_a_function_returns_can_be_imported(name):
    returned = typing.get_type_hints(FUNCTIONS[name])["return"]
    assert not getattr(returned, "__module__", "").startswith("cgmt") or returned in CLASSES.values()


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_fields_or_its_arguments(name):
    kind = CLASSES[name]
    described = set(documented(kind, "Parameters", "Attributes"))
    if kind is cgmt.Comparison:
        described |= set(documented(cgmt.Simulation, "Attributes"))
    if dataclasses.is_dataclass(kind) and kind.__dataclass_params__.init:
        assert described == {field.name for field in dataclasses.fields(kind)}
    elif inspect.isfunction(kind.__init__) and kind is not cgmt.Model:
        assert described >= set(inspect.signature(kind.__init__).parameters) - {"self"}


@pytest.mark.parametrize("name", PUBLIC | CONSTRUCTORS)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (PUBLIC | CONSTRUCTORS)[name].__doc__
    examples = doctest.DocTestParser().get_doctest(text, {"cgmt": cgmt, "np": np}, name, None, 0)
    report = []
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, out=report.append)
    assert (failed, attempted > 0) == (0, True), "".join(report)


@pytest.mark.parametrize("name", PUBLIC)
def test_help_shows_the_types_as_they_are_written(name):
    """NumPy's `ArrayLike` spells out to several lines."""
    assert not re.search(r"_SupportsArray|_NestedSequence", pydoc.render_doc(PUBLIC[name]))


def test_the_modules_that_the_docs_name_stay_where_they_are():
    from cgmt.model.populations import Groups
    from cgmt.theory import minimax

    point = cgmt.saddle(2, 0.5)
    variables = point.alpha, point.beta, point.gamma, point.tau_h, point.tau_g
    assert minimax.objective(variables, (2, 0.5, 1, 1)) == pytest.approx(point.value, rel=1e-12)
    assert Groups is cgmt.Groups


def test_a_prediction_loads_no_heavy_library():
    script = "import sys, cgmt; cgmt.predict(2, 0.5); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"matplotlib", "sklearn", "mpmath", "polars", "scipy.optimize", "cgmt.training"} & set(loaded)


def test_setup_lists_every_package():
    """One that is left out still imports from a checkout, and is missing only once installed."""
    root = Path(__file__).parent.parent
    setup = configparser.ConfigParser()
    setup.read(root / "setup.cfg", encoding="utf-8")
    found = {".".join(file.parent.relative_to(root).parts) for file in (root / "cgmt").rglob("__init__.py")}
    assert found <= set(setup["options"]["packages"].split())
