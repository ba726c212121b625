"""One table of 40 rows, with y near 100 + 2a − 5b, as careless programs and people would save it."""

from pathlib import Path

import pytest

TABLES = Path(__file__).parents[1] / "reference" / "tables"
CLEAN = [100.3994, 1.9846, -4.9497]
WITHOUT_THREE_ROWS = [100.1705, 1.9852, -4.9148]


@pytest.mark.parametrize(
    ("name", "options", "coefficients", "noted"),
    [
        ("clean.csv", "", CLEAN, "40 rows"),
        ("no-header.csv", "--target 3 --no-header", CLEAN, "40 rows"),
        ("row-number.csv", "", CLEAN, "column 'id' as an identifier"),
        ("totals.csv", "", CLEAN, "row 42 as a total"),
        ("totals.csv", "--drop shop", CLEAN, "row 42 as a total"),
        ("missing-code.csv", "--na -999 --missing drop-rows", WITHOUT_THREE_ROWS, "3 rows (5, 19, 32)"),
        ("missing-marks.csv", "--missing drop-rows", WITHOUT_THREE_ROWS, "3 rows (5, 19, 32)"),
        ("nearly-constant.csv", "", [*CLEAN, 0], "40 rows"),
        ("nearly-constant.csv", "--no-standardize", [*CLEAN, 0], "40 rows"),
        ("two-cases.parquet", "--target Y", CLEAN, "the target is 'Y'"),
        ("duration.parquet", "--drop wait", CLEAN, "column 'wait'"),
        ("merged.xlsx", "--missing mean", CLEAN, "40 rows"),
        ("categories.csv", "", [101.0896, 1.9845, -4.9807, 19.3191, -10.9613], "'region' against 'north'"),
        ("compressed.csv.gz", "", CLEAN, "40 rows"),
        ("spaces.dat", "", CLEAN, "40 rows"),
        ("row-names.tsv", "", CLEAN, "as an identifier"),
        ("currency.csv", "", CLEAN, "in $"),
        ("units.csv", "", CLEAN, "row 2 as units"),
    ],
)
def test_each_gives_least_squares_on_the_true_values(cli, name, options, coefficients, noted):
    outcome = cli(f"fit --target y --eps 0 --format json {options}", TABLES / name)
    assert [row["coef"] for row in outcome.records] == pytest.approx(coefficients, abs=5e-5)
    assert noted in outcome.err


@pytest.mark.parametrize(
    ("name", "target", "remedy"),
    [
        ("no-header.csv", "3", "--no-header"),
        ("missing-code.csv", "y", "--na -999 --missing drop-rows"),
        ("missing-marks.csv", "y", "--missing drop-rows"),
        ("duration.parquet", "y", "--drop wait"),
    ],
)
def test_what_is_ambiguous_is_refused_with_a_remedy(cli, name, target, remedy):
    status, out, err = cli(f"fit --target {target}", TABLES / name)
    assert (status, out) == (2, "")
    assert f"use {remedy}" in err


def test_a_rare_indicator_has_the_risk_of_true_leave_one_out(cli):
    outcome = cli("fit --target y --attack linf --eps 0.0871 --format json", TABLES / "rare-dummy.csv")
    assert outcome.records[0]["sr"] == pytest.approx(0.93, abs=0.01)


def test_an_error_value_in_a_spectrum_is_refused_by_row(cli):
    status, _, err = cli("predict --delta 2 --eps 0.1 --spectrum", TABLES / "spectrum-error.csv")
    assert (status, "row 3" in err) == (2, True)
