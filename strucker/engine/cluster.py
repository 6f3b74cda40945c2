"""Computing blocks on the workers of a Dask cluster. They need strucker, but no shared file system."""

import uuid
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from strucker._extras import require
from strucker.engine.blocks import Grid, Place
from strucker.engine.config import config_context, get_config

distributed: Any = require("distributed", extra="dask")

_PREFIX = "strucker-items/"
_BLOCKS_PER_THREAD = 2  # in flight: one to compute, and one waiting so that the thread is never idle


def count_cores(client: Any) -> int:
    if not isinstance(client, distributed.Client):
        raise TypeError(f"client must be a distributed.Client, such as Client(address), not {client!r}.")
    return max(sum(client.nthreads().values()), 1)


def computed_on(client: Any, grid: Grid, places: Sequence[Place]) -> Iterator[tuple[Place, np.ndarray]]:
    """Blocks as they finish. Dask gives those of a lost worker to the others."""
    for abandoned in client.run_on_scheduler(_abandoned_plugins):
        client.unregister_worker_plugin(abandoned)
    name = f"{_PREFIX}{client.id}/{uuid.uuid4().hex}"
    # Blocks on the diagonal are half the work, so they even out the end.
    waiting = iter(sorted(places, key=grid.is_mirrored, reverse=True))
    # Dask's own threads fill a worker's cores.
    settings = get_config() | {"n_threads": 1}
    running: dict[Any, Place] = {}
    finished = distributed.as_completed(loop=client.loop)

    def top_up() -> None:
        for place in islice(waiting, max(_BLOCKS_PER_THREAD * count_cores(client) + 1 - len(running), 0)):
            future = client.submit(_kernel_block, name, place, settings, pure=False)
            running[future] = place
            finished.add(future)

    try:
        client.register_plugin(_Items(grid), name=name)
        top_up()
        for future in finished:
            block, place = future.result(), running.pop(future)
            future.release()
            top_up()
            yield place, block
    finally:
        if client.status == "running":
            client.cancel(list(running))
            client.unregister_worker_plugin(name)


class _Items(distributed.WorkerPlugin):
    """Dask sends a plugin once to each worker, also to one that joins later, and never evicts it."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid


def _kernel_block(name: str, place: Place, settings: dict[str, Any]) -> np.ndarray:
    with config_context(**settings):
        return distributed.get_worker().plugins[name].grid.compute(place)


def _abandoned_plugins(dask_scheduler: Any) -> list[str]:
    """A run that was killed leaves its items on the workers."""
    ours = [name for name in dask_scheduler.worker_plugins if name.startswith(_PREFIX)]
    return [name for name in ours if name[len(_PREFIX) :].rpartition("/")[0] not in dask_scheduler.clients]
