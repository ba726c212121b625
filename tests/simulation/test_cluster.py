import json
import logging
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, Security

import cgmt
from oracles import COMMAND


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, memory_limit="1GB", **options) as running:
        yield running


def test_same_numbers_though_a_worker_is_lost(cluster):
    with Client(cluster, set_as_default=False) as client:
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))
    study = {"delta": 2, "eps": [0.3, 0.5], "p": [[20], [2000]], "trials": 15}
    result = cgmt.simulate(
        **study,
        scheduler=cluster.scheduler_address,
        progress=lambda done, _: done in (10, 11) and victim.is_running() and victim.kill(),
    )
    assert not victim.is_running()
    assert np.array_equal(result.each["ar"], cgmt.simulate(**study, jobs=1).each["ar"])


def test_the_workers_memory_is_the_limit(cluster):
    with pytest.raises(ValueError, match="would fit"):
        cgmt.simulate(2, 0.5, p=10**6, scheduler=cluster.scheduler_address)


def test_a_silent_scheduler_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        status, _, err = cli(f"simulate --delta 2 --eps 0.5 --scheduler tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert status == 1
    assert "no Dask scheduler answered" in err


def test_only_a_window_of_tasks_is_submitted(cluster):
    held = []
    cgmt.simulate(
        2,
        5,
        p=5,
        trials=700,
        scheduler=cluster.scheduler_address,
        progress=lambda *_: held.append(len(cluster.scheduler.tasks)),
    )
    assert 100 <= max(held) < 500


@contextmanager
def dask_processes(folder, *options, protocol="tcp", worker_environment=()):
    """A scheduler and a worker as users start them. Yields the address and the scheduler's process."""
    dask, quiet = [sys.executable, "-m", "dask"], {"stderr": subprocess.DEVNULL}
    shared = ["--scheduler-file", folder / "scheduler.json", "--protocol", protocol, "--host", "127.0.0.1", *options]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*line, **settings):
            process = stack.enter_context(subprocess.Popen([*dask, *line, *shared], **quiet, **settings))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        start("worker", "--no-nanny", "--nthreads", "1", env={**os.environ, **dict(worker_environment)}, cwd=folder)
        deadline, address = time.monotonic() + 60, None
        while address is None and time.monotonic() < deadline:
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                address = json.loads((folder / "scheduler.json").read_text())["address"]
        yield address, scheduler


def simulate_on(address, *more, **settings):
    line = [*COMMAND, *f"simulate --delta 2 --eps 0.5 --p 200 --format csv --scheduler {address}".split(), *more]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)


def test_a_scheduler_with_tls(tmp_path, cli):
    security = Security.temporary()
    (certificate := tmp_path / "certificate.pem").write_text(security.tls_ca_file)
    (key := tmp_path / "key.pem").write_text(security.tls_client_key)
    files = ["--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key]
    settings = {"CA_FILE": certificate, "CLIENT__CERT": certificate, "CLIENT__KEY": key}
    environment = {**os.environ, **{f"DASK_DISTRIBUTED__COMM__TLS__{name}": path for name, path in settings.items()}}
    with dask_processes(tmp_path, *files, protocol="tls") as (address, _):
        out, err = simulate_on(address, env=environment).communicate(timeout=60)
        assert out == cli("simulate --delta 2 --eps 0.5 --p 200 --format csv").out, err
        assert "needs certificates" in cli(f"simulate --delta 2 --eps 0.5 --scheduler {address}").err


def test_a_worker_without_cgmt_gets_one_line(tmp_path):
    (tmp_path / "cgmt.py").write_text("raise ModuleNotFoundError(\"No module named 'cgmt'\")")
    with dask_processes(tmp_path, worker_environment={"PYTHONPATH": tmp_path}) as (address, _):
        process = simulate_on(address)
        err = process.communicate(timeout=60)[1]
    assert (process.returncode, err.count("\n"), "cannot import cgmt" in err) == (1, 1, True), err


def test_a_lost_scheduler_gets_one_line_and_finished_trials_are_kept(tmp_path):
    store = tmp_path / "store"
    with dask_processes(tmp_path) as (address, scheduler):
        process = simulate_on(address, "--trials", "100000", "--store", store)
        while process.poll() is None and not (store.exists() and store.stat().st_size > 20_000):
            time.sleep(0.05)
        scheduler.kill()
        err = process.communicate(timeout=90)[1]
    assert (process.returncode, "Traceback" in err, err.endswith("was lost\n")) == (1, False, True), err
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("SELECT count(*) FROM trials").fetchone()[0] > 10
