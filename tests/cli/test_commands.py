import csv
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import cgmt
from cgmt_cli.main import main
from oracles import COMMAND


def test_the_headline(cli):
    status, out, err = cli("predict --delta 2 --eps 0.5")
    assert (status, err) == (0, "")
    assert out.split()[-4:] == ["1.420723345307", "2.314243193561", "0.779713204054", "regular"]


def test_grids_and_formats_keep_full_precision(cli):
    records = cli("predict --eps 0:1:11 --delta 1,inf --format json").records
    assert [row["eps"] for row in records[:4]] == [0, 0.1, 0.2, 0.3]
    assert (len(records), records[0]["sr"], records[-1]["delta"]) == (22, "inf", "inf")
    rows = list(csv.DictReader(cli("predict --n 300 --p 150 --eps 0.01:10:4:log --format csv").out.splitlines()))
    assert [float(row["sr"]) for row in rows] == cgmt.predict(2, [0.01, 0.1, 1, 10]).sr.tolist()


def test_saddle_and_digits(cli):
    assert "0.648631902782277882258352434229" in cli("predict --delta 2 --eps 0.5 --saddle --digits 30").out
    regular, zero = cli("predict --delta 2 --eps 0.5,2 --saddle --method minimax --format json").records
    assert regular["gradient"] < 1e-12
    assert (zero["beta"], zero["note"][:10]) == (None, "not unique")
    # δ = 4/3 exactly, where least squares has SR = δ/(δ − 1).
    assert float(cli("predict --n 4 --p 3 --eps 0 --digits 40").out.split()[-4]) == 4


def test_pareto_and_compare(cli):
    assert cli("pareto --lam 1 --format json").records[0]["matching_eps"] == pytest.approx(0.2928813547723)
    outcome = cli("compare --delta 2 --eps 0.5 --p 50 --format json")
    (row,) = outcome.records
    assert row["sr_z"] == pytest.approx((row["sr"] - row["sr_theory"]) / row["sr_se"])
    assert "1/p" in outcome.err


@pytest.mark.parametrize(
    ("line", "option"),
    [
        *((f"predict --delta 2 --eps {bad}", "--eps") for bad in ("nan", "1e999", "inf", "-1", "1e-999", "a", "1,,2")),
        *((f"predict --delta 2 --eps {bad}", "--eps") for bad in ("0:1", "0:1:0", "0:1:2.5", "0:1:5:log", "0:1:5:x")),
        ("predict --delta 0 --eps 1", "--delta"),
        ("predict --eps 1", "--delta"),
        ("predict --n 10 --eps 1", "--p"),
        ("predict --delta 2 --eps 1 --eps-test -1", "--eps-test"),
        ("predict --delta 2 --eps 1 --digits 1001", "--digits"),
        ("predict --delta 1:2:100000 --eps 0:1:100000", "--delta and --eps"),
        ("predict --delta 2 --eps 0:1:1e15", "--eps"),
        ("pareto --lam -1", "--lam"),
        ("simulate --delta 2 --eps 0.5 --p 1e10", "--p"),
        ("simulate --delta 2 --eps 0.5 --trials 1000000000", "--trials"),
        ("plot risk -o missing/risk.png --p 1000", "--output"),
        ("plot risk -o risk.txt", "--output"),
        ("plot risk -o risk.png --data risk.png", "--data"),
        ("plot risk -o risk.png --trials 5", "--p"),
        ("plot risk -o risk.png --spectrum values.txt --data values.txt", "--spectrum and --data"),
        ("plot risk -o risk.png --sigma 1,2", "--sigma"),
        ("plot phase -o phase.png --delta 2", "--delta"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_option(cli, line, option):
    status, out, err = cli(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert option in err
    assert not list(Path().iterdir())


def test_help_does_not_import_numpy():
    script = "import sys; from cgmt_cli.main import main; main(['--help']); assert 'numpy' not in sys.modules"
    assert b"predict" in subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout


def test_a_figure_needs_no_display(tmp_path):
    environment = {**os.environ, "MPLBACKEND": "TkAgg"}
    environment.pop("DISPLAY", None)
    line = "plot double-descent -o figure.png --data figure.csv"
    subprocess.run([*COMMAND, *line.split()], check=True, cwd=tmp_path, env=environment)
    assert (tmp_path / "figure.png").stat().st_size > 10_000
    assert (tmp_path / "figure.csv").read_text().startswith("series,delta,eps")


def test_a_closed_pipe_is_quiet():
    line = "predict --delta 2 --eps 0:1:100000 --format csv"
    with subprocess.Popen([*COMMAND, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_models_estimators_and_plans(cli):
    (row,) = cli("predict --delta 2 --eps 0.6 --attack linf --sparsity 0.2 --format json").records
    assert (row["sr"], row["support"]) == pytest.approx((1.275843906, 0.5305570418))
    (row,) = cli("compare --delta 2 --estimator ridge --penalty 0.5 --spectrum power:1 --p 100 --format json").records
    assert row["agrees"]
    assert all(text in cli("plan --delta 2").out for text in ("eps = 1.038", "1.969264", "1.953364"))
    assert "predict zero" in cli("plan --delta 0.5").out
    assert [row["advice"] for row in cli("plan --delta 0.5,10 --format json").records] == ["predict zero", "train"]


def test_a_penalty_beside_a_radius_is_the_fault_that_is_named(cli):
    assert cli("predict --delta 2 --eps 0.5 --penalty 0.1").err.startswith("Error: --penalty is for an ordinary")
    assert cli("predict --delta 2").err == "Error: adversarial training needs --eps\n"


def test_any_name_survives_a_windows_code_page(tmp_path):
    (tmp_path / "data.csv").write_text("δ13C,y\n1,2\n2,3\n3,5\n4,5\n", encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    line = "fit data.csv --target y --format csv"
    done = subprocess.run([*COMMAND, *line.split()], check=True, cwd=tmp_path, env=environment, capture_output=True)
    assert "δ13C," in done.stdout.decode("utf-8")


def test_windows_does_not_match_a_column_pattern_against_files(cli, monkeypatch):
    Path("ideas.csv").write_text("id1,x,y\na,1,2\nb,2,3\nc,3,5\nd,4,5\n")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["cgmt", "fit", "ideas.csv", "--target", "y", "--drop", "id*"])
    assert main() == 0
