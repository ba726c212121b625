import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from functools import cache

import numpy as np
import psutil
import pytest

import cgmt
from cgmt.simulation import runner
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
    with closing(sqlite3.connect(tmp_path / "database")) as connection:
        connection.execute("CREATE TABLE trials (x)")
    cgmt.simulate(2, 0.5, p=10, trials=1, store=tmp_path / "newer")
    with closing(sqlite3.connect(tmp_path / "newer")) as connection:
        connection.execute("PRAGMA user_version = 99")
    for name in ("text", "database", "newer"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=r"^store"):
            cgmt.simulate(2, 0.5, p=10, store=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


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
