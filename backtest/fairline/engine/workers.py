"""Where tasks run: on this machine's cores or on a Dask cluster. The numbers are the same."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from joblib import Parallel, delayed

from fairline.engine.backtest import Backtest
from fairline.errors import FairlineError
from fairline.models.base import Model
from fairline.settings.plug_ins import plug_ins_in

Work = TypeVar("Work")
Answer = TypeVar("Answer")

Progress = Callable[[str, int, int], None]
"""Told the stage, and how much of how much is done."""

CONNECT_SECONDS = 10
PLUG_IN_TASKS_WORTH_PROCESSES = 4


def quietly(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


@contextmanager
def blamed_on(strategy: str) -> Iterator[None]:
    """Say which strategy a mistake is in."""
    try:
        yield
    except FairlineError as error:
        raise FairlineError(f"strategies.{strategy}: {error}") from error.__cause__


class Task(NamedTuple, Generic[Work]):
    """Work that makes one forecast."""

    strategy: str
    """One that needs it, to name in an error."""
    model: Model
    work: Work


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """The number of local cores to use; by default, all."""
    scheduler: str | None = None
    """The address of a `dask.distributed` scheduler to use instead."""

    def perform(
        self,
        function: Callable[[Backtest, Work], Answer],
        backtest: Backtest,
        tasks: Sequence[Task[Work]],
    ) -> Iterator[tuple[Task[Work], Answer]]:
        """Each task with `function` of its work, as it finishes."""
        calls = [(function, number, task) for number, task in enumerate(tasks)]
        if self.scheduler is not None and tasks:
            answers = self._on_cluster(backtest, calls)
        elif self.jobs == 1 or len(tasks) <= 1:
            answers = (_perform(backtest, *call) for call in calls)
        else:
            answers = self._on_cores(tasks)(delayed(_perform)(backtest, *call) for call in calls)
        try:
            yield from ((tasks[number], answer) for number, answer in answers)
        except BrokenExecutor:
            raise FairlineError(
                "A worker was killed, perhaps for want of memory. Run again with `--jobs 1`."
            ) from None

    def _on_cores(self, tasks: Sequence[Task[Work]]) -> Parallel:
        """Kernels release the interpreter's lock, so threads do; users' Python needs processes."""
        own = plug_ins_in([task.model for task in tasks])
        in_files = [plug_in for plug_in in own if isinstance(plug_in.use, str)]
        apart = len(in_files) == len(own) >= PLUG_IN_TASKS_WORTH_PROCESSES
        return Parallel(
            n_jobs=self.jobs or -1,
            prefer="processes" if apart else "threads",
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
        )

    def _on_cluster(
        self,
        backtest: Backtest,
        calls: list[tuple[Callable[[Backtest, Work], Answer], int, Task[Work]]],
    ) -> Iterator[tuple[int, Answer]]:
        try:
            from distributed import Client, as_completed
        except ImportError:
            raise FairlineError("--scheduler needs the `dask` extra. Install it.") from None
        try:
            client = Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FairlineError(
                f"No Dask scheduler answers at {self.scheduler}: {error}. "
                "Start one with `dask scheduler`, and check its address."
            ) from None
        with client:
            try:
                client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
            except TimeoutError:
                raise FairlineError(
                    f"The scheduler has no workers. Start one: `dask worker {self.scheduler}`."
                ) from None
            [shared] = client.scatter([backtest], broadcast=True, hash=False)
            finished = as_completed(
                [client.submit(_perform, shared, *call, pure=False) for call in calls],
                loop=client.loop,
            )
            for future in finished:
                if future.status == "cancelled":
                    raise FairlineError("The cluster lost every worker. Run again to resume.")
                yield future.result()
                future.release()


def _perform(
    backtest: Backtest, function: Callable[[Backtest, Work], Answer], number: int, task: Task[Work]
) -> tuple[int, Answer]:
    with blamed_on(task.strategy):
        return number, function(backtest, task.work)
