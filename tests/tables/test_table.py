import datetime
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pytest

import cgmt

CLEAN = "age,dose,Total cost\n31,0.5,1200.25\n47,1.25,-3\n52,2,0.125\n"
VALUES = [[31, 0.5, 1200.25], [47, 1.25, -3], [52, 2, 0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, target="Total cost", **options):
        Path("table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return cgmt.read_table("table.csv", target, **options)

    return run


def assert_clean(table):
    assert np.column_stack([table.X, table.y]).tolist() == VALUES
    assert table.names == ["age", "dose"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        EUROPEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        "Trial 7, second site\n\n" + CLEAN,
        "Total cost,by age\n" + CLEAN,
        "Trial 7;;\n" + EUROPEAN.replace("1200", "1.200") + ";;\n",
        CLEAN.replace("1200.25", '"1,200.25"').replace("-", "−"),
        CLEAN.replace("Total cost", " TOTAL  COST "),
        "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.split("\n")[:-1]),
    ],
)
def test_saved_forms_give_the_clean_table(read, text):
    assert_clean(read(text))


def test_other_formats(tmp_path, read):
    book = openpyxl.Workbook()
    for row in [["Trial 7"], [], [None, "age", "dose", "Total cost"], *([None, *row] for row in VALUES)]:
        book.active.append(row)
    book.create_sheet("notes").append(["nothing", "here"])
    book.save("table.xlsx")
    assert_clean(cgmt.read_table("table.xlsx", "total cost"))
    read(CLEAN)
    duckdb.read_csv("table.csv").write_parquet("table[1].parquet")
    assert_clean(cgmt.read_table("table[1].parquet", "total cost"))
    np.savez("table.npz", X=np.array(VALUES)[:, :2], Y=np.array(VALUES))
    table = cgmt.read_table("table.npz", "Y2")
    assert (table.names, table.notes) == (["X0", "X1"], ["Left out 2 columns: 'Y0', 'Y1'."])

    book.active["B5"] = datetime.date(2020, 1, 2)
    book.save("table.xlsx")
    with pytest.raises(ValueError, match="column 'age' has '2020-01-02' in row 5"):
        cgmt.read_table("table.xlsx", "total cost")
    book.copy_worksheet(book.active)
    book.save("table.xlsx")
    with pytest.raises(ValueError, match="several sheets"):
        cgmt.read_table("table.xlsx", "total cost")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + CLEAN.replace("1.25", ""), "column 'dose' has no value in row 4; use missing="),
        (CLEAN.replace("47", "2020-01-02"), "column 'age' has '2020-01-02' in row 3.*drop='age'"),
        (CLEAN.replace("47", "2020_01"), "not a number"),
        (CLEAN.replace("47", "1e999"), "not a number"),
        (CLEAN.replace("47,", ""), "row 3 has 2 cells"),
        ("a\tTotal cost\n1.234\t2\n950\t3\n", "could have a decimal or a thousands mark"),
        (CLEAN.replace("47", "4,7"), "row 3 has 4 cells"),
        (EUROPEAN.replace("1,25", "1.25"), "'1.25' in row 3, but the decimal mark is ','"),
        ("a;Total cost\n1,234;2\n5;1,500\n", "'1,234' in row 2 could have a decimal or a thousands mark"),
        (CLEAN.replace("age", ""), "column 1 has values but no name"),
        (CLEAN.replace("age", "dose"), "several columns are named 'dose'"),
        (CLEAN.replace("Total", "Net"), "is not a column; the table has 'age', 'dose', 'Net cost'"),
        (CLEAN.replace("age", "âge").encode("cp1252"), "not utf-8 text"),
        ("age,Total cost\n", "no rows"),
        ("", "no header"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_quotes_in_a_dropped_column_lose_no_rows(read):
    text = 'x,Total cost,note\n1,2,ok\n3,4,"big\n5,6,ok\n'
    with pytest.raises(ValueError, match="row 3 has a stray or unclosed quotation mark"):
        read(text, drop="note")
    assert read(text.replace("big", 'two\nlines"'), drop="note").y.tolist() == [2, 4, 6]


def test_each_remedy_works_and_is_noted(read):
    gappy = CLEAN.replace("1.25", "NA")
    dropped, filled = read(gappy, missing="drop-rows"), read(gappy, missing="mean")
    assert (dropped.y.tolist(), dropped.notes) == ([1200.25, 0.125], ["Left out row 3, for missing cells."])
    assert (filled.X[1, 1], len(filled.notes)) == (1.25, 1)
    assert read(CLEAN.replace("47", "x"), drop="a*").notes == ["Left out column 'age'."]
    assert read("a;Total cost\n1,234;2\n", decimal=",").X.tolist() == [[1.234]]
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
