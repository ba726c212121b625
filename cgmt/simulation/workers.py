"""Apply a function to many items: in this process, or on local worker processes."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from cgmt.training.threads import one_thread

Item = TypeVar("Item")
Value = TypeVar("Value")


def cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def map_locally(
    function: Callable[[Item], Value], items: Sequence[Item], jobs: int
) -> Generator[tuple[Item, Value], None, None]:
    """Each item with its value, as soon as it is ready."""
    if jobs == 1:
        yield from ((item, call_on_one_thread(function, index, item)[1]) for index, item in enumerate(items))
        return
    import joblib
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    parallel = joblib.Parallel(
        jobs, "loky", "generator_unordered", batch_size=1, initializer=_serve, initargs=(os.getpid(),)
    )
    with _interrupts_held():
        results = parallel(
            joblib.delayed(call_on_one_thread)(function, index, item) for index, item in enumerate(items)
        )
    try:
        for index, value in results:
            yield items[index], value
    except TerminatedWorkerError:
        raise OSError("a worker process was killed, perhaps for lack of memory: try fewer jobs") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
            results.close()


def call_on_one_thread(function: Callable[[Item], Value], index: int, item: Item) -> tuple[int, Value]:
    """Its sums, and so its numbers, are then the same for any number of jobs."""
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
