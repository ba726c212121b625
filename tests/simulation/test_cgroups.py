import math

import pytest

from cgmt.simulation.cgroups import spare_bytes

UNLIMITED = "9223372036854771712"
MACHINES = {
    "none": ("", {}, math.inf),
    "no limit": ("0::/user.slice", {"user.slice/memory.max": "max"}, math.inf),
    "container": ("0::/", {"memory.max": "4000", "memory.stat": "anon 500\nfile 3000"}, 3500),
    "SLURM": (
        "0::/slurm/job_7/step_0/task_0",
        {"slurm/job_7/memory.max": "2000", "slurm/job_7/step_0/task_0/memory.max": "max", "slurm/memory.max": "9000"},
        2000,
    ),
    "SLURM, version 1": (
        "5:cpu,cpuacct:/\n4:memory:/slurm/job_7/step_0\n0::/",
        {
            "memory/memory.limit_in_bytes": UNLIMITED,
            "memory/slurm/job_7/memory.limit_in_bytes": "3000",
            "memory/slurm/job_7/memory.stat": "rss 0\ntotal_rss 1000\ntotal_cache 1500",
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
        },
        2000,
    ),
    "container, version 1": ("4:memory:/docker/3f2a", {"memory/memory.limit_in_bytes": "1000"}, 1000),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_tightest_limit_above_the_process_counts(tmp_path, machine):
    membership, files, expected = MACHINES[machine]
    texts = {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text and text + "\n")
    assert spare_bytes(tmp_path) == expected
