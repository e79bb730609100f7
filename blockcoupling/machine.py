"""The cores and memory that this process may use, and times and sizes as people read them."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from blockcoupling.errors import InputError

LONG_SECONDS = 60  # a longer run is announced
_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def _cgroups() -> Iterator[Path]:
    """Containers and batch systems may set a limit on this process's cgroup or any above it."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        yield from (_CGROUPS / controller / folder for folder in (own, *own.parents))


def _cgroup_limits() -> Iterator[int]:
    for folder in _cgroups():
        for file in ("memory.limit_in_bytes", "memory.max"):  # version 1, version 2
            with suppress(OSError, ValueError):  # absent, or "max"
                yield int((folder / file).read_text())


def available_cores() -> int:
    """The cores that this process may run on, or fewer if a quota was set for it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for folder in _cgroups():
        for files in (["cpu.cfs_quota_us", "cpu.cfs_period_us"], ["cpu.max"]):
            with suppress(OSError, ValueError):
                text = " ".join((folder / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    limits.append(math.ceil(quota / period))
    return min(limits)


def available_memory() -> int:
    """The machine's memory in bytes, or the limit that was set for this process."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limits()]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        limits.append(address_space)
    return min(limits)


def require_memory(size: float, what: str) -> None:
    """Raise `InputError` if `what`, which takes `size` bytes, cannot fit."""
    if size > (available := available_memory()):
        raise InputError(
            f"{what} needs about {size_text(size)} of memory, and there is {size_text(available)}"
        )


def duration_text(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds" if seconds >= 10 else f"{seconds:.1f} seconds"


def size_text(size: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9)):
        if size >= length:
            return f"{size / length:,.1f} {unit}"
    return f"{size / 1e6:.0f} MB"
