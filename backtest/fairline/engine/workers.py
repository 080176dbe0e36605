"""Where tasks run: on this machine's cores or on a Dask cluster. The numbers are the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairline.errors import FairlineError
from fairline.search.trials import Arena, Done, Task
from fairline.settings.plug_ins import plug_ins_in

CONNECT_SECONDS = 10
PLUG_IN_TASKS_WORTH_PROCESSES = 4


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """The number of local cores to use; by default, all."""
    scheduler: str | None = None
    """The address of a `dask.distributed` scheduler to use instead."""

    def perform(self, arena: Arena, tasks: dict[str, Task]) -> Iterator[tuple[str, Done]]:
        """Each task's key and result, as it finishes."""
        if self.scheduler is not None:
            return self._on_cluster(arena, tasks)
        if self.jobs == 1 or len(tasks) == 1:
            return (_perform(arena, key, task) for key, task in tasks.items())
        from joblib import Parallel, delayed

        # Kernels release the interpreter's lock, so threads do; users' Python needs processes.
        own = [p for task in tasks.values() for p in plug_ins_in(task.model)]
        in_files = [plug_in for plug_in in own if isinstance(plug_in.use, str)]
        apart = len(in_files) == len(own) >= PLUG_IN_TASKS_WORTH_PROCESSES
        parallel = Parallel(
            n_jobs=self.jobs or -1,
            prefer="processes" if apart else "threads",
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
        )
        return parallel(delayed(_perform)(arena, key, task) for key, task in tasks.items())

    def _on_cluster(self, arena: Arena, tasks: dict[str, Task]) -> Iterator[tuple[str, Done]]:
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
            [shared] = client.scatter([arena], broadcast=True, hash=False)
            finished = as_completed(
                [client.submit(_perform, shared, *item, pure=False) for item in tasks.items()],
                loop=client.loop,
            )
            for future in finished:
                if future.status == "cancelled":
                    raise FairlineError("The cluster lost every worker. Run again to resume.")
                yield future.result()
                future.release()


def _perform(arena: Arena, key: str, task: Task) -> tuple[str, Done]:
    return key, arena.perform(task)
