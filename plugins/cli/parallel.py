"""One ordered map for long jobs: in this process, in several, or on a Dask cluster."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

import typer

from rubricator.classifier.errors import RubricatorError

Item = TypeVar("Item")
Returned = TypeVar("Returned")

Workers = Annotated[int, typer.Option(min=1, help="Processes to use on this machine.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]

#: Enough to keep a worker busy while a slow item holds up the order, and little memory.
AHEAD_PER_WORKER = 4
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    executor: Executor | None = None
    workers: int = 1

    def map(
        self, function: Callable[[Item], Returned], items: Iterable[Item]
    ) -> Iterator[Returned]:
        """Outcomes in the items' order. Items are drawn only a little ahead of them."""
        if self.executor is None:
            yield from map(function, items)
            return
        running: deque[Future[Returned]] = deque()
        for item in items:
            running.append(self.executor.submit(function, item))
            while running and (running[0].done() or len(running) > self.workers * AHEAD_PER_WORKER):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def open_pool(workers: int = 1, cluster: str | None = None) -> Iterator[Pool]:
    if cluster and workers > 1:
        raise RubricatorError(
            "Give --workers or --cluster, not both: a cluster has its own workers."
        )
    if not cluster and workers == 1:
        yield Pool()
        return
    with _on_cluster(cluster) if cluster else _on_this_machine(workers) as pool:
        yield pool


@contextmanager
def _on_this_machine(workers: int) -> Iterator[Pool]:
    # A fork would inherit the locks of other threads, such as a progress bar's.
    context = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield Pool(executor, workers)
    except BrokenExecutor as error:
        raise RubricatorError("A worker died, perhaps for lack of memory. Try fewer.") from error
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _on_cluster(address: str) -> Iterator[Pool]:
    from distributed import Client, KilledWorker
    from distributed.comm.addressing import resolve_address

    try:
        # A client that fails on the address's form hangs when it is collected.
        resolve_address(address)
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RubricatorError(
            f"No Dask scheduler answers at {address}. Check the address, such as tcp://HOST:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise RubricatorError(
                f"The cluster at {address} has no workers. Start some: dask worker {address}"
            ) from error
        try:
            yield Pool(client.get_executor(pure=False), sum(client.nthreads().values()))
        except (KilledWorker, CancelledError) as error:
            raise RubricatorError(f"The cluster at {address} lost the job: {error!r}") from error
