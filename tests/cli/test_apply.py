import csv
import json
from pathlib import Path

import pytest

import cgmt

ROWS = Path(__file__).parents[1] / "reference" / "tables" / "categories.csv"


@pytest.fixture
def model(cli):
    assert cli("fit --target y --save model.json", ROWS).status == 0
    return cgmt.fit_table(ROWS, target="y")


def test_saved_predictions_equal_those_in_memory(cli, model):
    expected = model.predict(ROWS).tolist()
    assert [row["prediction"] for row in cli("apply model.json --format json", ROWS).records] == expected
    assert cli("apply model.json -o scores.csv", ROWS).out == cli("apply model.json -o scores.json", ROWS).out == ""
    with open("scores.csv") as stream:
        assert [float(row["prediction"]) for row in csv.DictReader(stream)] == expected
    assert [row["prediction"] for row in json.loads(Path("scores.json").read_text())] == expected


def test_identifiers_stay_text_and_every_row_has_a_record(cli, model):
    Path("new.csv").write_text("id,region,b,a\n=1+1,north,2,30\n007,west,,30\n")
    assert cli("apply model.json new.csv --missing drop-rows -o scores.csv").status == 0
    with open("scores.csv") as stream:
        first, second = csv.DictReader(stream)
    assert (first["id"], second["id"], second["prediction"]) == ("'=1+1", "007", "")


def test_each_fault_has_a_line_and_nothing_is_written(cli, model):
    Path("new.csv").write_text("region,a\neast,30\n")
    status, _, err = cli("apply model.json new.csv -o scores.csv")
    assert (status, Path("scores.csv").exists()) == (2, False)
    _, lacking, unseen = err.splitlines()
    assert "lacks the model's column 'b'" in lacking
    assert unseen.endswith("use --unseen mean")


def test_no_input_is_overwritten(cli, model):
    saved = Path("model.json").read_text()
    assert cli("apply model.json -o model.json", ROWS).status == 2
    assert Path("model.json").read_text() == saved
    assert "no saved model" in cli("apply", ROWS, "model.json").err
