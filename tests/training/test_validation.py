from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cgmt
from cgmt.model.attacks import L2
from cgmt.training.preparation import prepare
from cgmt.training.validation import leave_one_out
from oracles import gaussian_data


def ratios_to_true_leave_one_out(X, y, eps, **options):
    approximate, exact = (cgmt.held_out_risks(X, y, eps, folds=f, **options) for f in ("loo", LeaveOneOut().split(X)))
    return approximate.sr / exact.sr, approximate.ar / exact.ar


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_one_fit_gives_leave_one_out_on_diabetes(attack, intercept):
    X, y = load_diabetes(return_X_y=True)
    X, y, rng = X / X.std(axis=0), y - y.mean(), np.random.default_rng(0)
    subsets = [rng.choice(442, 80, replace=False) for _ in range(5)]
    ratios = [
        ratios_to_true_leave_one_out(X[i], y[i], [0.02, 0.1], attack=attack, intercept=intercept) for i in subsets
    ]
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(30, 5), (20, 50)])
def test_it_is_exact_for_least_squares_and_for_zero(shape, intercept):
    X, y = gaussian_data(*shape)
    assert ratios_to_true_leave_one_out(100 * X + 3, 7 * y + 2, [0, 1e6], intercept=intercept)[0] == pytest.approx(
        1, abs=1e-5
    )


def test_wide_data():
    assert ratios_to_true_leave_one_out(*gaussian_data(80, 120), [0.5, 0.9], intercept=True)[0] == pytest.approx(
        1, abs=0.06
    )


def refitted_without_each_row(X, y, eps, attack, standardize):
    """Leave-one-out from scikit-learn's parts."""
    model = make_pipeline(StandardScaler(with_std=standardize), cgmt.AdversarialRegressor(eps, attack=attack))
    return np.mean((y - cross_val_predict(model, X, y, cv=LeaveOneOut())) ** 2)


def awkward(kind):
    X, y = gaussian_data(100, 3, seed=1)
    X, y = X + 5, y + 2 * X[:, 0]
    if kind.startswith("category"):
        is_rare = np.arange(100) < int(kind.split()[-1])
        return np.column_stack([X, is_rare]), y + 8 * is_rare
    if kind == "mistyped cell":
        X[7, 0] *= 10
    if kind == "mistyped target":
        y[7] += 50
    if kind == "lone spike":
        X[:, 1] = 1e-3 * X[:, 1] + (np.arange(100) == 7)
    return X, y


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "kind", ["category of 1", "category of 2", "category of 5", "mistyped cell", "mistyped target", "lone spike"]
)
def test_rows_of_high_leverage_are_refitted(kind, standardize, attack):
    X, y = awkward(kind)
    settings = {"attack": attack, "intercept": True, "standardize": standardize}
    approximate, exact = (
        cgmt.held_out_risks(X, y, [0.003, 0.03, 0.1, 0.3], folds=folds, **settings) for folds in ("loo", len(y))
    )
    assert approximate.method == "approximate leave-one-out"
    assert approximate.sr == pytest.approx(exact.sr, rel=0.05)


def test_a_rare_category_gives_the_right_risk_and_a_good_model(cli):
    table = cgmt.read_table(path := Path(__file__).parent / "rare-dummy.csv", "y")
    expected = refitted_without_each_row(table.X, table.y, 0.0871, "linf", standardize=True)
    assert expected == pytest.approx(0.93, abs=0.01)
    line = "fit --target y --attack linf --format json"
    assert cli(line, path, "--eps", 0.0871, "--folds", "loo").records[0]["sr"] == pytest.approx(expected, rel=0.03)
    assert cli(line, path, "--eps", 0.0871).records[0]["sr"] == pytest.approx(expected, rel=0.1)
    assert cli(line, path).records[0]["sr"] < 1.05 * expected


def test_a_mistyped_cell_of_a_wide_table_is_refitted():
    X, y = gaussian_data(301, 320)
    X[7, 0] = 10_000
    settings = {"eps": 0.7, "intercept": True, "standardize": True}
    alone = cgmt.held_out_risks(X, y, folds=[(np.arange(301) != 7, [7])], **settings).sr
    others = cgmt.held_out_risks(np.delete(X, 7, axis=0), np.delete(y, 7), **settings).sr
    found = cgmt.held_out_risks(X, y, **settings)
    assert found.method == "approximate leave-one-out"
    assert alone > 100 * others
    assert found.sr == pytest.approx((alone + 300 * others) / 301, rel=0.03)


@pytest.mark.parametrize("attack", ["l2", "linf"])
def test_a_huge_column_does_not_hide_the_others(attack):
    X, y = gaussian_data(150, 3)
    X[:, 0] *= 1e12
    assert ratios_to_true_leave_one_out(X, y, [0, 0.05], attack=attack)[0] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("shape", [(330, 300), (300, 400)])
def test_the_formula_for_least_squares_is_exact_on_many_rows(shape):
    X, y = gaussian_data(*shape)
    X[1] = X[0]
    problem, units = prepare(X, y, L2, True)
    fit = cgmt.train(X, y, 0, intercept=True)
    found = (
        leave_one_out.LeaveOneOut(problem).residuals(0, fit.coef, fit.dual / units.y_scale, fit.dual) * units.y_scale
    )
    for row in range(3):
        without = cgmt.train(np.delete(X, row, axis=0), np.delete(y, row), 0, intercept=True)
        assert found[row] == pytest.approx(y[row] - X[row] @ without.coef - without.intercept, rel=1e-6)


@pytest.mark.parametrize("folds", [100, "loo"])
def test_filling_and_scaling_do_not_see_the_held_out_rows(cli, folds):
    X, y = awkward("lone spike")
    X[10:90, 0] = np.nan
    np.savetxt("data.csv", np.column_stack([X, y]), delimiter=",", header="a,b,c,y", comments="")
    model = make_pipeline(SimpleImputer(), StandardScaler(), cgmt.AdversarialRegressor(0.05))
    expected = np.mean((y - cross_val_predict(model, X, y, cv=LeaveOneOut())) ** 2)
    row = cli(f"fit data.csv --target y --eps 0.05 --missing mean --folds {folds} --format json").records[0]
    assert row["sr"] == pytest.approx(expected, rel=0.01 if folds == "loo" else 1e-6)


def test_a_forecast_s_check_scales_each_subsample_alone():
    X, y = awkward("lone spike")
    rows = np.random.default_rng([0, 30]).choice(100, 100, replace=False)
    X[[7, rows[50]]] = X[[rows[50], 7]]
    model = make_pipeline(StandardScaler(), cgmt.AdversarialRegressor(0.05)).fit(X[rows[:30]], y[rows[:30]])
    measured = cgmt.forecast(X, y, 30, 0.05, intercept=True, standardize=True, trials=1).sr_measured
    assert measured == pytest.approx(np.mean((y[rows[30:]] - model.predict(X[rows[30:]])) ** 2), rel=1e-6)


def repeated_measurements():
    """Twenty subjects, measured five times each, whose targets are pure noise."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    return rng.standard_normal((20, 30))[groups] + 0.01 * rng.random((100, 30)), rng.standard_normal(20)[groups], groups


@pytest.mark.parametrize(
    "model",
    [
        cgmt.AdversarialRegressor(),
        *(cgmt.AdversarialRegressorCV(cv=cv) for cv in (None, 4, "loo", GroupKFold(4))),
    ],
    ids=str,
)
def test_groups_stay_in_one_fold(model):
    X, y, groups = repeated_measurements()
    order = np.random.default_rng(0).permutation(100)
    X, y, groups = X[order], y[order], groups[order]
    assert cgmt.held_out_risks(X, y, 0.01).sr < 0.01 * y.var()
    held_out = model.fit(X, y, groups=[f"subject {group}" for group in groups]).held_out_
    assert held_out.sr.min() > 0.6 * y.var()
    assert held_out.method.endswith("by group")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 2]}, "groups must have one label per row"),
        ({"groups": [0] * 100}, "groups must have 2 or more labels"),
        ({"groups": [np.nan, 1] * 50}, "none missing"),
        ({"groups": [None, "a"] * 50}, "labels of one kind"),
        ({"groups": [0, 1] * 50, "folds": [(range(50), range(50, 100))]}, "groups are split by these folds"),
        ({"folds": [([0], [100])]}, "folds must be a count"),
        ({"folds": [([], [0])]}, "folds must each train on at least one row"),
        ({"folds": 1}, "folds must be at least 2"),
        ({"folds": "all"}, "folds must be one of loo"),
    ],
)
def test_bad_folds(options, message):
    with pytest.raises(ValueError, match=message):
        cgmt.held_out_risks(*repeated_measurements()[:2], 0.1, **options)


@pytest.mark.parametrize("attack", ["l2", "linf"])
@pytest.mark.parametrize("kind", ["little noise", "small category"])
def test_the_formula_is_not_trusted_where_its_correction_is_all(kind, attack):
    X, noise = gaussian_data(100, 3, seed=2)[0], np.random.default_rng(2).standard_normal(100)
    if kind == "little noise":
        y, radii = X @ [1, 2, 3] + 1e-3 * noise, [0.2, 0.3]
    else:
        X[:, 2] = np.arange(100) < 12
        y, radii = X @ [1, 1, 100] + noise, [0.6, 0.8, 1]
    settings = {"attack": attack, "intercept": True, "standardize": True}
    asked, exact, default = (cgmt.held_out_risks(X, y, radii, folds=f, **settings) for f in ("loo", 100, None))
    assert asked.sr == pytest.approx(exact.sr, rel=0.05)
    assert default.method == "10-fold cross-validation"


def test_a_constant_column_with_gaps_gets_no_coefficient(cli):
    X, y = gaussian_data(1000, 1)
    dose = np.where(np.arange(1000) % 7, 0.1, np.nan)
    np.savetxt("data.csv", np.column_stack([X, dose, y]), delimiter=",", header="x,dose,y", comments="")
    assert cli("fit data.csv --target y --missing mean --format json").records[2]["coef"] == 0
    assert set(cgmt.read_table("data.csv", "y", missing="mean").X[:, 1]) == {0.1}


def test_leave_one_out_that_would_refit_thousands_of_rows_is_refused():
    with pytest.raises(ValueError, match="more than 2,000 rows"):
        cgmt.held_out_risks(*gaussian_data(2100, 400), 0.01, attack="linf", folds="loo")
