"""Connecting to the Dask cluster that `--scheduler` names. It opens no port."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from strucker._extras import require
from strucker.cli.terminal import log


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        client = require("distributed", extra="dask").Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"--scheduler {address}: {error}. Give the address that 'dask scheduler' prints."
        ) from error
    with client:
        workers = len(client.nthreads())
        log.info(f"Dask workers: {workers:,}." if workers else "Waiting for Dask workers.")
        yield client
