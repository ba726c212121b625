"""How many threads the linear algebra uses during a call. The caller's settings come back afterwards.

The wheels of NumPy and SciPy each bring a BLAS with a pool of threads, which spin for a while after
every call. A solver that alternates between the two libraries has them fight for the cores, and runs
up to twenty times slower. NumPy does the large products, so its pool is the one to keep.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import LibController, ThreadpoolController


@dataclass
class _Hold:
    """A pool that so many calls are holding at one thread, and the size that the last of them restores."""

    original_size: int
    calls: int = 0


# By the pool's library, and by the Python thread if that library keeps a setting for each.
_holds: dict[tuple[str, int | None], _Hold] = {}
_holds_lock = threading.Lock()


@contextmanager
def one_pool() -> Iterator[None]:
    """Leave one BLAS its threads, and run any other on one. It also serves as a decorator."""
    with _held(_pools()[1:]):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Run all linear algebra on one thread, so that its sums do not depend on the number of cores."""
    with _held(_pools()):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pools() -> list[LibController]:
    """Every loaded BLAS that has threads, with NumPy's first. If NumPy's wheel has none, it uses the system's."""

    def rank(pool: LibController) -> int:
        folders = Path(pool.filepath).parts[-3:-1]  # numpy.libs, or on macOS numpy/.dylibs
        if any(folder in ("numpy", "numpy.libs") for folder in folders):
            return 0
        return 2 if any(folder.endswith(("libs", "scipy")) for folder in folders) else 1

    threaded = [pool for pool in _controller().lib_controllers if getattr(pool, "threading_layer", "") != "disabled"]
    return sorted(threaded, key=rank)


@contextmanager
def _held(pools: list[LibController]) -> Iterator[None]:
    with ExitStack() as stack:
        for pool in pools:
            stack.enter_context(_held_at_one(pool))
        yield


@contextmanager
def _held_at_one(pool: LibController) -> Iterator[None]:
    is_process_wide = pool.internal_api == "openblas" and pool.threading_layer != "openmp"
    key = pool.filepath, None if is_process_wide else threading.get_ident()
    with _holds_lock:
        if key not in _holds:
            _holds[key] = _Hold(pool.num_threads)
            _resize(pool, 1)
        hold = _holds[key]
        hold.calls += 1
    try:
        yield
    finally:
        with _holds_lock:
            hold.calls -= 1
            if hold.calls == 0:
                del _holds[key]
                if hold.original_size != 1:
                    _resize(pool, hold.original_size)


def _resize(pool: LibController, size: int) -> None:
    # From version 3.8, threadpoolctl obeys only the first thread that resizes a pool, until that thread leaves
    # a `with` block. This block limits nothing, and lets whichever call ends last restore the size.
    with _controller().select(filepath=[]).limit():
        pool.set_num_threads(size)
