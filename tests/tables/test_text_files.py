import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cgmt.tables.reading import grid
from small_tables import CLEAN, EUROPEAN, VALUES, as_csv, assert_clean, measurements

SPACED = '  age   dose "Total cost"\n   31    0.5   1200.25\n   47   1.25        -3\n   52      2     0.125\n'


def zipped(content, names=("table.csv",)):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return stream.getvalue()


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        EUROPEAN,
        SPACED,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        "Trial 7, second site\n\n" + CLEAN,
        "Total cost,by age\n" + CLEAN,
        "Trial 7;;\n" + EUROPEAN.replace("1200", "1.200") + ";;\n",
        CLEAN.replace("1200.25", '"1,200.25"').replace("-", "−"),
        CLEAN.replace("1200.25", '"$1,200.25"').replace("-3", "($3.00)"),
        CLEAN.replace("31", "31%").replace("47", "47 %").replace("52", "52%"),
        CLEAN.replace("Total cost", " TOTAL  COST "),
        CLEAN.replace("cost\n", "cost\nyears,mg,EUR\n"),
        CLEAN.replace("47", "age,dose,Total cost\n47"),
        CLEAN + "\nSource: the second site\n",
        CLEAN + "Source: the second site,,\n",
        CLEAN + "Source: the second site, 2024\n",
        CLEAN + "Confidential\n",
        CLEAN + "Confidential,,\n",
        CLEAN.replace("1200.25", '"1200.25" ').replace("47", '"47" '),
        CLEAN.replace("1200.25", '" $ 1,200.25 "').replace("-3", "$(3.00)"),
        "name,unit,meaning\nage,years,at entry\nTotal cost,EUR,in all\n\n" + CLEAN,
        "# Total cost,age,dose\n1200.25,31,0.5\n-3,47,1.25\n0.125,52,2\n",
        "\n".join('"' + line.replace(";", '","') + '"' for line in EUROPEAN.split("\n")[:-1]),
        '"age" "dose" "Total cost"\n"1" 31 0.5 1200.25\n"2" 47 1.25 -3\n"3" 52 2 0.125\n',
        '"","age","dose","Total cost"\n"Ann",31,0.5,1200.25\n"Bo",47,1.25,-3\n"Cy",52,2,0.125\n',
        ",age,dose,Total cost\n0,31,0.5,1200.25\n1,47,1.25,-3\n2,52,2,0.125\n",
    ],
)
def test_saved_forms_give_the_clean_table(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files(read, suffix):
    packed = COMPRESSORS[suffix](CLEAN.encode())
    assert_clean(read(packed, name=f"table.csv.{suffix}"))
    for damaged in (packed[: len(packed) // 2], CLEAN):
        with pytest.raises(ValueError, match="it is damaged") as refusal:
            read(damaged, name=f"table.csv.{suffix}")
        assert "\n" not in str(refusal.value)


def test_an_archive_of_several_files_is_refused(read):
    with pytest.raises(ValueError, match=r"holds 2 files \('a.csv', 'b.csv'\)"):
        read(zipped(CLEAN, ["a.csv", "b.csv", "__MACOSX/a.csv"]), name="table.zip")


def test_the_limit_is_on_the_table_in_memory(read, monkeypatch):
    monkeypatch.setattr(grid, "MAX_BYTES", 100_000)
    text = "x,y\n" + "1,2\n" * 10_000
    for content, name in ((text, "table.csv"), (gzip.compress(text.encode()), "table.csv.gz")):
        with pytest.raises(ValueError, match="10,000 rows of 2 columns would take"):
            read(content, "y", name=name)
    with pytest.raises(ValueError, match="500 rows of 99 columns would take"):
        read(as_csv(kind=[f"k{row % 100}x" for row in range(500)], y=measurements(500)["y"]), "y")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + CLEAN.replace("1.25", ""), "column 'dose' has no value in row 4; use missing="),
        (CLEAN.replace("47", "2020-01-02"), "column 'age' has '2020-01-02' in row 3.*drop='age'"),
        (CLEAN.replace("47", "2020_01"), "not a number"),
        (CLEAN.replace("47", "1e999"), "not a number"),
        (CLEAN.replace("47", "47%"), "'31' in row 2, but '47%' in row 3: write them in one unit"),
        (CLEAN.replace("47", "$47").replace("52", "€52"), "write them in one unit"),
        (CLEAN.replace("47,", ""), "row 3 has 2 cells"),
        ("a\tTotal cost\n1.234\t2\n950\t3\n", "could have a decimal or a thousands mark"),
        (CLEAN.replace("47", "4,7"), "row 3 has 4 cells"),
        (EUROPEAN.replace("1,25", "1.25"), "'1.25' in row 3, but the decimal mark is ','"),
        ("a;Total cost\n1,234;2\n5;1,500\n", "'1,234' in row 2 could have a decimal or a thousands mark"),
        (CLEAN.replace("age", ""), "column 1 has values but no name"),
        (CLEAN.replace("age", "dose"), "several columns are named 'dose'"),
        (CLEAN.replace("Total", "Net"), "is not a column; the table has 'age', 'dose', 'Net cost'"),
        (CLEAN.replace("age", "âge").encode("cp1252"), "not utf-8 text"),
        (CLEAN.partition("\n")[2], "seems to have no header.*use header=False"),
        ("age,Total cost\n", "no rows"),
        ("", "no header"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(("cell", "message"), [("4,7", "row 1502 has 3 cells"), ("n.d.", "'n.d.' in row 1502")])
def test_a_fault_below_the_first_rows_is_found(read, cell, message):
    columns = measurements(2000)
    columns["x"][1500] = cell
    with pytest.raises(ValueError, match=message):
        read(as_csv(**columns), "y")


def test_a_short_row_is_no_row_with_a_gap(read):
    with pytest.raises(ValueError, match="row 3 has 2 cells"):
        read("y,a,b\n1,2,3\n4,6\n7,8,\n2,3,5\n", "y", missing="mean")


def test_quotes_in_a_dropped_column_lose_no_rows(read):
    text = 'x,Total cost,note\n1,2,ok\n3,4,"big\n5,6,ok\n'
    with pytest.raises(ValueError, match="row 3 has a stray or unclosed quotation mark"):
        read(text, drop="note")
    assert read(text.replace("big", 'two\nlines"'), drop="note").y.tolist() == [2, 4, 6]


def test_rows_are_numbered_as_an_editor_shows_them(read):
    with pytest.raises(ValueError, match="column 'x' has no value in row 7"):
        read('Title\n\nx,y,note\n1,2,"two\nlines"\n\n,4,ok\n5,6,ok\n', "y", drop="note")


@pytest.mark.parametrize(("delimiter", "note"), [(";", "ok"), (",", "a|b"), ("\t", '"a;b"')])
def test_very_wide_files(read, delimiter, note):
    values = np.random.default_rng(0).normal(size=(4, 12_000)).round(12)
    lines = [["y", *(f"gene_{index}" for index in range(1, 12_000)), "note"], *([*row, note] for row in values)]
    table = read("\n".join(delimiter.join(map(str, line)) for line in lines), "y", drop="note")
    assert np.array_equal(np.column_stack([table.y, table.X]), values)


def test_plink_s_raw_files(read):
    text = "FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_C\n1 1 0 0 1 2.5 0 NA\n1 2 0 0 2 1.5 1 2\n2 1 0 0 1 0.5 2 1\n"
    table = read(text, "PHENOTYPE", name="trial.raw", missing="mean")
    assert (table.names, table.X.tolist()) == (["SEX", "rs1_A", "rs2_C"], [[1, 0, 1.5], [2, 1, 2], [1, 2, 1]])


def test_a_table_with_no_header(read):
    text = "1.5,2,7\n2.5,3,4\n0.5,1,9\n4.5,3,1\n"
    with pytest.raises(ValueError, match=r"row 2 has '3', but looks like data.*header=False"):
        read(text, "3")
    table = read(text, "3", header=False)
    assert (table.names, table.y.tolist()) == (["1", "2"], [7, 4, 9, 1])


def test_names_may_be_numbers(read):
    table = read("900,950,1000,1050\n0.1,0.3,0.2,0.5\n0.2,0.1,0.4,0.7\n", 1050)
    assert (table.names, table.y.tolist()) == (["900", "950", "1000"], [0.5, 0.7])


def test_each_option_is_noted(read):
    gappy = CLEAN.replace("1.25", "NA")
    dropped, filled = read(gappy, missing="drop-rows"), read(gappy, missing="mean")
    assert (dropped.y.tolist(), dropped.notes) == ([1200.25, 0.125], ["Left out row 3, for missing cells."])
    assert (filled.X[1, 1], filled.notes) == (1.25, ["Filled 1 missing cell with the mean, in column 'dose'."])
    assert read(CLEAN.replace("47", "x"), drop="a*").notes == ["Left out column 'age'."]
    assert read(CLEAN, drop="row 3").X.tolist() == [VALUES[0][:2], VALUES[2][:2]]
    assert read("a;Total cost\n1,234;2\n", decimal=",").X.tolist() == [[1.234]]
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 1000),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    notes=st.lists(st.text(' ,;|\t"\nab', max_size=6), min_size=8, max_size=8),
)
def test_whatever_a_csv_writer_writes_is_read_to_the_last_digit(read, seed, delimiter, quoting, ending, notes):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(8, 3)) * 10.0 ** rng.integers(-8, 8, 3)
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerow(["a", "note", "b", "y"])
    writer.writerows([a, note, b, y] for (a, b, y), note in zip(values.tolist(), notes, strict=True))
    table = read(stream.getvalue(), "y", drop="note")
    assert np.array_equal(np.column_stack([table.X, table.y]), values)


def test_an_accountant_s_dash_is_zero(read):
    assert read("x,y\n1,$5.50\n2, $ -  \n4,$-2\n", "y").y.tolist() == [5.5, 0, -2]


@pytest.mark.parametrize("cells", [("1.5 TDI", "2.0 TDI", "1.6 TSI"), ("11.2024", "12.2024", "01.2025"), (1.5, 2, 3)])
def test_a_column_that_is_no_measurement_does_not_set_the_decimal_mark(read, cells):
    text = "name;sales;y\n{};78.722;3\n{};5.100;5\n{};950;4\n".format(*cells)
    with pytest.raises(ValueError, match=r"'78\.722' in row 2 could have a decimal or a thousands mark"):
        read(text, "y", drop="name")
    assert read(text, "y", drop="name", decimal=",").X[:, 0].tolist() == [78722, 5100, 950]


def test_numbers_with_a_unit_may_show_the_decimal_mark(read):
    assert read("mass;y\n1,5 kg;3\n2 kg;5\n0,25 kg;4\n", "y").X[:, 0].tolist() == [1.5, 2, 0.25]


def test_scores_that_count_up_by_chance_are_no_header(read):
    with pytest.raises(ValueError, match="looks like data"):
        read("1,2,3\n4,1,3\n2,5,1\n3,3,2\n", "3")


def test_a_tar_archive_is_refused(read):
    with pytest.raises(ValueError, match="tar archive"):
        read(gzip.compress(CLEAN.encode()), name="table.tar.gz")


def test_a_level_does_not_set_the_decimal_mark(read):
    text = 'mass,agent,y\n1.125 g,"1,3-butadiene",3\n2.125 g,benzene,5\n3.375 g,benzene,4\n'
    assert read(text, "y").X[:, 0].tolist() == [1.125, 2.125, 3.375]
    with pytest.raises(ValueError, match="decimal or a thousands mark"):
        read(text.replace("1,3-butadiene", "1,5 l"), "y")
