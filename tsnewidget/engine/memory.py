"""Refusing work that cannot fit, before anything large is allocated."""

from collections.abc import Iterator
from pathlib import Path

import psutil

#: Each edge is stored for both of its ends, and counted in int32.
MAX_EDGES = 2**30 - 1
_PER_EDGE = 22
_PER_POINT = 400
_PER_COORDINATE = 80
#: The compiler, the threads and blocks of working memory.
_FIXED = 150e6
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
# For versions 2 and 1: the folder, the limit, the use, and the part of that use which is only file cache.
_CGROUP_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def check_memory(n_points: int, k: int, n_components: int = 2, data_bytes: float = 0) -> None:
    """Refuse a map of `n_points` with `k` neighbours each, and `data_bytes` of data still to be copied."""
    work = f"A map of {n_points:,} rows with {k:,} neighbours each"
    graph_bytes = n_points * (k * _PER_EDGE + _PER_POINT + n_components * _PER_COORDINATE)
    needed = _FIXED + graph_bytes + data_bytes
    advice = "Fit a sample and place the other rows with transform, or lower the perplexity."
    if data_bytes > graph_bytes:
        advice = "Use fewer rows or columns, or pass a memory map or a Dask array with pca_components=50."
    check_room(work, needed, advice)
    if n_points * k > MAX_EDGES:
        raise MemoryError(
            f"{work} has {n_points * k:,} edges (about {_size(needed)}), "
            f"but the limit is {MAX_EDGES:,}. {advice}"
        )


def check_room(work: str, needed: float, advice: str) -> None:
    free, source = min(_limits())
    if needed > free:
        raise MemoryError(
            f"{work} needs about {_size(needed)} of memory, "
            f"but the limit is {_size(max(free, 0))} ({source}). {advice}"
        )


def _limits() -> Iterator[tuple[float, str]]:
    """The bytes that each limit still leaves."""
    if not psutil.LINUX:  # macOS and Windows make room by compressing and paging, which `available` omits
        yield psutil.virtual_memory().total, "all of this machine's memory"
        return
    yield psutil.virtual_memory().available, "what is free on this machine"
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken in [(psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)]:
        limit = process.rlimit(resource)[0]
        if limit != psutil.RLIM_INFINITY:
            yield limit - taken, "what this process's ulimit leaves"
    for free in cgroup_room(_CGROUPS, _MEMBERSHIP):
        yield free, "what this container's memory limit leaves"


def cgroup_room(root: Path, membership: Path) -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each group above it."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        mount, limit, use, cache = _CGROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (root / mount / level for level in [own, *own.parents]):
            try:
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                taken = int((folder / use).read_text()) - int(statistics.get(cache, 0))
                yield int((folder / limit).read_text()) - taken
            except (OSError, ValueError):  # this level is hidden, or its limit is "max"
                continue


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:,.0f} MB"
