"""What is left out of a table, what is refused, and what is left alone."""

import numpy as np
import pytest

from cgmt.checks.errors import TableError
from small_tables import as_csv, measurements

N = 30
RNG = np.random.default_rng(1)
COLUMNS = measurements(N)


def with_column(name, cells):
    return as_csv(**{name: list(cells)}, **COLUMNS)


def with_cells(cells, **changed):
    """`row_3=-999` changes the cell that an editor shows in row 3."""
    cells = list(cells)
    for row, cell in changed.items():
        cells[int(row.removeprefix("row_")) - 2] = cell
    return cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", range(1, N + 1)),
        ("Unnamed: 0", range(N)),
        ("rank", range(N, 0, -1)),
        ("PassengerId", RNG.permutation(1000)[:N]),
        ("patient_id", np.repeat(np.arange(101, 111), 3)),
        ("Order No", 5000 + 7 * np.arange(N)),
        ("Sample code number", RNG.integers(10**6, 10**7, N)),
        ("Loan No", 1 + RNG.permutation(N)),
        ("buyer", [f"C{index:04}" for index in range(N)]),
        ("CUSTOMERID", RNG.permutation(1000)[:N]),
        ("Unnamed: 0.1", RNG.permutation(1000)[:N]),
        ("patient_id", [f"P{index // 3}" for index in range(N)]),
        ("zip", RNG.choice([10115, 20095, 80331], N)),
        ("name", [f"shop {letter}{index}" for index, letter in enumerate("abc" * 10)]),
    ],
)
def test_identifiers_are_left_out_and_can_be_kept(read, name, cells):
    table = read(with_column(name, cells), "y")
    assert (table.names, table.notes) == (["x"], [f"Left out column {name!r} as an identifier; --keep restores it."])
    assert read(with_column(name, cells), "y", keep=name).names[0].startswith(name)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", range(1990, 1990 + N)),
        ("t0", range(1990, 1990 + N)),
        ("age", range(1, N + 1)),
        ("visits", RNG.choice([0, 0, 1, 2, 5, 99], N)),
        ("score", [*RNG.integers(40, 95, N - 2), 99, 99]),
        ("price", [*RNG.choice([199, 249, 399, 549], N - 2), 999, 999]),
        ("income", np.sort(RNG.integers(20_000, 90_000, N))),
        ("humid", RNG.permutation(80)[:N]),
        ("Reynolds_number", RNG.permutation(9000)[:N]),
        ("lines_of_code", RNG.permutation(9000)[:N]),
        ("hours_on_phone", RNG.integers(0, 9, N)),
        ("temperature", range(N)),
        ("has_id", RNG.integers(0, 2, N)),
        ("change", [*RNG.integers(-8, 9, N - 1), -9]),
        ("total", RNG.integers(10, 90, N)),
    ],
)
def test_honest_columns_raise_no_alarm(read, name, cells):
    table = read(with_column(name, cells), "y")
    assert (table.X[:, 0].tolist(), table.notes) == (list(cells), [])


SUMS = f"{sum(COLUMNS['x']):.2f},{sum(COLUMNS['y']):.2f}"
MEANS = f"{np.mean(COLUMNS['x']):.1f},{np.mean(COLUMNS['y']):.1f}"
SHOPS = [f"shop {index}" for index in range(N)]


@pytest.mark.parametrize(
    "foot",
    [
        f"Total,{SUMS}",
        f"Gesamt,{SUMS}",
        f",{SUMS}",
        f"Mean,{MEANS}\nSD,2.1,6.3",
        f"Grand total:,{SUMS}\n,,",
        f"National average,{MEANS}",
        f",{SUMS}\nMean,{MEANS}",
        f"Total,{SUMS}\nN,30,30",
    ],
)
def test_totals_are_left_out_and_can_be_kept(read, foot):
    text = with_column("shop", SHOPS) + foot
    table = read(text, "y")
    assert table.y.tolist() == COLUMNS["y"]
    assert "--keep 'row 32' restores" in table.notes[0]
    assert len(read(text, "y", keep="row 32").y) == N + 1


def test_subtotals_are_left_out(read):
    text = "shop,x,y\nA,1,10\nB,2,30\nNorth total,3,40\nC,4,20\nD,7,15\nSouth total,11,35\nTotal,14,75\n"
    assert read(text, "y").y.tolist() == [10, 30, 20, 15]


def test_a_label_alone_makes_no_total(read):
    assert len(read(with_column("firm", with_cells(SHOPS, row_9="Total")), "y").y) == N
    assert len(read(with_column("grade", ["good", "poor", "average"] * 10), "y").y) == N
    with pytest.raises(ValueError, match="row 32 is labelled as a total, but is not the sum"):
        read(with_column("shop", SHOPS) + "Total,512,900", "y")


@pytest.mark.parametrize("code", [-999, -999.25, -99, 9999, 999.9, -9999.0, 99999])
@pytest.mark.parametrize("column", ["x", "y"])
def test_a_code_for_a_missing_cell_is_refused(read, column, code):
    text = as_csv(**COLUMNS | {column: with_cells(COLUMNS[column], row_5=code)})
    with pytest.raises(ValueError, match=f"column '{column}' has {code:g} in row 5, which may stand for a missing"):
        read(text, "y")
    assert len(read(text, "y", na=code, missing="drop-rows").y) == N - 1
    assert len(read(text, "y", keep=column).y) == N


def test_a_mark_may_be_for_one_column(read):
    table = read("a,b,y\n7,7,1\n3,1,2\n5,2,4\n", "y", na="a=7", missing="mean")
    assert table.X.tolist() == [[4, 7], [3, 1], [5, 2]]


@pytest.mark.parametrize("mark", ["", "NA", "na", "N/A", "NaN", "null", "?", ".", " ? ", "#DIV/0!"])
def test_marks_for_a_missing_cell(read, mark):
    text = as_csv(**COLUMNS | {"x": with_cells(COLUMNS["x"], row_2=mark, row_9=mark)})
    with pytest.raises(ValueError, match=r"'x' has no value in row 2 \(2 cells"):
        read(text, "y")
    assert np.flatnonzero(read(text, "y", missing="mean").filled).tolist() == [0, 7]


def test_text_becomes_indicators_whatever_its_case_and_spacing(read):
    text = "town,sold,y\nNew York,TRUE,1\nnew  york ,false,2\nBoston,True,3\nNew York,FALSE,5\nAustin,true,4\n"
    table = read(text, "y")
    assert table.names == ["town=Boston", "town=New York", "sold=true"]
    assert table.X.tolist() == [[0, 1, 1], [0, 1, 0], [1, 0, 1], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("spelling", ["NewYork", "NEW\u00a0YORK", "New York\0", "\u200bNew York", "New York."])
def test_spellings_of_one_level_are_reported(read, spelling):
    table = read(f"town,y\nBoston,1\nNew York,2\n{spelling},3\nNew York,5\nBoston,4\n", "y")
    assert (table.names, "as one level" in table.notes[-1]) == (["town=New York"], True)


def test_a_kept_column_s_levels_stand_as_they_are(read):
    text = "gene,country,y\nAa,NA,1\naa,DE,2\nAA,NA,3\nAa,DE,5\n"
    assert read(text, "y", keep=["gene", "country"]).names == ["gene=Aa", "gene=aa", "country=NA"]


def test_numbers_may_be_levels(read):
    assert read("site,y\n10,1\n2,2\n1,3\n2.0,5\n", "y", categorical="site").names == ["site=2", "site=10"]


def test_a_missing_level_is_filled_with_the_mix_of_levels(read):
    table = read("side,y\neast,1\nwest,2\n,3\nwest,5\nwest,1\n", "y", missing="mean")
    assert table.X[:, 0].tolist() == [0, 1, 0.75, 1, 1]


def test_dates_are_days_if_they_are_kept(read):
    for first, second in [("1970-01-14", "1970-02-01 12:00"), ("14.01.1970", "01.02.1970 12:00")]:
        assert read(f"day,y\n{first},1\n{second},2\n", "y", keep="day").X.tolist() == [[13], [31.5]]
    with pytest.raises(ValueError, match="with the day or the month first"):
        read("day,y\n01/02/2020,1\n03/02/2020,2\n", "y", keep="day")


FAULTY = {
    "gap": as_csv(**COLUMNS, a=with_cells(COLUMNS["x"], row_4="")),
    "gap in the target": as_csv(**COLUMNS | {"y": with_cells(COLUMNS["y"], row_4="")}),
    "empty column": with_column("a", [""] * N),
    "word": with_column("a", with_cells(COLUMNS["x"], row_4="<0.5", row_6="n.d.")),
    "word in the target": as_csv(**COLUMNS | {"y": with_cells(COLUMNS["y"], row_4="lost")}),
    "code": with_column("a", with_cells(COLUMNS["x"], row_4=999, row_6=999)),
    "infinity": with_column("a", with_cells(COLUMNS["x"], row_4="inf")),
    "units": with_column("a", with_cells([f"{x} kg" for x in COLUMNS["x"]], row_4="9 lb")),
    "date": with_column("a", [f"2024-01-{day:02}" for day in range(1, N + 1)]),
    "long row": with_column("a", with_cells(COLUMNS["x"], row_4="1,5")),
    "unnamed": as_csv(**COLUMNS, a=COLUMNS["x"]).replace("a", ""),
    "two of a name": as_csv(**COLUMNS, a=COLUMNS["x"], b=COLUMNS["x"]).replace("b", "a"),
    "false total": with_column("shop", SHOPS) + "Total,512,900",
    "false total first": with_column("shop", with_cells(SHOPS, row_2="Total")),
    "sum in one column": with_column("shop", SHOPS) + f"World,10.4,{sum(COLUMNS['y'])}",
    "North America": with_column("region", ["EU", "NA", "AS"] * 10),
    "capped count": with_column("children", ["0", "1", "3+"] * 10),
    "doubtful mark": "x;y\n1,234;2\n5;1,500\n7;3\n",
    "classes": "x,y\n1,no\n4,yes\n2,no\n",
}


@pytest.mark.parametrize("fault", FAULTY)
def test_every_remedy_that_is_offered_works(read, fault):
    with pytest.raises(TableError) as refusal:
        read(FAULTY[fault], "y")
    assert refusal.value.remedies
    for remedy in refusal.value.remedies:
        assert np.isfinite(read(FAULTY[fault], "y", **remedy).X).all()


def test_one_run_names_every_fault(read):
    text = as_csv(
        day=[f"2024-01-{day:02}" for day in range(1, N + 1)],
        level=with_cells(COLUMNS["x"], row_4="<0.5"),
        depth=with_cells(COLUMNS["x"], row_5=-999),
        width=with_cells(COLUMNS["x"], row_6="", row_7="1,5"),
        y=COLUMNS["y"],
    )
    with pytest.raises(TableError, match="has 5 problems") as refusal:
        read(text, "y")
    for part in ("row 7 has 6 cells", "'day' has", "'<0.5' in row 4", "-999 in row 5", "'width' has no value in row 6"):
        assert part in str(refusal.value)
    table = read(text, "y", drop=["row 7", "day"], na=["<0.5", -999], missing="drop-rows")
    assert table.X.shape == (N - 4, 3)


def test_numbers_with_a_unit_are_levels_only_if_a_few_recur(read):
    assert read(with_column("laser", ["40W", "50W", "60W"] * 10), "y").names == ["laser=50W", "laser=60W", "x"]
    assert read(with_column("laser", [f"{40 + watts}W" for watts in range(N)]), "y").names == ["laser", "x"]


def test_a_row_number_is_still_one_when_rows_are_gone(read):
    assert read(with_column("n", range(1, N + 1)), "y", drop="row 5").names == ["x"]
    assert read(with_column("n", [1, 2, *range(5, N + 3)]), "y").names == ["x"]


def test_a_count_is_a_feature_if_it_predicts_a_target_that_is_not_sorted(read):
    y = np.arange(N) + np.random.default_rng(0).normal(0, 4, N).round(1)
    assert read(as_csv(x=COLUMNS["x"], fertiliser=range(N), y=y), "y").names == ["x", "fertiliser"]
    assert read(as_csv(instant=range(N), x=COLUMNS["x"], y=y), "y").names == ["x"]
    assert read(as_csv(x=COLUMNS["x"], rank=range(N), y=y), "y").names == ["x"]
    assert read(as_csv(x=COLUMNS["x"], numéro=range(N), y=np.sort(y)), "y").names == ["x"]


@pytest.mark.parametrize("form", ["R {:.2f}", "{:.1f} ± 0.2", "{:.0f}:24", "{:.2f} m2", "2h {:.0f}m"])
def test_amounts_that_cannot_be_read_are_no_identifiers(read, form):
    with pytest.raises(ValueError, match="which is not a number"):
        read(with_column("cost", [form.format(10 + index) for index in range(N)]), "y")


def test_a_grade_is_no_mean(read):
    for grades in (["good", "poor", "average"] * 10, ["good"] * 20 + ["poor"] * 9 + ["average"]):
        text = as_csv(grade=grades, year=2000 + np.arange(N) % 9, latitude=47.5 + np.arange(N) % 4 / 10, y=COLUMNS["y"])
        assert len(read(text, "y").y) == N


def test_a_series_of_dilutions_has_no_total(read):
    doses = 2.0 ** -np.arange(14)
    assert len(read(as_csv(dose=doses, y=3 * doses), "y").y) == 14


def test_a_block_of_totals_is_left_out(read):
    text = "sex,year,y\nF,2020,5\nF,2021,7\nM,2020,4\nM,2021,9\nTotal,2020,9\nTotal,2021,16\n"
    assert read(text, "y").y.tolist() == [5, 7, 4, 9]


def test_levels_that_differ_only_in_case_are_not_lost(read):
    with pytest.raises(ValueError, match=r"only 'AA', 'Aa', 'aa'.*use keep='gene'"):
        read(with_column("gene", ["AA", "Aa", "aa"] * 10), "y")


@pytest.mark.parametrize(
    "times",
    [
        ["11.2020", "12.2020", "01.2021"],
        ["2020.9", "2020.10", "2020.11"],
        ["2020.25", "2020.5", "2021"],
        ["2020-9", "2020-10", "2021-1"],
        ["Nov 2020", "December 2020", "Jan-2021"],
        ["Q3 2020", "Q4 2020", "Q1 2021"],
        ["1/1/2020", "2/1/2020", "1/1/2021"],
    ],
)
def test_times_are_put_in_order(read, times):
    assert np.all(np.diff(read(as_csv(when=times, x=[1, 5, 2], y=[3, 1, 4]), "y", time="when").times) > 0)


def test_years_of_two_digits_that_wrap_are_refused(read):
    with pytest.raises(ValueError, match=r"either century: write them as 2024-01-31$"):
        read("when,x,y\n25/12/68,1,3\n25/12/70,5,1\n", "y", time="when")


@pytest.mark.parametrize("seed", range(5))
def test_a_level_is_no_subtotal_though_some_of_its_rows_add_up(read, seed):
    rng = np.random.default_rng(seed)
    answers = {"eats": rng.choice(["None", "Some", "All"], 200), "x": rng.integers(1, 6, 200)}
    assert len(read(as_csv(**answers, y=rng.integers(1, 6, 200)), "y").y) == 200


def test_one_arm_of_a_balanced_trial_is_no_block_of_totals(read):
    text = as_csv(resection=["partial", "total"] * 15, dose=np.repeat([1, 2, 4], 10), y=COLUMNS["y"])
    assert len(read(text, "y").y) == N


def test_the_columns_of_a_long_table(read):
    columns = measurements(5000)
    costs = [f"${1000 + index / 4}" for index in np.random.default_rng(0).permutation(5000)]
    names = [f"shop {index}" for index in range(5000)]
    table = read(as_csv(name=names, side=["east", "west"] * 2500, cost=costs, **columns), "y")
    assert (table.names, table.schema.identifiers) == (["side=west", "cost", "x"], ("name",))


def test_an_accent_is_the_same_however_it_is_encoded(read):
    assert read("town,y\nBern,1\nK\u00f6ln,2\nKo\u0308ln,4\n", "y", keep="town").names == ["town=K\u00f6ln"]
