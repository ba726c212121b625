import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_limits

import cgmt
from cgmt.training import linalg, threads
from oracles import gaussian_data


def sizes():
    return [pool.num_threads for pool in threads._pools()]


@pytest.fixture(autouse=True)
def three_threads():
    """Pools of a size that is no default, which any Python thread may resize."""
    before = sizes()
    for pool in threads._pools():
        threads._resize(pool, 3)
    yield
    for pool, size in zip(threads._pools(), before, strict=True):
        threads._resize(pool, size)


def only_the_first(size):
    return [size] + [1] * (len(sizes()) - 1)


X, Y = gaussian_data(60, 8)
JOBS = {
    "train": lambda: cgmt.train(X, Y, 0.1),
    "train_path": lambda: cgmt.train_path(X, Y),
    "thresholds": lambda: cgmt.thresholds(X, Y),
    "held_out_risks": lambda: cgmt.held_out_risks(X, Y),
    "train_classifier": lambda: cgmt.train_classifier(X, np.sign(Y), 0.1),
    "train_mapped": lambda: cgmt.train_mapped(X, Y, np.eye(8), 0.1, attack="linf"),
    "train_baseline": lambda: cgmt.train_baseline("min-l2", X, Y),
    "forecast": lambda: cgmt.forecast(X, Y, 30, trials=1),
    "regressor": lambda: cgmt.AdversarialRegressor().fit(X, Y),
    "classifier": lambda: cgmt.AdversarialClassifier().fit(X, Y > 0),
}


@pytest.mark.parametrize("job", JOBS)
def test_solvers_run_with_one_pool_and_leave_the_settings_alone(job, monkeypatch):
    seen, factor = [], linalg.Cholesky.__init__
    monkeypatch.setattr(
        linalg.Cholesky, "__init__", lambda *given, **more: seen.append(sizes()) or factor(*given, **more)
    )
    JOBS[job]()
    assert seen
    assert all(each == only_the_first(3) for each in seen)
    assert set(sizes()) == {3}


def test_the_pool_that_keeps_its_threads_is_numpy_s():
    bundled = [pool for pool in threads._pools() if Path(pool.filepath).parent.name == "numpy.libs"]
    assert bundled in ([], threads._pools()[:1])


def test_an_error_restores_the_settings_and_a_caller_s_limit_holds():
    with pytest.raises(ValueError, match="eps"):
        cgmt.train(X, Y, -1)
    assert set(sizes()) == {3}
    with threadpool_limits(1):
        with threads.one_pool():
            assert set(sizes()) == {1}
        assert set(sizes()) == {1}


def test_the_last_of_two_overlapping_calls_restores_the_settings():
    has_entered, may_leave = threading.Event(), threading.Event()

    def second_call():
        with threads.one_thread():
            has_entered.set()
            may_leave.wait(30)
            return sizes()

    with ThreadPoolExecutor(1) as executor:
        with threads.one_thread():
            second = executor.submit(second_call)
            has_entered.wait(30)
        may_leave.set()
        assert set(second.result()) == {1}
        assert set(sizes()) == {3}


def test_a_cluster_in_this_process_leaves_the_settings_alone():
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        cgmt.simulate(2, 0.5, p=50, trials=6, scheduler=cluster.scheduler_address)
    assert set(sizes()) == {3}
