import csv
import sys
import threading
from pathlib import Path

import click
import numpy as np
import pytest

import cgmt
from oracles import cvxpy_fit, gaussian_data


def write_table(names):
    X, y = gaussian_data(40, len(names))
    X = X * np.geomspace(0.01, 100, len(names)) + 5
    np.savetxt("data.csv", np.column_stack([X, y]), delimiter=",", header=",".join([*names, "y"]), comments="")
    return X, y


def test_coefficients_are_in_the_original_units(cli):
    X, y = write_table(["a", "b", "c"])
    outcome = cli("fit data.csv --target Y --eps 0.1 --attack linf --format json")
    coef, offset = cvxpy_fit(X / X.std(axis=0), y, 0.1, "linf", intercept=True)
    assert [row["coef"] for row in outcome.records] == pytest.approx([offset, *coef / X.std(axis=0)], abs=1e-5)
    assert {"n", "p", "eps", "interpolation", "zero", "sr", "ar", "gap"} <= set(outcome.records[0])
    assert "standardised" in outcome.err
    assert "with an intercept" in outcome.err
    plain = cli("fit data.csv --target y --eps 0.1 --no-intercept --no-standardize --format json").records
    assert [row["coef"] for row in plain] == pytest.approx([0, *cgmt.train(X, y, 0.1).coef])
    assert cli("fit data.csv --target y --eps 0.01,50 --format json").records[0]["eps"] == 0.01


def test_names_stay_text(cli):
    write_table(["=SUM(A1)", "$x_1", r"$\oops$", "_hidden"])
    assert cli("fit data.csv --target y -o coef.csv --plot path.svg").status == 0
    with open("coef.csv") as stream:
        assert [row["column"] for row in csv.DictReader(stream)][1:3] == ["'=SUM(A1)", "$x_1"]
    assert all(name in Path("path.svg").read_text() for name in ("=SUM(A1)", r"$\oops$", "_hidden"))


def test_faults_name_the_option_and_lose_nothing(cli):
    Path("data.csv").write_text(text := "first name,x,y\n2020-01-31,1,1\n2020-02-01,4,2\n")
    status, _, err = cli("fit data.csv --target y")
    assert (status, err.count("\n")) == (2, 1)
    assert "row 2" in err
    assert "--drop 'first name'" in err
    assert cli("fit data.csv --target y -o data.csv").status == 2
    assert Path("data.csv").read_text() == text


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    monkeypatch.delitem(sys.modules, "cgmt.tables.reading.workbooks", raising=False)
    Path("data.xlsx").touch()
    assert cli("fit data.xlsx --target y").err.endswith('pip install ".[data]"\n')


def test_classifying_text_labels(cli):
    X, scores = gaussian_data(120, 2)
    labels = np.where(scores > 0, "Yes", "No")
    Path("data.csv").write_text(
        "a,b,sold\n" + "".join(f"{a},{b},{label}\n" for (a, b), label in zip(X, labels, strict=True))
    )
    rows = cli("fit data.csv --target sold --classify --eps 0.1 --no-standardize --format json").records
    expected = cgmt.AdversarialClassifier(0.1).fit(X, labels)
    assert [row["coef"] for row in rows] == pytest.approx([*expected.intercept_, *expected.coef_[0]])
    assert rows[0]["positive"] == "Yes"
    assert rows[0]["robust_accuracy"] < rows[0]["accuracy"] == pytest.approx(expected.score(X, labels), abs=0.05)
    assert cli("fit data.csv --target sold --classify --eps cv").status == 0


def test_the_default_is_tuned_and_follows_a_named_attack(cli):
    X, y = write_table(["a", "b", "c"])
    default, searched, attacked = (
        cli(f"fit data.csv --target y --format json {more}").records for more in ("", "--eps cv", "--eps-test 0.3")
    )
    assert default == searched
    assert [row["coef"] for row in default[1:]] == pytest.approx(cgmt.AdversarialRegressor().fit(X, y).coef_)
    expected = cgmt.AdversarialRegressorCV(eps_test=0.3, standardize=True).fit(X, y)
    assert attacked[0]["eps"] == pytest.approx(expected.eps_)
    assert attacked[0]["eps"] > default[0]["eps"]


def test_only_the_pivotal_radius_is_called_pivotal(cli, monkeypatch):
    write_table(["a", "b", "c"])
    assert "is the pivotal radius" in cli("fit data.csv --target y --eps pivotal").err
    X, scores = gaussian_data(20, 2000)
    np.savez("wide.npz", X=X, y=scores > 0)
    monkeypatch.setattr("cgmt.training.validation.radius_search.candidates", lambda problem, zero, *_: np.array([zero]))
    status, _, err = cli("fit wide.npz --target y --classify --eps cv")
    assert (status, "pivotal" in err) == (0, False)


def test_a_gap_that_rounding_hides_is_shown(cli):
    X, y = gaussian_data(60, 2)
    np.savez("data.npz", time=1.7e18 + 1e17 * X[:, 0], x=X[:, 1], y=y)
    outcome = cli("fit data.npz --target y --eps 0.01 --no-standardize --format json")
    assert outcome.records[0]["gap"] >= outcome.records[0]["rounding_gap"] > 0.01
    assert "cannot prove" in outcome.err


def test_classes_that_are_separable_at_every_radius_still_get_a_default_fit(cli):
    Path("data.csv").write_text("x,y\n" + "1,yes\n-1,no\n" * 5)
    outcome = cli("fit data.csv --target y --classify --format json")
    assert (outcome.records[0]["accuracy"], outcome.records[0]["gap"]) == (1, 1)
    assert "separable" in outcome.err
    assert cli("fit data.csv --target y --classify --eps 0.5").status == 2


def test_the_report_leads_with_the_risk_and_its_baseline(cli):
    write_table(["a", "b", "c"])
    status, out, err = cli("fit data.csv --target y")
    risks, attacked, coefficients, _ = (block.split() for block in out.split("\n\n"))
    assert (status, risks[:4]) == (0, ["sr", "sr_se", "sr_baseline", "r2"])
    assert {"0.03", "0.1", "0.3", "1"} < set(attacked)
    assert coefficients[:3] == ["column", "coef", "standardized"]
    assert len([line for line in err.splitlines() if not line.endswith(" s)")]) == 3


def test_a_model_that_is_no_better_than_the_mean_is_called_so(cli):
    X, y = gaussian_data(200, 3)
    np.savez("signal.npz", X=X, y=y)
    np.savez("noise.npz", X=X, y=y[::-1], sold=y[::-1] > 0)
    assert "no better" not in cli("fit signal.npz --target y").out
    assert "no better than predicting the mean" in cli("fit noise.npz --target y --drop sold").out
    assert "no better than predicting the mean" in cli("fit noise.npz --target y --drop sold --format csv").err
    assert "no better than predicting the larger class" in cli("fit noise.npz --target sold --drop y --classify").out


def test_the_candidates_curve_is_saved_and_drawn(cli):
    X, y = write_table(["a", "b", "c"])
    assert cli("fit data.csv --target y --eps 0,0.1,1 --folds 4 --curve curve.csv --plot-curve curve.svg").status == 0
    expected = cgmt.held_out_risks(X, y, [0, 0.1, 1], folds=4, intercept=True, standardize=True)
    saved = np.loadtxt("curve.csv", delimiter=",", skiprows=1)
    assert saved == pytest.approx(np.column_stack([expected.eps, expected.sr, expected.ar]))
    assert "predicting the mean" in Path("curve.svg").read_text()


@pytest.mark.parametrize("kind", ["--target y --drop sold", "--target sold --drop y --classify"])
@pytest.mark.parametrize(
    ("option", "method"), [("--groups week", "by group"), ("--time week", "later blocks"), ("--time-order", "later")]
)
def test_related_and_ordered_rows(cli, kind, option, method):
    X, y = gaussian_data(60, 2)
    np.savez("data.npz", X=X, y=y, sold=y > 0, week=np.arange(60) // 6)
    status, _, err = cli(f"fit data.npz {kind} {option}")
    assert (status, method in err) == (0, True)


def test_a_long_fit_shows_progress(cli, monkeypatch):
    write_table(["a"])
    has_drawn = threading.Event()
    echo = click.echo
    monkeypatch.setattr("cgmt_cli.output._STATUS_DELAY", 0)
    monkeypatch.setattr(click, "echo", lambda text="", **how: (echo(text, **how), "done" in text and has_drawn.set()))
    fit_table = cgmt.fit_table
    monkeypatch.setattr(cgmt, "fit_table", lambda *given, **more: (fit_table(*given, **more), has_drawn.wait(30))[0])
    assert "Fitting: 10 fits done" in cli("fit data.csv --target y --eps 0.1").err
