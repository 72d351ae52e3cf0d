from types import SimpleNamespace

import psutil
import pytest

from lsmachines._numeric import memory

GB = 10**9
V1 = "memory/batch/job/memory"
CASES = {
    "no control groups": ("", {}, 20),
    "no limit": ("0::/", {"memory.max": "max", "memory.current": 9 * GB}, 20),
    "a limit above what is free": ("0::/", {"memory.max": 64 * GB}, 20),
    "mostly used": ("0::/", {"memory.max": 10 * GB, "memory.current": 9 * GB}, 1),
    "over the limit": ("0::/", {"memory.max": GB, "memory.current": 2 * GB}, 0),
    "used by a cache": (
        "0::/",
        {
            "memory.max": 10 * GB,
            "memory.current": 9 * GB,
            "memory.stat": f"active_file 5\ninactive_file {6 * GB}\n",
        },
        7,
    ),
    "nested": (
        "0::/batch/job/step",
        {
            "batch/job/step/memory.max": "max",
            "batch/job/memory.max": 4 * GB,
            "batch/memory.max": 8 * GB,
        },
        4,
    ),
    "version 1": (
        "5:cpu,cpuacct:/other\n4:memory:/batch/job",
        {f"{V1}.limit_in_bytes": 5 * GB, f"{V1}.usage_in_bytes": 2 * GB},
        3,
    ),
    "version 1 in a container": (
        "4:memory:/docker/abc",
        {"memory/memory.limit_in_bytes": 2 * GB},
        2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_reports_what_is_really_left(case, tmp_path, monkeypatch):
    membership, files, expected = CASES[case]
    for name, content in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n" if content else "")
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20 * GB))
    assert memory.available_bytes() == expected * GB
