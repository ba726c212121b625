"""Scoring new rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cgmt
from cgmt.checks.errors import TableError

RNG = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "id": [f"{number:03}" for number in range(60)],
        "area": RNG.normal(90, 20, 60).round(1),
        "side": RNG.choice(["east", "north", "west"], 60),
        "garden": RNG.random(60) > 0.5,
    }
)
HOUSES["price"] = 3 * HOUSES.area + 40 * (HOUSES.side == "west") + 25 * HOUSES.garden + RNG.normal(0, 20, 60)
FEATURES = np.column_stack([HOUSES.area, HOUSES.side == "north", HOUSES.side == "west", HOUSES.garden]).astype(float)


@pytest.fixture(scope="module")
def model():
    return cgmt.fit_table(HOUSES, 0.05, target="price")


def by_hand(model, features):
    return np.asarray(features, dtype=float) @ model.coef + model.intercept


def applied(model, text, **options):
    Path("new.csv").write_text(text)
    return model.apply("new.csv", **options)


def test_least_squares_predicts_as_pandas_and_numpy_do():
    design = pd.get_dummies(HOUSES[["area", "side", "garden"]], drop_first=True).assign(one=1).to_numpy(float)
    expected = design @ np.linalg.lstsq(design, HOUSES.price)[0]
    assert cgmt.fit_table(HOUSES, 0, target="price").predict(HOUSES) == pytest.approx(expected)


def test_every_form_of_the_same_rows_scores_alike(model):
    shuffled = HOUSES[["garden", "side", "id", "area"]].assign(agent="Kim")
    shuffled.to_csv("new.csv", index=False)
    shuffled.to_csv("new.txt.gz", sep=";", decimal=",")
    shuffled.to_excel("new.xlsx", index=False)
    pl.read_csv("new.csv").write_parquet("new.parquet")
    sources = ["new.csv", "new.txt.gz", "new.xlsx", "new.parquet", shuffled, cgmt.read_table(HOUSES, "price"), FEATURES]
    for source in sources:
        assert model.predict(source) == pytest.approx(by_hand(model, FEATURES), rel=1e-13)


def test_one_row_with_one_level_in_another_spelling(model):
    result = applied(model, "Side,AREA,garden\n WEST ,100,1\n")
    assert result.prediction == pytest.approx(by_hand(model, [[100, 0, 1, 1]]))


def test_identifiers_come_through_as_they_were_written(model):
    text = "id,area,side,garden,agent,prediction\n007,100,east,true,Kim,1\n1e3,80,east,true,Kim,2\n"
    assert list(applied(model, text).columns())[:2] == ["id", "prediction"]
    columns = applied(model, text, keep=["agent", "prediction"]).columns()
    assert list(columns)[:4] == ["id", "agent", "prediction (given)", "prediction"]
    assert columns["id"].tolist() == ["007", "1e3"]


@pytest.mark.parametrize(("attack", "order"), [("l2", 2), ("linf", np.inf)])
def test_the_range_is_reached_by_an_attack_and_passed_by_none(attack, order):
    model = cgmt.fit_table(HOUSES, 0.05, target="price", attack=attack)
    result = model.apply(HOUSES, eps_test=0.3)
    slopes = model.coef * FEATURES.std(axis=0)
    worst = np.sign(slopes) if attack == "linf" else slopes
    for direction in [worst, *np.random.default_rng(0).normal(size=(50, 4))]:
        move = 0.3 * direction / np.linalg.norm(direction, order) * FEATURES.std(axis=0)
        moved = model.predict(FEATURES + move)
        assert np.all((result.prediction_low - 1e-9 <= moved) & (moved <= result.prediction_high + 1e-9))
        assert np.allclose(moved, result.prediction_high) == (direction is worst)


def test_all_faults_are_named_at_once(model):
    with pytest.raises(TableError, match="2 problems") as refusal:
        applied(model, "aera,side,garden\n100,east,true\n80,south,true\n")
    assert "lacks the model's column 'area'" in str(refusal.value)
    assert "rename one of 'aera'" in str(refusal.value)
    assert "unseen level 'south' in row 3" in str(refusal.value)


def test_an_unseen_level_may_take_the_mix_of_levels(model):
    result = applied(model, "area,side,garden\n80,south,true\n", unseen="mean")
    assert result.prediction == pytest.approx(by_hand(model, [[80, *FEATURES[:, 1:3].mean(axis=0), 1]]))


def test_gaps_take_the_training_rows_mean_or_no_prediction(model):
    text = "area,side,garden\n,east,true\n500,east,true\n"
    with pytest.raises(ValueError, match="'area' has no value in row 2"):
        applied(model, text)
    expected = by_hand(model, [[HOUSES.area.mean(), 0, 0, 1], [500, 0, 0, 1]])
    assert applied(model, text, missing="mean").prediction == pytest.approx(expected)
    assert applied(model, text, missing="drop-rows").prediction.tolist() == [None, pytest.approx(expected[1])]


def test_the_fit_s_marks_and_rule_for_gaps_go_with_it():
    table = cgmt.read_table(HOUSES.assign(area=HOUSES.area.mask(HOUSES.index < 3, -1)), "price", na=-1, missing="mean")
    model = cgmt.fit_table(table, 0.05)
    expected = by_hand(model, [[HOUSES.area[3:].mean(), 0, 0, 1]])
    assert applied(model, "area,side,garden\n-1,east,true\n").prediction == pytest.approx(expected)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("-999,east,true", "-999 in row 2, which may stand for a missing cell"),
        ("big,east,true", "'big' in row 2, which is not a number"),
        ("inf,east,true", "infinite value in row 2"),
        ("2024-01-31,east,true", "'2024-01-31' in row 2"),
        ("1e308,east,true", "too large to score"),
    ],
)
def test_bad_cells_are_refused(model, row, message):
    with pytest.raises(ValueError, match=message):
        applied(model, f"area,side,garden\n{row}\n")


def test_another_unit_is_refused(read):
    model = cgmt.fit_table(read("cost,share,y\n$1,10%,2\n$4,30%,3\n$2,15%,7\n$7,70%,1\n", "y"), 0)
    assert applied(model, "cost,share\n4,30%\n").prediction == pytest.approx(by_hand(model, [[4, 30]]))
    with pytest.raises(ValueError, match=r"is in €, but the model takes it in \$"):
        applied(model, "cost,share\n€4,30%\n")
    with pytest.raises(ValueError, match="may hold shares of 1"):
        applied(model, "cost,share\n$4,0.3\n")


def test_without_a_header_the_target_may_be_there_or_not(read):
    model = cgmt.fit_table(read("1,5,2\n4,3,3\n2,9,7\n7,1,1\n", "2", header=False), 0)
    for text in ("4,3\n", "4,0,3\n"):
        assert applied(model, text).prediction == pytest.approx(by_hand(model, [[4, 3]]))
    with pytest.raises(ValueError, match="needs 3 with the target, or 2 without"):
        applied(model, "4,0,3,1\n")


def test_arrays_and_tables_must_have_the_model_s_features(model):
    with pytest.raises(ValueError, match="each of the 4 features"):
        model.predict(FEATURES[:, :3])
    with pytest.raises(ValueError, match="lacks the feature 'side=north'"):
        model.predict(cgmt.read_table(HOUSES[HOUSES.side != "east"], "price"))


@pytest.mark.parametrize("labels", [["cheap", "dear"], [0, 1], [False, True]])
def test_a_classifier_gives_the_user_s_labels_and_their_probability(labels):
    frame = HOUSES.assign(price=np.take(labels, HOUSES.price > 300))
    model = cgmt.classify_table(frame, 0.05, target="price")
    result = model.apply(frame, eps_test=0.2)
    scores = by_hand(model, FEATURES)
    assert result.prediction.tolist() == np.take(labels, scores > 0).tolist()
    assert np.mean(result.prediction == frame.price) > 0.8
    shift = 0.2 * np.linalg.norm(model.coef * FEATURES.std(axis=0))
    assert result.probability == pytest.approx(1 / (1 + np.exp(-np.abs(scores))))
    assert result.probability_low == pytest.approx(1 / (1 + np.exp(shift - np.abs(scores))))


def test_no_row_is_taken_for_a_total_by_chance(read):
    model = cgmt.fit_table(read("a,y\n1,2\n4,3\n2,7\n", "y"), 0)
    assert len(applied(model, "a\n1\n2\n3\n4\n10\n").prediction) == 5
    model = cgmt.fit_table(read("a,ages,y\n1,All,2\n4,young,3\n2,All,7\n5,young,1\n", "y"), 0)
    assert len(applied(model, "a,ages\n1,young\n2,young\n3,All\n").prediction) == 3


def test_a_labelled_total_is_left_out_of_a_file_and_not_of_a_dataframe(read):
    model = cgmt.fit_table(read("a,y\n1,2\n4,3\n2,7\n", "y"), 0)
    assert applied(model, "shop,a\nA,1\nB,2\nTotal,3\n").identifiers["shop"].tolist() == ["A", "B"]
    assert len(model.predict(pd.read_csv("new.csv"))) == 3


def test_rows_are_numbered_if_one_is_passed_over_and_nothing_names_them(model):
    assert applied(model, "area,side,garden\n80,east,true\n,,\n90,east,true\n").identifiers["row"].tolist() == [2, 4]


def test_values_far_from_the_training_rows_are_noted(model):
    assert not model.apply(HOUSES).notes
    assert "far outside the range" in model.apply(HOUSES.assign(area=HOUSES.area * 10.76)).notes[0]


def test_a_model_cannot_be_changed(model):
    with pytest.raises(ValueError, match="read-only"):
        model.coef[0] = 0


def test_the_scale_of_the_fit_s_numbers_is_not_lost(read):
    model = cgmt.fit_table(read("a;y\n1.200;10,5\n950;8,1\n2.400;21,0\n", "y"), 0)
    with pytest.raises(ValueError, match="decimal or a thousands mark"):
        applied(model, "a\n1.200\n950\n")
    with pytest.raises(ValueError, match="is in k, but the model's had no unit"):
        applied(model, "a\n1.2k\n")
    model = cgmt.fit_table(read("a,y\n98.1%,2\n103.8%,3\n110%,7\n", "y"), 0)
    with pytest.raises(ValueError, match="may hold shares of 1"):
        applied(model, "a\n1.038\n")


def test_a_level_that_is_only_in_skipped_rows_is_no_fault(model):
    result = applied(model, "area,side,garden\n,south,true\n90,east,true\n", missing="drop-rows")
    assert result.prediction.mask.tolist() == [True, False]


@pytest.mark.parametrize("header", [",x,y", "x,y"])
def test_a_kept_column_with_no_name(read, header):
    model = cgmt.fit_table(read(f"{header}\n1,5,2\n2,3,3\n3,9,7\n4,1,1\n", "y", keep="column 1"), 0)
    assert model.predict("table.csv") == pytest.approx(by_hand(model, [[1, 5], [2, 3], [3, 9], [4, 1]]))
