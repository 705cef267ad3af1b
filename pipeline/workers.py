"""Where a run's work is done: on the Ray cluster, or in this process inside a Tune trial."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn, Protocol, TypeVar

from rich.progress import Progress

from pipeline.cluster import connect
from vanta.datasets.shards import Shards
from vanta.errors import UserError
from vanta.spaces import Spaces

Result = TypeVar("Result")
Train = Callable[..., Any]  # Calls a method of the trainer by name.
# The codebook's trainer keeps its share while tasks render for it, so both must fit on one core.
WAITING_CPUS, TASK_CPUS = 0.01, 0.99
POLL_SECONDS = 0.25


class Workers(Protocol):
    def count(self) -> int: ...

    def say(self, text: str) -> None: ...

    def bar(self, title: str, total: int) -> AbstractContextManager[Callable[[int], None]]: ...

    def map(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> list[Result]:
        """`task(item, *shared)` for each item, in order."""

    def stream(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> Iterator[Result]:
        """As `map`, but only a few results exist at a time."""

    def trainer(
        self, shards: Shards, spaces: Spaces, seed: int, gpu: bool = True, cpus: float = 1
    ) -> AbstractContextManager[Train]: ...


class RayWorkers:
    """Starts Ray only when there is work, so a finished run is repeated without it."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self._said: set[str] = set()

    def say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.progress.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def count(self) -> int:
        return max(int(connect().cluster_resources().get("CPU", 1)), 1)

    def map(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> list[Result]:
        ray = connect()
        remote = ray.remote(task).options(num_cpus=TASK_CPUS)
        references = [remote.remote(item, *shared) for item in items]
        with self.bar(title, len(items)) as advance, plain_errors():
            waiting = references
            while waiting:
                done, waiting = ray.wait(waiting)
                ray.get(done)
                advance(1)
            return list(ray.get(references))

    def stream(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> Iterator[Result]:
        ray = connect()
        remote, running = ray.remote(task).options(num_cpus=TASK_CPUS), deque[Any]()
        with self.bar(title, len(items)) as advance, plain_errors():
            for done in range(len(items)):
                running.extend(
                    remote.remote(item, *shared) for item in items[done + len(running) : done + 2 * self.count()]
                )
                yield ray.get(running.popleft())
                advance(1)

    @contextmanager
    def trainer(self, shards: Shards, spaces: Spaces, seed: int, gpu: bool = True, cpus: float = 1) -> Iterator[Train]:
        ray = connect()
        gpus = int(gpu and ray.cluster_resources().get("GPU", 0) > 0)
        host = ray.remote(_TrainerHost).options(num_cpus=cpus, num_gpus=gpus, max_concurrency=2)
        actor = host.remote(shards, spaces, seed, bool(gpus))

        def call(method: str, *arguments: Any) -> Any:
            reference = actor.call.remote(method, *arguments)
            bar = self.progress.add_task("trainer", total=None)
            with plain_errors():
                while not ray.wait([reference], timeout=POLL_SECONDS)[0]:
                    name, done, total = ray.get(actor.call.remote("progress"))
                    self.progress.update(bar, description=name or "trainer", completed=done, total=total or None)
                self.progress.remove_task(bar)
                return ray.get(reference)

        try:
            yield call
        finally:
            ray.kill(actor)

    @contextmanager
    def bar(self, title: str, total: int) -> Iterator[Callable[[int], None]]:
        bar = self.progress.add_task(title, total=total)
        try:
            yield lambda count: self.progress.advance(bar, count)
        finally:
            self.progress.remove_task(bar)


class OwnProcess:
    """Tasks started inside a Tune trial would wait for ever on its placement group, so a trial starts none."""

    def __init__(self, watch: Callable[[str, int, int, dict[str, float]], None] | None = None) -> None:
        self._watch = watch

    def count(self) -> int:
        return 1

    def say(self, text: str) -> None:
        pass

    @contextmanager
    def bar(self, title: str, total: int) -> Iterator[Callable[[int], None]]:
        yield lambda count: None

    def map(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> list[Result]:
        return list(self.stream(title, task, items, *shared))

    def stream(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> Iterator[Result]:
        return (task(item, *shared) for item in items)

    @contextmanager
    def trainer(self, shards: Shards, spaces: Spaces, seed: int, gpu: bool = True, cpus: float = 1) -> Iterator[Train]:
        yield _TrainerHost(shards, spaces, seed, gpu, self._watch).call


class NotStoredError(Exception):
    pass


class StoredOnly(OwnProcess):
    """Reads a run from the stage store, and raises `NotStoredError` rather than work."""

    def stream(self, title: str, task: Callable[..., Result], items: Sequence[Any], *shared: Any) -> NoReturn:
        raise NotStoredError

    def trainer(self, shards: Shards, spaces: Spaces, seed: int, gpu: bool = True, cpus: float = 1) -> NoReturn:
        raise NotStoredError


class _TrainerHost:
    """Imports the trainer where it runs, which spares the driver loading torch."""

    def __init__(self, *arguments: Any) -> None:
        from actors.trainer import Trainer

        self._trainer = Trainer(*arguments)

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._trainer, method)(*arguments)


@contextmanager
def plain_errors() -> Iterator[None]:
    """A user's mistake that was found in a worker loses Ray's traceback."""
    try:
        yield
    except UserError as error:
        raise getattr(error, "cause", error) from None
