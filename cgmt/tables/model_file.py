"""A fitted model as plain JSON. docs/saved-models.md describes the format. Loading runs no code."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import any_attack_named
from cgmt.output.files import replacing
from cgmt.tables.models import TableClassifier, TableFit, TableModel
from cgmt.tables.schema import MISSING_RULES, Input, Schema

FORMAT = "cgmt model"
# A change that an earlier cgmt would misread needs a new version, and a tested way to read the old ones.
FORMAT_VERSION = 1
_MAX_BYTES = 10**9

Value = TypeVar("Value")

# The fields with an entry for each feature, by their names in the file.
_PER_FEATURE = {"coef": "coef", "fill": "fills", "scale": "scales", "standardized": "standardized"}
_SHARED_REPORT = ("zero", "gap", "rounding_gap")
_ROBUST_REPORT = ("held_out_loss", "loss_baseline")
_REGRESSION_REPORT = (
    *_SHARED_REPORT,
    "interpolation",
    "sr",
    "sr_se",
    "sr_baseline",
    "r2",
    "ar",
    "gain_se",
    *_ROBUST_REPORT,
)
_CLASSIFIER_REPORT = (*_SHARED_REPORT, "accuracy", "robust_accuracy", "majority")
_MAY_BE_NULL = ("rounding_gap", "interpolation", "sr_se", "r2", "gain_se", *_ROBUST_REPORT)


def save_model(model: TableModel, path: str | PathLike[str]) -> None:
    schema = model.schema
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "target": schema.target,
        "labels": [model.negative, model.positive] if isinstance(model, TableClassifier) else None,
        "attack": model.attack,
        "loss": model.loss,
        "weight_decay": model.weight_decay,
        "eps": model.eps,
        "eps_test": model.eps_test,
        "intercept": model.intercept,
        "identifiers": schema.identifiers,
        "missing": schema.missing,
        "na": schema.na,
        "decimal": schema.decimal,
        "headerless_width": schema.headerless_width,
        "columns": _columns(model),
        "report": _report(model),
    }
    text = _laid_out(document)
    with replacing(path) as stream:
        stream.write(text.encode())


def _laid_out(document: Mapping[str, Any]) -> str:
    """With a line for each entry and each column. The `indent` of json would give one to each number, and slowly."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    values = {key: encode(value) for key, value in document.items() if key != "columns"}
    values["columns"] = "[\n  " + ",\n  ".join(map(encode, document["columns"])) + "\n ]"
    return "{\n " + ",\n ".join(f"{encode(key)}: {values[key]}" for key in document) + "\n}\n"


def _columns(model: TableModel) -> list[dict[str, Any]]:
    per_feature = {key: getattr(model, field).tolist() for key, field in _PER_FEATURE.items()}
    columns = []
    start = 0
    for each in model.schema.inputs:
        end = start + len(each.feature_names)
        details = {"levels": each.levels, "unit": each.unit, "extent": each.extent}
        columns.append(
            {"name": each.name, "kind": each.kind}
            | {key: value for key, value in details.items() if value}
            | ({} if np.isnan(model.radii[start]) else {"radius": float(model.radii[start])})
            | {key: values[start:end] for key, values in per_feature.items()}
        )
        start = end
    return columns


def _report(model: TableModel) -> dict[str, Any]:
    fields = _CLASSIFIER_REPORT if isinstance(model, TableClassifier) else _REGRESSION_REPORT
    report: dict[str, Any] = {"n": model.n, "method": model.method, "solver": model.solver}
    report |= {name: _written(getattr(model, name)) for name in fields}
    if isinstance(model, TableClassifier):
        report |= {"scored": model.scored, "separable": bool(model.separable)}
    elif isinstance(model, TableFit):
        report["ar_at"] = {repr(radius): _written(risk) for radius, risk in model.ar_at.items()}
    report["curve"] = {name: list(map(_written, values.tolist())) for name, values in model.curve.items()}
    return report


def _written(number: float | None) -> float | str | None:
    """Strict JSON has no infinity."""
    return number if number is None or math.isfinite(number) else str(number)


def load_model(path: str | PathLike[str]) -> TableFit | TableClassifier:
    """Read a model that `save` or `cgmt fit --save` wrote. The file is plain JSON, and loading it runs no code.

    Parameters
    ----------
    path : path
        The saved model.

    Returns
    -------
    TableFit or TableClassifier
        As it was saved, with `predict` and `apply`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> fit = cgmt.fit_table(cgmt.Table(data.X, data.y, names=["a", "b"], target="y", notes=[]))
    >>> fit.save("model.json")
    >>> bool((cgmt.load_model("model.json").predict(data.X_test) == fit.predict(data.X_test)).all())
    True
    """
    if Path(path).stat().st_size > _MAX_BYTES:
        raise ArgumentError("path", f"{path} is no saved model: the limit for one is {_MAX_BYTES / 1e9:.0f} GB")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ArgumentError("path", f"{path} is no saved model, since it is not valid JSON: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ArgumentError("path", f"{path} is no saved model: cgmt fit --save writes one")
    version = document.get("version")
    if version != FORMAT_VERSION:
        complaint = f"{path} has the format version {version!r}, and this cgmt reads {FORMAT_VERSION}: upgrade cgmt"
        raise ArgumentError("path", complaint)
    try:
        return _model(document)
    except ValueError as error:
        raise ArgumentError("path", f"{path} is damaged: {error}") from None


def _model(document: Mapping[str, Any]) -> TableFit | TableClassifier:
    columns = _entry(document, "columns", _list_of(_object))
    schema = Schema(
        target=_entry(document, "target", _text),
        inputs=tuple(map(_input, columns)),
        identifiers=tuple(_entry(document, "identifiers", _list_of(_text))),
        missing=_entry(document, "missing", _one_of(*MISSING_RULES)),
        na=tuple(_entry(document, "na", _list_of(_text))),
        decimal=_entry(document, "decimal", _one_of(".", ",")),
        headerless_width=_entry(document, "headerless_width", _or_null(_count)),
    )
    if not columns or len({each.name for each in schema.inputs}) < len(columns):
        raise ValueError("it must have columns, each with a name of its own")

    report = _entry(document, "report", _object)
    curve = _entry(report, "curve", _object)
    fields: dict[str, Any] = {
        "n": _entry(report, "n", _count),
        "p": len(schema.feature_names),
        "attack": any_attack_named(_entry(document, "attack", _text)).name,
        "loss": _entry(document, "loss", _text),
        "weight_decay": _entry(document, "weight_decay", _radius),
        "radii": np.repeat(
            [_entry(column, "radius", _radius) if "radius" in column else np.nan for column in columns],
            [len(each.feature_names) for each in schema.inputs],
        ),
        "eps": _entry(document, "eps", _radius),
        "eps_test": _entry(document, "eps_test", _radius),
        "intercept": _entry(document, "intercept", _finite),
        "schema": schema,
        "method": _entry(report, "method", _text),
        "solver": _entry(report, "solver", _text),
        "curve": {name: np.array(_entry(curve, name, _list_of(_number))) for name in dict.fromkeys(["eps", *curve])},
    }
    for key, field in _PER_FEATURE.items():
        parts = (_per_feature(column, each, key) for column, each in zip(columns, schema.inputs, strict=True))
        fields[field] = np.array([value for part in parts for value in part])
    if not np.all(fields["scales"] > 0):
        raise ValueError("each 'scale' must be positive")

    labels = _entry(document, "labels", _or_null(_list_of(_text)))
    for name in _REGRESSION_REPORT if labels is None else _CLASSIFIER_REPORT:
        fields[name] = _entry(report, name, _or_null(_number) if name in _MAY_BE_NULL else _number)
    if labels is None:
        ar_at = _entry(report, "ar_at", _object)
        return TableFit(**fields, ar_at={float(radius): _entry(ar_at, radius, _number) for radius in ar_at})
    if len(labels) != 2:
        raise ValueError(f"'labels' must be two, got {len(labels)}")
    separable = _entry(report, "separable", _one_of(True, False))
    fields["scored"] = _entry(report, "scored", _count)
    return TableClassifier(**fields, negative=labels[0], positive=labels[1], separable=separable)


def _input(column: Mapping[str, Any]) -> Input:
    kind = _entry(column, "kind", _one_of("number", "date", "category"))
    levels = _entry(column, "levels", _list_of(_text)) if kind == "category" else []
    if kind == "category" and not 2 <= len(set(levels)) == len(levels):
        raise ValueError("'levels' must be two or more, and all different")
    extent = _entry(column, "extent", _list_of(_finite)) if "extent" in column else None
    if extent is not None and len(extent) != 2:
        raise ValueError("'extent' must be two numbers")
    return Input(
        name=_entry(column, "name", _text),
        kind=kind,
        levels=tuple(levels),
        unit=_entry(column, "unit", _text) if "unit" in column else "",
        extent=None if extent is None else (extent[0], extent[1]),
    )


def _per_feature(column: Mapping[str, Any], described: Input, key: str) -> list[float]:
    values = _entry(column, key, _list_of(_finite))
    if len(values) != len(described.feature_names):
        raise ValueError(f"{key!r} of column {described.name!r} must have length {len(described.feature_names)}")
    return values


def _entry(holder: Mapping[str, Any], key: str, read: Callable[[Any], Value]) -> Value:
    """`read` raises a `TypeError` that says what it wants."""
    if key not in holder:
        raise ValueError(f"it lacks {key!r}")
    try:
        return read(holder[key])
    except (TypeError, OverflowError) as wanted:
        raise ValueError(f"{key!r} must hold {wanted}, got {json.dumps(holder[key])[:40]}") from None


def _require(is_met: bool, wanted: str) -> None:
    if not is_met:
        raise TypeError(wanted)


def _text(value: Any) -> str:
    _require(isinstance(value, str), "text")
    return str(value)


def _object(value: Any) -> Mapping[str, Any]:
    _require(isinstance(value, dict), "an object")
    return dict(value)


def _number(value: Any) -> float:
    _require(type(value) in (int, float) or value in ("inf", "-inf", "nan"), "a number")
    return float(value)


def _finite(value: Any) -> float:
    _require(math.isfinite(_number(value)), "a finite number")
    return float(value)


def _radius(value: Any) -> float:
    _require(_finite(value) >= 0, "a number of at least 0")
    return float(value)


def _count(value: Any) -> int:
    _require(type(value) is int and value > 0, "a positive whole number")
    return int(value)


def _one_of(*choices: object) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        _require(value in choices, f"one of {', '.join(map(json.dumps, choices))}")
        return value

    return read


def _list_of(read_item: Callable[[Any], Value]) -> Callable[[Any], list[Value]]:
    def read(value: Any) -> list[Value]:
        _require(isinstance(value, list), "a list")
        return list(map(read_item, value))

    return read


def _or_null(read: Callable[[Any], Value]) -> Callable[[Any], Value | None]:
    return lambda value: None if value is None else read(value)
