"""Running trials on an existing Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from functools import partial
from itertools import islice
from typing import Any

from coagent.errors import CoAgentError, import_extra
from coagent.reports.terminal import print_aside
from studies.experiments.jobs import Job, Result

CONNECT_TIMEOUT_S = 20
MOST_SUBMITTED = 5000  # at a time, so that a large sweep does not swamp a scheduler that others use


def run_on_cluster(
    work: Callable[[Job], Result], jobs: Iterable[Job], address: str, if_lost: Result
) -> Generator[tuple[int, Result], None, None]:
    """Each job's index and result as it finishes.

    The scheduler gives a dead worker's jobs to the others, and gives up on one that has ended several workers.
    """
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoAgentError(f"No Dask scheduler answered at {address}: {error}") from error
    waiting, finishing = enumerate(jobs), distributed.as_completed(loop=client.loop)
    places: dict[Any, int] = {}

    def submit(count: int) -> None:
        for index, job in islice(waiting, count):
            # Dask looks through arguments for tasks and keys, but not through a function.
            future = client.submit(partial(work, job), pure=False)
            places[future.key] = index
            finishing.add(future)

    with client:
        if not client.nthreads():
            print_aside(f"Waiting for a worker to join {address}.")
        submit(MOST_SUBMITTED)
        for future in finishing:
            try:
                result = if_lost if isinstance(future.exception(), distributed.KilledWorker) else future.result()
                submit(1)
            except (CancelledError, Exception) as error:
                raise CoAgentError(
                    f"The cluster could not finish a trial ({error!r:.300}). Check that the scheduler is up and that "
                    "it and every worker have this version of coagent, then run the sweep again to go on."
                ) from error
            future.release()
            yield places.pop(future.key), result
