import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cgmt

REFERENCE = Path(__file__).parents[1] / "reference"
ROWS = REFERENCE / "tables" / "categories.csv"


@pytest.fixture
def document():
    return json.loads((REFERENCE / "model-1.json").read_text())


def loaded(document):
    Path("model.json").write_text(json.dumps(document))
    return cgmt.load_model("model.json")


@pytest.mark.parametrize("fit", [cgmt.fit_table, cgmt.classify_table])
def test_a_model_comes_back_whole(fit):
    frame = pd.read_csv(ROWS).rename(columns={"a": 'größe "a"'})
    model = fit(frame.assign(y=frame.y > 140), target="y", attack="linf", eps_test=0.2)
    model.save("model.json")
    json.loads(Path("model.json").read_bytes(), parse_constant=pytest.fail)
    copy = cgmt.load_model("model.json")
    assert type(copy) is type(model)
    for field in dataclasses.fields(model):
        np.testing.assert_equal(getattr(copy, field.name), getattr(model, field.name), err_msg=field.name)
    assert copy.apply(frame).rows() == model.apply(frame).rows()


def test_a_model_of_the_first_format_opens():
    """Leave the sample as it is: it stands for the files that users have."""
    result = cgmt.load_model(REFERENCE / "model-1.json").apply(ROWS)
    frame = pd.read_csv(ROWS)
    regions = frame.region.str.strip().str.lower().map({"north": 0, "south": 19.3191, "west": -10.9613})
    assert result.prediction == pytest.approx(101.0896 + 1.9845 * frame.a - 4.9807 * frame.b + regions, abs=0.005)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2, and this cgmt reads 1: upgrade"),
        ({"format": "other"}, "no saved model"),
        ({"intercept": "nan"}, "'intercept' must hold a finite number"),
        ({"eps_test": -1}, "'eps_test' must hold a number of at least 0"),
        ({"attack": "l7x"}, "damaged"),
        ({"columns": []}, "must have columns"),
        ({"labels": ["one"]}, "damaged"),
    ],
)
def test_a_changed_file_is_refused_by_name(document, change, message):
    with pytest.raises(ValueError, match=message):
        loaded(document | change)


def test_every_entry_that_scoring_needs_is_checked(document):
    for holder in (document, document["report"], document["columns"][2]):
        for key, value in list(holder.items()):
            holder[key] = [[]]
            with pytest.raises(ValueError, match=r"damaged|no saved model|format version"):
                loaded(document)
            holder[key] = value
    document["columns"][2]["coef"].pop()
    with pytest.raises(ValueError, match="'coef' of column 'region' must have length 2"):
        loaded(document)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"\x80\x04K\x01.", b"[" * 100_000])
def test_other_files_are_refused(content):
    Path("model.json").write_bytes(content)
    with pytest.raises(ValueError, match="no saved model"):
        cgmt.load_model("model.json")
