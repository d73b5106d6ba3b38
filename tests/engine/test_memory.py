import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from tsnewidget import TSNE
from tsnewidget.engine import memory

UNDER_A_CAP = """
import resource, numpy as np, psutil
from tsnewidget import TSNE
X = np.random.default_rng(0).random((400_000, 4))
TSNE(max_iter=1).fit(X[:5_000])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 500_000_000,) * 2)
try:
    TSNE().fit(X)
except MemoryError as error:
    print(error)
print(TSNE(max_iter=5).fit_transform(X[:100_000]).shape)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_under_a_cap_what_fits_runs_and_the_rest_is_refused():
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    refusal, shape = result.stdout.splitlines()
    assert "400,000 rows" in refusal
    assert "GB of memory, but the limit is" in refusal
    assert "ulimit" in refusal
    assert shape == "(100000, 2)"


@pytest.mark.parametrize(
    ("shape", "parameters"),
    [
        ((10**10, 50), {}),
        ((10**6, 10**7), {}),
        ((10**6, 10**6), {"metric": "precomputed"}),
        ((10**6, 2), {"perplexity": 10**5}),
        ((10**6, 2), {"schedule": {500: {"perplexity": 10**5}}}),
        ((10**6, 2), {"method": "exact"}),
    ],
)
def test_a_refusal_comes_before_anything_large_is_allocated(shape, parameters):
    X = np.broadcast_to(np.float32(1), shape)
    tracemalloc.start()
    with pytest.raises((MemoryError, ValueError), match=r"about .* limit is"):
        TSNE(**parameters).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_more_edges_than_int32_holds(monkeypatch):
    monkeypatch.setattr(memory, "_limits", lambda: [(1e15, "plenty")])
    memory.check_memory(10**7, 90)
    with pytest.raises(MemoryError, match=r"2,700,000,000 edges.*limit is 1,073,741,823"):
        memory.check_memory(3 * 10**7, 90)


@pytest.mark.parametrize(
    ("line", "mount", "files", "unlimited"),
    [
        ("0::/pod/kernel", "", ("memory.max", "memory.current", "inactive_file"), "max"),
        (
            "4:memory:/pod/kernel",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
            2**63,
        ),
    ],
)
def test_a_containers_limit_counts_at_any_level(tmp_path, line, mount, files, unlimited):
    for group, limit in [("pod", 1000), ("pod/kernel", unlimited)]:
        folder = tmp_path / mount / group
        folder.mkdir(parents=True)
        (folder / files[0]).write_text(f"{limit}\n")
        (folder / files[1]).write_text("700\n")
        (folder / "memory.stat").write_text(f"anon 500\n{files[2]} 200\n")
    (tmp_path / "cgroup").write_text(f"5:cpu:/elsewhere\n{line}\n")
    assert min(memory.cgroup_room(tmp_path, tmp_path / "cgroup")) == 500


def test_a_busy_laptop_is_refused_only_what_exceeds_all_its_memory(monkeypatch):
    monkeypatch.setattr(memory.psutil, "LINUX", False)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(total=8e9, available=1e9))
    memory.check_memory(10**6, 90)
    with pytest.raises(MemoryError, match=r"limit is 8\.0 GB"):
        memory.check_memory(4 * 10**6, 90)
