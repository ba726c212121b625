import pytest

import cgmt


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "spectrum.txt").write_bytes(text.encode())
        return cgmt.read_spectrum(str(tmp_path / "spectrum.txt"))

    return run


@pytest.mark.parametrize(
    "text", ["4\n0.5\n1\n", "4, 0.5, 1", "\ufeffEigenvalue\r\n4\r\n0,5\r\n\r\n1", "# note\n4\n.5\n1e0"]
)
def test_eigenvalues(read, text):
    assert read(text).eigenvalues.tolist() == [4, 0.5, 1]


@pytest.mark.parametrize("text", ["4 3\n0.5 1", "4.0,3\n0.5,1", "Title\nalignment;eigenvalue\n3;4\n1;0,5\n;\n"])
def test_alignment(read, text):
    assert (read(text).eigenvalues.tolist(), read(text).alignment.tolist()) == ([4, 0.5], [0.75, 0.25])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4,5\n0,5", "decimal mark"),
        ("4\nx", "row 2"),
        ("4\n-1", "negative number in row 2"),
        ("4\n0", "positive"),
        ("", "column"),
    ],
)
def test_faults(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", '"#VALUE!"', "#NAME?", "#¡DIV/0!", "#ДЕЛ/0!", "#NV"])
@pytest.mark.parametrize("layout", ["eigenvalue,alignment\n2,0.1\n{},0.8\n", "2\n1\n{}\n3", "2 1\n3 1\n{}\t1"])
def test_a_spreadsheet_s_error_value_is_no_comment(read, layout, cell):
    with pytest.raises(ValueError, match="row 3"):
        read(layout.format(cell))


def test_comments_of_any_style_stay_comments(read):
    assert read("#####\n#note\n#PCA of the trial\n# N/A\n4 # largest\n1\n").eigenvalues.tolist() == [4, 1]


@pytest.mark.parametrize("name", ["power:1.5", "ar1:0.9"])
def test_named_spectra(name):
    values = cgmt.read_spectrum(name).eigenvalues
    assert (len(values), values.mean()) == (100, pytest.approx(1))


@pytest.mark.parametrize("values", [[8, 4, 2, 1, 1], [20] + [1] * 20])
def test_the_largest_eigenvalue_is_no_total(read, values):
    assert read("eigenvalue\n" + "\n".join(map(str, values))).eigenvalues.tolist() == values


@pytest.mark.parametrize(("text", "message"), [("5 .4\n3 .6\nnan", "row 3"), ('"x"\n"1" 5\n"2" 3', "count the rows")])
def test_what_is_no_eigenvalue_is_not_passed_over(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
