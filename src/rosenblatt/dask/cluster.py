"""Handing task graphs to Dask, and saying what went wrong when they fail."""

import asyncio
import concurrent.futures
import logging
import pkgutil
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeAlias

import dask.threaded
import distributed
from dask.task_spec import Task, TaskRef
from distributed.comm import CommClosedError

from rosenblatt.errors import InputError, RosenblattError

Remote: TypeAlias = Any
"""A value on the workers: a future, or a task of the graph being built."""

FAN_IN = 16
_CONNECT_SECONDS = 10
_LOST = (asyncio.CancelledError, concurrent.futures.CancelledError, CommClosedError)


class ClusterError(RosenblattError):
    """The cluster can't be reached, or can't do the work."""


class Graph:
    """Tasks to be sent together. A `Remote` argument stands for its value."""

    def __init__(self) -> None:
        self.tasks: dict[Any, Task] = {}
        self._token = secrets.token_hex(16)

    def add(self, function: Callable[..., Any], *arguments: Any) -> Remote:
        key = f"{getattr(function, '__name__', 'task')}-{self._token}", len(self.tasks)
        self.tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def narrowed(self, combine: Callable[..., Any], parts: Sequence[Remote]) -> Sequence[Remote]:
        """Combine neighbours until few parts are left, in a tree that timing can't change."""
        while len(parts) > FAN_IN:
            groups = (parts[at : at + FAN_IN] for at in range(0, len(parts), FAN_IN))
            parts = [self.add(combine, *group) for group in groups]
        return parts

    def total(self, combine: Callable[..., Any], parts: Sequence[Remote]) -> Remote:
        return self.add(combine, *self.narrowed(combine, parts))


class Cluster:
    """A Dask client. Without one the tasks run on threads, and a `Remote` is the value itself."""

    def __init__(self, client: Any = None) -> None:
        self.client = client

    @classmethod
    def current(cls, client: Any = None) -> Self:
        try:
            return cls(client or distributed.default_client())
        except ValueError:
            return cls()

    def start(self, graph: Graph, wanted: Sequence[Remote]) -> list[Remote]:
        return self.start_keys(graph.tasks, [task.key for task in wanted])

    def start_keys(self, tasks: Any, keys: list[Any]) -> list[Remote]:
        if self.client is None:
            return list(dask.threaded.get(tasks, keys))
        return list(self.client.get(tasks, keys, sync=False, fifo_timeout="0 ms"))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Remote:
        return self.map(function, [arguments])[0]

    def map(self, function: Callable[..., Any], calls: Sequence[Sequence[Any]]) -> list[Remote]:
        graph = Graph()
        return self.start(graph, [graph.add(function, *arguments) for arguments in calls])

    def spread(self, function: Callable[..., Any], calls: Sequence[Sequence[Any]]) -> list[Remote]:
        """Like `map`, but the workers take turns, wherever the arguments are."""
        workers = sorted(self.client.nthreads()) if self.client else []
        if not workers:
            return self.map(function, calls)
        options = {"allow_other_workers": True, "pure": False}
        return [
            self.client.submit(function, *arguments, workers=workers[at % len(workers)], **options)
            for at, arguments in enumerate(calls)
        ]

    def total(
        self, combine: Callable[..., Any], each: Callable[..., Any], calls: Sequence[Sequence[Any]]
    ) -> Any:
        """Combine the results of `each` on the workers, and fetch only the total."""
        graph = Graph()
        total = graph.total(combine, [graph.add(each, *arguments) for arguments in calls])
        return self.fetch(self.start(graph, [total])[0])

    def fetch(self, value: Remote) -> Any:
        return value if self.client is None else value.result()

    def check(self, values: Sequence[Remote], name: Callable[[int], str]) -> None:
        """Wait for the values, and name the first that couldn't be computed."""
        if self.client is None:
            return
        for at, value in enumerate(values):
            if value.status != "finished" and (error := value.exception()) is not None:
                if isinstance(error, distributed.KilledWorker):
                    raise ClusterError(f"{name(at)} {_KILLS}") from error
                raise InputError(f"{name(at)} can't be computed: {error!r}") from error

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        if self.client is None:
            yield
            return
        scheduler = self.client.scheduler
        if scheduler is None or self.client.status != "running":
            raise ClusterError(f"The Dask client is not connected: it is {self.client.status}.")
        place = f"the Dask cluster at {scheduler.address}"
        try:
            self._check_workers(place)
            yield
        except distributed.KilledWorker as error:
            raise ClusterError(f"A task on {place} {_KILLS}") from error
        except _LOST as error:
            raise ClusterError(
                f"Lost {place}, or data that it can't compute again "
                f"({getattr(error, 'reason', None) or type(error).__name__})."
            ) from error
        except Exception as error:
            if self.client.status != "running":
                raise ClusterError(f"Lost {place}. {error}") from error
            if isinstance(error, ImportError) or "during deserialization" in str(error):
                raise ClusterError(
                    f"The scheduler and workers of {place} need the same version of rosenblatt "
                    f"as here, with its 'dask' extra. They said: {str(error).strip()}"
                ) from error
            raise

    def _check_workers(self, place: str) -> None:
        """A worker that can't unpickle a task never reports back."""
        answers = self.client.run(pkgutil.resolve_name, "rosenblatt:__name__", on_error="return")
        if not answers:
            warnings.warn(f"Waiting, since {place} has no workers yet.", stacklevel=5)
        for worker, answer in answers.items():
            if isinstance(answer, ImportError):
                raise ClusterError(f"The worker at {worker} needs rosenblatt installed: {answer}.")


_KILLS = "killed each worker that ran it. They may be short of memory: use smaller partitions."


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """The cluster whose scheduler is at `address`."""
    level = logging.root.manager.disable
    logging.disable()  # Dask would log a traceback for each failure that is explained here.
    try:
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"Can't reach a Dask scheduler at {address}: {error}. `dask scheduler` prints "
                "its address when it starts, as in tcp://127.0.0.1:8786."
            ) from error
        with client, warnings.catch_warnings():
            # Scattering a wide model instead would lose it with the worker that held it.
            warnings.filterwarnings("ignore", "Sending large graph")
            cluster = Cluster(client)
            with cluster.explaining_failures():
                yield cluster
    finally:
        logging.disable(level)


def itself(value: Any) -> Any:
    """Submitted to put a value on the cluster once, for many tasks to share."""
    return value
