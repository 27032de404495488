"""A Dask scheduler or worker that can reach only loopback: `node.py scheduler|worker FILE`, or `node.py dask ...`."""

import asyncio
import sys

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def keep_to_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != "127.0.0.1":
        raise PermissionError(f"{event} to {arguments[1]}")


async def serve(role, file):
    from distributed import Scheduler, Worker

    if role == "scheduler":
        node = Scheduler(port=0, scheduler_file=file, **LOOPBACK)
    else:
        node = Worker(scheduler_file=file, nthreads=1, local_directory=".", **LOOPBACK)
    async with node:
        await node.finished()


sys.addaudithook(keep_to_loopback)  # also in the workers that Dask spawns, which import this file again
if __name__ == "__main__" and sys.argv[1] == "dask":
    from dask.cli import run_cli

    del sys.argv[0]
    run_cli()
elif __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
