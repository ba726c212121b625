"""Apply a function to many items: in this process, on local worker processes, or on a Dask cluster.

Each call runs on one BLAS thread, so its sums, and so its numbers, are the same in all three.
"""

import asyncio
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from cgmt.model.errors import ArgumentError, from_extra
from cgmt.model.threads import one_thread

Item = TypeVar("Item")
Value = TypeVar("Value")

_CONNECT_SECONDS = 4


def cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def map_locally(
    function: Callable[[Item], Value], items: Sequence[Item], jobs: int
) -> Generator[tuple[Item, Value], None, None]:
    """Each item with its value, as soon as it is ready."""
    if jobs == 1:
        yield from ((item, _call(function, index, item)[1]) for index, item in enumerate(items))
        return
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    parallel = joblib.Parallel(
        jobs, "loky", "generator_unordered", batch_size=1, initializer=_serve, initargs=(os.getpid(),)
    )
    with _interrupts_held():
        results = parallel(joblib.delayed(_call)(function, index, item) for index, item in enumerate(items))
    try:
        for index, value in results:
            yield items[index], value
    except TerminatedWorkerError:
        raise OSError("a worker process was killed, perhaps for lack of memory: try fewer jobs") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
            results.close()


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A Dask client, once the cluster has a worker."""
    with from_extra("cluster"):
        from distributed import Client
        from distributed import connect as open_comm

    async def greet() -> None:
        (await asyncio.wait_for(open_comm(address), _CONNECT_SECONDS)).abort()

    try:
        # A client's own timeout does not cover a port that accepts the connection and then stays silent.
        with ThreadPoolExecutor(1) as thread:  # a notebook's thread already has an event loop
            thread.submit(asyncio.run, greet()).result()
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise ArgumentError("scheduler", f"must be an address like tcp://host:8786, got {address!r}: {error}") from None
    except OSError:
        raise ConnectionError(f"no Dask scheduler answered at {address} within {_CONNECT_SECONDS} s") from None
    with client:
        client.wait_for_workers(1)
        yield client


def bytes_per_thread(client: Any) -> float:
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    return float(min(((worker["memory_limit"] or 1e11) / worker["nthreads"] for worker in workers), default=1e11))


def map_on_cluster(
    client: Any, function: Callable[[Item], Value], items: Sequence[Item]
) -> Generator[tuple[Item, Value], None, None]:
    """Like `map_locally`. The scheduler runs again what a lost worker was doing."""
    from distributed import KilledWorker, as_completed

    futures = as_completed(
        client.map(_call, [function] * len(items), range(len(items)), items, pure=False), client.loop
    )
    try:
        for future in futures:
            index, value = future.result()
            future.release()
            yield items[index], value
    except (KilledWorker, CancelledError) as error:
        raise ConnectionError(f"the cluster did not finish a trial: {error}") from None


def _call(function: Callable[[Item], Value], index: int, item: Item) -> tuple[int, Value]:
    with one_thread():
        return index, function(item)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, which stops it, and exits by itself if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the signal mask, so Ctrl-C cannot make them print tracebacks while they start."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    # Starting either tracker would lift the mask.
    resource_tracker.ensure_running()
    loky_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
