"""Apply a function to many items on a Dask cluster."""

import asyncio
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any

from cgmt import __version__
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.simulation.workers import Item, Value, call_on_one_thread

_CONNECT_SECONDS = 4
# Tasks in flight. They keep every worker busy, and more would only fill the client's and the scheduler's memory.
_TASKS_PER_THREAD = 8
_LEAST_TASKS = 200
# For a worker that has no limit.
_AMPLE_BYTES = 1e11


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A Dask client, once the cluster has a worker and all its machines have this cgmt."""
    with from_extra("cluster"):
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

    with _client_log_muted(), _client(address) as client:
        try:
            client.wait_for_workers(1)
            _check_installations(client)
            yield client
        except (CancelledError, ClosedClientError, CommClosedError):
            raise ConnectionError(f"the connection to the Dask scheduler at {address} was lost") from None
        except (KilledWorker, ImportError) as error:
            _check_installations(client)  # a worker that joined later may lack cgmt
            raise ConnectionError(f"the cluster did not finish a trial: {error}") from None


def bytes_per_thread(client: Any) -> float:
    shares = ((worker["memory_limit"] or _AMPLE_BYTES) / worker["nthreads"] for worker in _workers(client))
    return float(min(shares, default=_AMPLE_BYTES))


def map_on_cluster(
    client: Any, function: Callable[[Item], Value], items: Sequence[Item]
) -> Generator[tuple[Item, Value], None, None]:
    """Like `workers.map_locally`. The scheduler runs again what a lost worker was doing."""
    from distributed import as_completed

    waiting = enumerate(items)
    running = as_completed(loop=client.loop)
    while True:
        # Workers may join a run at any time. Asking how many there are takes a round trip, so refill by halves.
        threads = sum(worker["nthreads"] for worker in _workers(client))
        window = max(_TASKS_PER_THREAD * threads, _LEAST_TASKS)
        batch = list(islice(waiting, max(window - running.count(), 1)))
        if batch:
            running.update(
                client.map(call_on_one_thread, [function] * len(batch), *zip(*batch, strict=True), pure=False)
            )
        for future in running:
            index, value = future.result()
            future.release()
            yield items[index], value
            if batch and running.count() <= window // 2:
                break
        if not batch:
            return


def _client(address: str) -> Any:
    from distributed import Client, Security
    from distributed import connect as open_comm

    async def greet() -> None:
        # For tls://, Dask's configuration names the certificates.
        credentials = Security().get_connection_args("client")
        (await asyncio.wait_for(open_comm(address, **credentials), _CONNECT_SECONDS)).abort()

    try:
        # A client's own timeout does not cover a port that accepts the connection and then stays silent.
        with ThreadPoolExecutor(1) as thread:  # a notebook's thread already has an event loop
            thread.submit(asyncio.run, greet()).result()
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise ArgumentError("scheduler", f"must be an address like tcp://host:8786, got {address!r}: {error}") from None
    except TypeError:  # how Dask says that it has no certificates
        raise ArgumentError(
            "scheduler", f"{address} needs certificates: set distributed.comm.tls in Dask's configuration"
        ) from None
    except TimeoutError:
        raise ConnectionError(f"no Dask scheduler answered at {address} within {_CONNECT_SECONDS} s") from None
    except (OSError, RuntimeError) as error:
        raise ConnectionError(f"no Dask scheduler answered at {address}: {error.__cause__ or error}") from None


def _workers(client: Any) -> list[dict[str, Any]]:
    return list(client.scheduler_info(n_workers=-1)["workers"].values())


def _check_installations(client: Any) -> None:
    def fault_or_version() -> str:  # a nested function travels as code, so it runs where cgmt is missing
        try:
            import cgmt.simulation.trial
        except ImportError as error:
            return f"cannot import cgmt ({error})"
        return f"has cgmt {cgmt.__version__}"

    answers = {f"worker at {worker}": text for worker, text in client.run(fault_or_version, on_error="ignore").items()}
    answers["scheduler"] = client.run_on_scheduler(fault_or_version)  # it unpickles the tasks too
    for machine, answer in answers.items():
        if answer != fault_or_version():
            raise ConnectionError(f"the Dask {machine} {answer}: install cgmt {__version__} there")


@contextmanager
def _client_log_muted() -> Iterator[None]:
    """A client logs tracebacks for the same failures that `connect` raises as one line."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
