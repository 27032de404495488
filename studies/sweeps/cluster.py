"""Running trials on an existing Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError

from coagent.errors import CoAgentError, import_extra
from coagent.reports.terminal import print_aside
from studies.experiments.jobs import Job, Result

CONNECT_TIMEOUT_S = 20


def run_on_cluster(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Generator[tuple[int, Result], None, None]:
    """Each job's index and result as it finishes. The scheduler gives a dead worker's jobs to the others."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoAgentError(f"No Dask scheduler answered at {address}: {error}") from error
    with client:
        if not client.nthreads():
            print_aside(f"Waiting for a worker to join {address}.")
        futures = client.map(work, jobs, pure=False)
        places = {future.key: index for index, future in enumerate(futures)}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except (CancelledError, Exception) as error:
                raise CoAgentError(
                    f"The cluster could not finish a trial ({error!r:.300}). Check that the scheduler is up and that "
                    "every worker has this version of coagent, then run the sweep again to go on."
                ) from error
            future.release()
            yield places[future.key], result
