import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import pytest

import cgmt
from cgmt.simulation import runner
from cgmt.simulation import store as store_module
from oracles import COMMAND

STUDY = "simulate --delta 2 --eps 0.3,0.5 --p 2000 --trials 60 --format csv"
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and process groups")


def query(path, statement):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute(statement).fetchone()[0]


def saved(path):
    with suppress(sqlite3.OperationalError):
        return query(path, "SELECT count(*) FROM trials") if path.exists() else 0
    return 0


def start(*more):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell may have started the tests with Ctrl-C ignored, which a child would inherit.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*COMMAND, *STUDY.split(), *map(str, more)], start_new_session=True, **pipes)
    finally:
        signal.signal(signal.SIGINT, previous)


@cache
def uninterrupted():
    return start("--jobs", 1).communicate()[0]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_only_what_is_missing_is_run(tmp_path, monkeypatch):
    calls, run_task = [], runner.run_task
    monkeypatch.setattr(runner, "run_task", lambda task, memory: calls.append(task) or run_task(task, memory))

    def fits(**changes):
        calls.clear()
        options = {"delta": 2, "eps": 0.5, "p": 100, "trials": 3, "jobs": 1, "design": "implicit", **changes}
        stored, count = cgmt.simulate(**options, store=tmp_path / "store"), len(calls)
        assert np.array_equal(stored.each["ar"], cgmt.simulate(**options).each["ar"])
        return count

    assert [fits(), fits(), fits(trials=5), fits(trials=2), fits(eps_test=1)] == [3, 0, 2, 0, 0]
    changes = {
        "eps": 0.4,
        "delta": 3,
        "p": 99,
        "sigma": 2,
        "signal": 2,
        "seed": 1,
        "design": "gaussian",
        "noise": "laplace",
    }
    assert {fits(**{name: value}) for name, value in changes.items()} == {3}
    with closing(sqlite3.connect(tmp_path / "store")) as connection, connection:
        connection.execute("""UPDATE trials SET setting = replace(setting, '"solver":', '"solver":-')""")
    assert fits() == 3


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("precious")
    (tmp_path / "byte").write_text("x")
    with closing(sqlite3.connect(tmp_path / "database")) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE trials (x)")
    cgmt.simulate(2, 0.5, p=10, trials=1, store=tmp_path / "newer")
    with closing(sqlite3.connect(tmp_path / "newer")) as connection:
        connection.execute("PRAGMA user_version = 99")
    for name in ("text", "byte", "database", "newer"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=r"^store"):
            cgmt.simulate(2, 0.5, p=10, store=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 4


@posix_only
@pytest.mark.parametrize(("how", "trials_first"), [("kill", 10), ("interrupt", 10), ("interrupt", 0)])
def test_a_stopped_run_resumes_to_the_same_numbers(tmp_path, how, trials_first):
    store = tmp_path / "store"
    process = start("--store", store, "--jobs", 2)
    wait_until(lambda: len(psutil.Process(process.pid).children()) >= 4 and saved(store) >= trials_first)
    workers, finished = psutil.Process(process.pid).children(), saved(store)
    if how == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=30)[1]
    if how == "interrupt":
        assert (process.returncode, "Traceback" in errors) == (130, False), errors
    wait_until(lambda: not any(map(is_running, workers)))
    assert finished <= saved(store) < 120
    assert start("--store", store).communicate()[0] == uninterrupted()


@posix_only
def test_two_runs_share_a_store(tmp_path):
    runs = [start("--store", tmp_path / "store", "--jobs", 1) for _ in range(2)]
    assert [run.communicate()[0] for run in runs] == [uninterrupted()] * 2
    assert (saved(tmp_path / "store"), query(tmp_path / "store", "PRAGMA integrity_check")) == (120, "ok")


HAMMER = """
import sys
from concurrent.futures import ThreadPoolExecutor
import cgmt

def run(seed):
    cgmt.simulate(2, 0.5, p=10, trials=3, seed=seed, jobs=1, design="implicit", store=sys.argv[1])

with ThreadPoolExecutor(4) as threads:
    list(threads.map(run, range(int(sys.argv[2]), 160, 2)))
"""
IS_LOCKED = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


def test_threads_of_two_processes_share_a_store(tmp_path):
    runs = [subprocess.Popen([sys.executable, "-c", HAMMER, tmp_path / "store", first]) for first in "01"]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert (saved(tmp_path / "store"), query(tmp_path / "store", "PRAGMA integrity_check")) == (480, "ok")


def test_opening_a_store_keeps_the_locks_of_this_process(tmp_path):
    cgmt.simulate(2, 0.5, p=10, trials=1, store=(store := tmp_path / "store"))
    with closing(sqlite3.connect(store)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        cgmt.simulate(2, 0.5, p=10, trials=1, store=store)
        assert (
            b"database is locked"
            in subprocess.run([sys.executable, "-c", IS_LOCKED, store], capture_output=True).stderr
        )


def test_a_store_in_mid_commit_is_still_a_store(tmp_path):
    """Its header counts pages that the file does not have yet."""
    cgmt.simulate(2, 0.5, p=10, trials=1, store=(path := tmp_path / "store"))
    os.truncate(path, 4096)
    assert store_module._is_store(path)


@posix_only
def test_a_reader_holds_up_only_new_trials_and_ctrl_c_ends_the_wait(tmp_path):
    stored = ["--store", store := tmp_path / "store", "--jobs", 1, "--p", 50]
    first = start(*stored, "--trials", 2).communicate()[0]
    with closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM trials").fetchall()
        assert start(*stored, "--trials", 2).communicate(timeout=60)[0] == first
        waiting = start(*stored, "--trials", 3)
        wait_until(Path(f"{store}-journal").exists)
        waiting.send_signal(signal.SIGINT)
        assert waiting.communicate(timeout=30)[1].endswith("Error: interrupted\n")
    assert saved(store) == 4


def test_the_released_store_is_used_with_no_trial_run_again(cli, monkeypatch):
    shutil.copyfile(Path(__file__).parent / "store-1.db", "store.db")
    monkeypatch.setattr(runner, "run_task", None)
    for line in (
        "simulate --delta 0.5,2 --eps 0.2,0.5 --p 300 --trials 3",
        "simulate --delta 2 --eps 1.5 --attack linf --sparsity 0.1 --p 200 --trials 3",
        "simulate --delta 2 --eps 0.3 --spectrum power:1 --noise student-t --dof 3 --p 200 --trials 3",
        "simulate --delta 2 --estimator ridge --penalty 0.5 --design rademacher --p 100 --trials 3",
        "reproduce ribeiro-2 --quick -o figures",
    ):
        before = saved(Path("store.db"))
        assert (cli(line, "--store", "store.db").status, saved(Path("store.db"))) == (0, before)


def test_a_named_spectrum_finds_its_trials_whatever_the_last_digits(tmp_path, monkeypatch):
    def run(model, seed):
        return cgmt.simulate(2, 0.5, p=100, trials=2, seed=seed, model=model, store=tmp_path / "store").sr

    by_name = run(cgmt.Spectrum.ar1(0.99), seed=0)
    by_values = run(cgmt.Spectrum(cgmt.Spectrum.ar1(0.99).eigenvalues), seed=1)
    monkeypatch.setattr(runner, "run_task", None)
    assert run(cgmt.Spectrum.ar1(0.99), seed=1) == by_values
    eigenvalues = np.linalg.eigvalsh
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda matrix: eigenvalues(matrix) + 1e-13)  # another BLAS kernel
    assert run(cgmt.Spectrum.ar1(0.99), seed=0) == by_name
    models = [cgmt.Spectrum.ar1(0.9), cgmt.Spectrum.ar1(0.9, 50), cgmt.Spectrum.power(0.9), cgmt.Spectrum.power(1)]
    models += [cgmt.Sparse(fraction, cgmt.Spectrum.power(1)) for fraction in (0.1, 0.2)]
    assert len({model.groups().digest() for model in models}) == len(models)
