import subprocess
import sys

import pytest

from strucker.engine import memory

VERSION_2 = {
    "job/memory.max": "5000\n",
    "job/memory.stat": "anon 1000\nfile 3500\n",
    "job/step/memory.max": "max\n",
}
VERSION_1 = {"memory/memory.limit_in_bytes": "5000\n", "memory/memory.stat": "rss 1\ntotal_rss 1000\n"}


@pytest.mark.parametrize(
    ("groups", "files"),
    [("0::/job/step\n", VERSION_2), ("4:memory:/seen/only/by/the/host\n3:cpu:/\n0::/\n", VERSION_1)],
    ids=["batch job", "container"],
)
def test_a_control_group_limits_the_memory(monkeypatch, tmp_path, groups, files):
    for name, text in {"own": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.available_bytes() == 4000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_cap_on_the_address_space_limits_the_memory():
    code = """if True:
        import psutil, resource
        from strucker.engine.memory import fits
        resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 2 * 10**8] * 2)
        print(fits(10**8), fits(3 * 10**8))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]
