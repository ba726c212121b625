"""Workbooks, Parquet, npz and DataFrames."""

import datetime
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import cgmt
from small_tables import CLEAN, VALUES, assert_clean

NAMES = ["age", "dose", "Total cost"]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [["Trial 7"], [], [None, *NAMES], *([None, *row] for row in VALUES)]:
        book.active.append(row)
    book.create_sheet("notes").append(["nothing", "here"])
    return book


def read_book(book, **options):
    book.save("table.xlsx")
    return cgmt.read_table("table.xlsx", "total cost", **options)


def test_the_table_is_found_in_a_workbook(book):
    assert_clean(read_book(book))
    book.active["B5"] = datetime.date(2020, 1, 2)
    with pytest.raises(ValueError, match="column 'age' has '2020-01-02' in row 5"):
        read_book(book)


def test_a_second_table_is_ambiguous_unless_it_is_hidden(book):
    copy = book.copy_worksheet(book.active)
    copy["B4"] = 99.5
    with pytest.raises(ValueError, match="several sheets"):
        read_book(book)
    copy.sheet_state = "hidden"
    assert_clean(table := read_book(book))
    assert "not the hidden sheet 'Sheet Copy'" in table.notes[0]
    assert read_book(book, sheet="sheet copy").X[0, 0] == 99.5


def test_a_merged_cell_stands_in_each_of_its_rows(book):
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("C4:C5")
    assert read_book(book, missing="mean").X[:, 1].tolist() == [0.5, 0.5, 2]


@pytest.mark.parametrize("days", [3e6, 1e12, -1e9])
def test_an_extreme_date_is_read_as_its_number_or_refused_in_a_line(book, days):
    book.active["B5"] = days
    book.active["B5"].number_format = "yyyy-mm-dd"
    try:
        outcome = read_book(book).X[1, 0]
    except ValueError as refusal:
        outcome = str(refusal).splitlines()
    assert outcome == days or len(outcome) == 1


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet", "table.npz"])
def test_a_damaged_file_gets_one_line(book, name):
    book.save("table.xlsx")
    pl.read_csv(CLEAN.encode()).write_parquet("table.parquet")
    np.savez("table.npz", **dict(zip(NAMES, np.transpose(VALUES), strict=True)))
    assert_clean(cgmt.read_table(name, "total cost"))
    whole = Path(name).read_bytes()
    for damaged in (whole[: len(whole) // 2], b""):
        Path(name).write_bytes(damaged)
        with pytest.raises(ValueError, match=rf"^{name}: it (is damaged|cannot be read).*\Z"):
            cgmt.read_table(name, "total cost")


def test_a_file_s_name_is_no_pattern():
    pl.read_csv(CLEAN.encode()).write_parquet("table[1].parquet")
    Path("table[1].csv").write_text(CLEAN)
    assert_clean(cgmt.read_table("table[1].parquet", "total cost"))
    assert_clean(cgmt.read_table("table[1].csv", "total cost"))


def test_an_npz_s_other_targets_are_left_out():
    np.savez("table.npz", X=np.array(VALUES)[:, :2], Y=np.array(VALUES))
    table = cgmt.read_table("table.npz", "Y2")
    assert (table.names, table.notes) == (["X0", "X1"], ["Left out 2 columns: 'Y0', 'Y1'."])


def test_an_npz_is_measured_before_it_is_loaded():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|i1", "fortran_order": False, "shape": (600_000, 1000)})
    with zipfile.ZipFile("table.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(ValueError, match=r"would take 4\.8 GB in memory"):
        cgmt.read_table("table.npz", "X0")


def test_an_npz_s_objects_are_not_unpickled():
    np.savez("table.npz", X=np.array([1, None]), y=[1, 2])
    with pytest.raises(ValueError, match="no NumPy arrays of numbers"):
        cgmt.read_table("table.npz", "y")


def test_typed_dates_and_durations_are_days_if_they_are_kept():
    frame = pl.DataFrame(
        {
            "day": pl.Series([1, 2, 2_000_000_000]).cast(pl.Date),
            "wait": [datetime.timedelta(hours=hours) for hours in (12, 48, 6)],
            "y": [1.0, 5.0, 2.0],
        }
    )
    frame.reverse().write_parquet("table.parquet")
    with pytest.raises(ValueError, match=r"(?s)2 problems.*'day' has 'day 2e\+09' in row 1.*'wait' has '0.25 days'"):
        cgmt.read_table("table.parquet", "y")
    assert cgmt.read_table(frame, "y", keep=["day", "wait"]).X.tolist() == [[1, 0.5], [2, 2], [2e9, 0.25]]


@pytest.mark.parametrize("read_csv", [pd.read_csv, pl.read_csv])
def test_a_dataframe_reads_as_its_file_does(read, read_csv):
    text = "id,x,side,sold,y\n1,0.5,east,True,3\n2,,West ,False,4.5\n3,2,,True,1\n4,1,west,True,2\n5,3,east,False,7\n"
    from_file = read(text, "y", missing="mean")
    from_frame = cgmt.read_table(read_csv("table.csv"), "y", missing="mean")
    assert from_frame.names == from_file.names == ["x", "side=West", "sold=true"]
    assert np.array_equal(from_frame.X, from_file.X)


def test_the_types_of_pandas():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 5, 6], dtype="Int64"),
            "grade": pd.Categorical([10, 9, 10, 9]),
            "sold": pd.array([True, False, False, True], dtype="boolean"),
            "day": pd.to_datetime(["1970-01-03 01:00"] * 3 + ["1970-01-05 01:00"]).tz_localize("Europe/Paris"),
            0: np.float32([0.5, 1.5, 0.25, 1]),
            "y": [1, 2, 4, 3],
        },
        index=pd.Index(list("abcd"), name="shop"),
    )
    before = frame.copy()
    table = cgmt.read_table(frame, "y", missing="mean", keep="day")
    assert table.names == ["count", "grade=10", "sold=true", "day", "0"]
    assert table.X.T.tolist() == [[1, 4, 5, 6], [1, 0, 1, 0], [1, 0, 0, 1], [2, 2, 2, 4], [0.5, 1.5, 0.25, 1]]
    pd.testing.assert_frame_equal(frame, before)


def test_a_spectrum_in_any_format():
    frame = pl.DataFrame({"alignment": [3.0, 1.0], "eigenvalue": [4.0, 0.5]})
    frame.write_parquet("spectrum.parquet")
    for source in (frame, "spectrum.parquet"):
        spectrum = cgmt.read_spectrum(source)
        assert (spectrum.eigenvalues.tolist(), spectrum.alignment.tolist()) == ([4, 0.5], [0.75, 0.25])


def test_what_is_no_table_is_refused():
    with pytest.raises(ValueError, match="must be a path, or a DataFrame"):
        cgmt.read_table(np.eye(3), "y")
    with pytest.raises(ValueError, match=r"'x' holds values of the type List.*drop='x'"):
        cgmt.read_table(pl.DataFrame({"x": [[1], [2]], "y": [1, 2]}), "y")


def test_a_heading_that_is_merged_across_is_no_row(book):
    book.active.append([None, 2023])
    book.active.merge_cells("B7:D7")
    assert_clean(read_book(book, missing="drop-rows"))


def test_text_that_parquet_stores_once_counts_in_every_row(monkeypatch):
    monkeypatch.setattr("cgmt.tables.reading.grid.MAX_BYTES", 10**6)
    pl.DataFrame({"note": ["a" * 5000] * 1000, "y": range(1000)}).write_parquet("table.parquet")
    with pytest.raises(ValueError, match="its text would take"):
        cgmt.read_table("table.parquet", "y")
