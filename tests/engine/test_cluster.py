import os
import signal

import numpy as np
import pytest

from strucker import Conformal, SpectrumKernel, SubsequenceKernel, gram
from strucker.engine.store import Draft

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("small_blocks")
KERNEL = SubsequenceKernel("dna", n=3)


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.Client(n_workers=2, threads_per_worker=1, **local) as client:
        yield client


def our_plugins(client):
    held = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in held.values() for name in names if "strucker" in name]


def test_workers_give_the_local_result_and_keep_nothing(client, dna):
    K = gram(KERNEL, dna, client=client)
    np.testing.assert_allclose(K, KERNEL(dna), rtol=1e-12)
    np.testing.assert_array_equal(K, K.T)
    kernel = Conformal(KERNEL, lambda item: len(item) + 1)
    K = gram(kernel, dna[:9], dna, dtype=np.float32, client=client)
    np.testing.assert_allclose(K, kernel(dna[:9], dna).astype(np.float32), rtol=1e-6, strict=True)
    assert gram(KERNEL, [], dna, client=client).shape == (0, 29)
    assert not our_plugins(client)


def test_a_workers_error_reaches_the_caller(client, dna):
    with pytest.raises(OverflowError, match="float32"):
        gram(1e300 * SpectrumKernel("dna"), dna, dtype=np.float32, client=client)
    assert not our_plugins(client)


def test_items_left_by_a_killed_run_are_dropped(client, dna):
    client.register_plugin(distributed.WorkerPlugin(), name="strucker-items/Client-gone/0")
    gram(KERNEL, dna, client=client)
    assert not our_plugins(client)


def test_items_of_a_live_run_stay_whatever_its_client_is_called(client, dna):
    with distributed.Client(client.scheduler.address, name="lab/job", set_as_default=False) as other:
        other.register_plugin(distributed.WorkerPlugin(), name=(name := f"strucker-items/{other.id}/0"))
        gram(KERNEL, dna[:2], client=client)
        assert name in our_plugins(client)
        other.unregister_worker_plugin(name)


def test_killing_a_worker_loses_nothing(client, dna, tmp_path, monkeypatch):
    victim, places, put = min(client.run(os.getpid).values()), [], Draft.put

    def put_then_kill(draft, place, block):
        put(draft, place, block)
        places.append(place)
        if len(places) == 2:
            os.kill(victim, signal.SIGKILL)

    monkeypatch.setattr(Draft, "put", put_then_kill)
    K = gram(KERNEL, 2 * dna, out=tmp_path / "K.npy", client=client)
    np.testing.assert_allclose(K, KERNEL(2 * dna), rtol=1e-12)
    assert len(places) == len(set(places)) == 36


def test_an_address_is_not_a_client(dna):
    with pytest.raises(TypeError, match=r"distributed\.Client"):
        gram(KERNEL, dna, client="an address")
