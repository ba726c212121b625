import logging
import os
import socket

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import cgmt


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
