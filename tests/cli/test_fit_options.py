"""`cgmt fit` with fixed columns, own radii, weights and other losses."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cgmt
from oracles import DUAL_ORDER

FEATURES = ["age", "dose", "mass", "side=west"]


@pytest.fixture
def frame(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal([50, 5, 900], [10, 2, 300], (60, 3)).round(2), columns=FEATURES[:3])
    table["side"] = rng.choice(["east", "west"], 60)
    table["y"] = (features(table) @ [0.1, 0.6, 0.002, 1] + 0.7 * rng.standard_normal(60)).round(3)
    table.to_csv("data.csv", index=False)
    return table


def features(table):
    return np.column_stack([table[FEATURES[:3]], table["side"] == "west"]).astype(float)


def radii_at(eps, X):
    """Of the options in the tests below."""
    return np.array([2, eps * X[:, 1].std(), eps * X[:, 2].std(), 0])


@pytest.mark.parametrize("attack", ["l2", "linf", "l3"])
def test_a_tuned_fit_and_its_saved_model_keep_each_columns_radius(attack, cli, frame):
    outcome = cli(f"fit data.csv --target y --attack {attack} --fixed side --radius AGE=2 --save model.json")
    assert "No attack moves 'side'" in outcome.err
    assert "moves 'age' by up to 2" in outcome.err
    model, X = cgmt.load_model("model.json"), features(frame)
    assert (model.candidates > 5, model.column_radii) == (True, {"age": 2, "side": 0})
    direct = cgmt.train(X, frame["y"], 1, attack=attack, attack_scales=radii_at(model.eps, X), intercept=True)
    assert model.coef == pytest.approx(direct.coef, rel=1e-5)
    first = cli("apply model.json data.csv --eps-test 0.3 --format json").records[0]
    shift = np.linalg.norm(radii_at(0.3, X) * model.coef, DUAL_ORDER[attack])
    assert first["prediction_high"] - first["prediction"] == pytest.approx(shift)


def test_held_out_risks_keep_them_too(frame):
    fit = cgmt.fit_table(frame, 0.05, target="y", fixed="side", radius={"age": 2}, folds="loo")
    X, y = features(frame), frame["y"].to_numpy()
    attacked = []
    for row in range(60):
        rest = np.delete(X, row, axis=0)
        refit = cgmt.train(rest, np.delete(y, row), 1, attack_scales=radii_at(0.05, rest), intercept=True)
        error = abs(y[row] - X[row] @ refit.coef - refit.intercept)
        attacked.append([error + np.linalg.norm(radii_at(eps, rest) * refit.coef) for eps in (0.05, 0.3)])
    assert [fit.ar, fit.ar_at[0.3]] == pytest.approx(np.mean(np.square(attacked), axis=0), rel=1e-6)


@pytest.mark.parametrize(("attack", "age"), [("linf", 2), ("l2", 30)])
def test_the_zero_threshold_is_that_of_the_other_columns(attack, age, frame):
    options = {"target": "y", "attack": attack, "fixed": "side", "radius": {"age": age}, "folds": 2}
    zero = cgmt.fit_table(frame, 0.1, **options).zero
    assert not cgmt.fit_table(frame, 1.001 * zero, **options).coef[1:3].any()
    assert cgmt.fit_table(frame, 0.999 * zero, **options).coef[1:3].any()


def test_under_l2_there_is_none_beside_a_column_in_use(frame):
    assert cgmt.fit_table(frame, 0.1, target="y", radius={"age": 0.5}).zero == np.inf


@pytest.mark.parametrize("more", ["", "--loss huber:1 --eps 0.1,0.01", "--classify --attack linf --fixed age"])
def test_a_column_of_weights_equals_repeated_rows(more, cli, frame):
    if "classify" in more:
        frame["y"] = np.where(frame["y"] > frame["y"].median(), "high", "low")
    counts = np.arange(60) % 4
    frame.assign(times=counts).to_csv("weighted.csv", index=False)
    frame.loc[frame.index.repeat(counts)].sample(frac=1, random_state=0).to_csv("repeated.csv", index=False)
    weighted = cli(f"fit weighted.csv --target y --weights times --format json {more}").records
    repeated = cli(f"fit repeated.csv --target y --format json {more}").records
    for first, second in zip(weighted, repeated, strict=True):
        numbers = [name for name, value in first.items() if isinstance(value, float) and name != "gap"]
        assert [first[name] for name in numbers] == pytest.approx([second[name] for name in numbers], rel=1e-6)


def test_a_hinge_classifier_gives_classes_and_no_probabilities(cli, frame):
    frame.assign(y=frame["y"] > frame["y"].median()).to_csv("data.csv", index=False)
    line = "fit data.csv --target y --classify --loss hinge --weight-decay 0.01 --radius dose=0.1 --save model.json"
    assert cli(line, "--plot-curve", "curve.png").status == 0
    assert list(cli("apply model.json data.csv --format json").records[0]) == ["prediction"]


def test_the_path_is_drawn_with_the_same_options(cli, frame):
    assert cli("fit data.csv --target y --eps 0.1 --radius age=2 --loss absolute --plot path.png").status == 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--fixed agee", "--fixed 'agee' is not among the features, which are 'age', 'dose'"),
        ("--radius age", "must be COLUMN=VALUE"),
        ("--radius age=-1", "--radius of 'age' must be 0, or a number"),
        ("--radius age=1 --fixed age", "--fixed and --radius must give 'age' one radius"),
        ("--weights y", "--weights must not be the target"),
        ("--weights side", "column 'side' has"),
        ("--loss hinge", "--loss must be squared, huber:C, absolute"),
    ],
)
def test_bad_options_are_named(more, message, cli, frame):
    outcome = cli(f"fit data.csv --target y {more}")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_negative_weight_is_refused_by_its_row(cli, frame):
    frame.assign(times=[1, 2, -3] + [1] * 57).to_csv("data.csv", index=False)
    assert "in row 4, but weights must be finite and at least 0" in cli("fit data.csv --target y --weights times").err


def test_a_robust_fit_is_judged_by_its_own_loss(cli, frame):
    frame.assign(y=np.append([900] * 8, frame["y"][8:])).to_csv("data.csv", index=False)
    outcome = cli("fit data.csv --target y --loss huber:1 --save model.json --plot-curve curve.png")
    model = cgmt.load_model("model.json")
    assert (model.r2 < 0.05, model.beats_the_mean, "no better" in outcome.out) == (True, True, False)
    assert model.held_out_loss == pytest.approx(model.curve["loss"][model.curve["eps"] == model.eps].item())
    assert model.coef[:2] == pytest.approx([0.1, 0.6], rel=0.3)


def test_a_level_that_has_no_weight_is_not_the_models(frame):
    frame.loc[0, "side"] = "north"
    table = cgmt.read_table(frame.assign(times=[0] + [2] * 59), "y", weights="times")
    assert (table.names, table.notes[0].endswith("for a weight of 0.")) == (FEATURES, True)


def test_scoring_does_not_wait_for_scipy(cli, frame):
    cli("fit data.csv --target y --eps 0.1 --radius age=2 --attack l3 --save model.json")
    script = "import sys, cgmt; cgmt.load_model('model.json').apply('data.csv'); assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_folds_of_weighted_rows_do_not_depend_on_the_order_of_the_columns(frame):
    weighted = frame.assign(times=1 + np.arange(60) % 3)
    tables = (cgmt.read_table(each, "y", weights="times") for each in (weighted, weighted.iloc[:, ::-1]))
    first, second = (cgmt.fit_table(table, 0.1, folds=2).sr for table in tables)
    assert first == pytest.approx(second)
