"""The memory that Linux control groups leave this process. Containers and batch systems set their limits so."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class _Layout(NamedTuple):
    """Where a version of cgroups is mounted, its files of limits, and the statistic of memory that is not cache."""

    mount: str
    limits: tuple[str, ...]
    used: str


_VERSION_1 = _Layout("sys/fs/cgroup/memory", ("memory.limit_in_bytes",), "total_rss")
_VERSION_2 = _Layout("sys/fs/cgroup", ("memory.max", "memory.high"), "anon")


def spare_bytes(root: Path = Path("/")) -> float:
    """The least room under the limit of any group that this process is in; infinite if there is none."""
    rooms = (_limit(folder, layout) - _used(folder, layout) for folder, layout in _groups(root))
    return max(min(rooms, default=math.inf), 0.0)


def _groups(root: Path) -> Iterator[tuple[Path, _Layout]]:
    """The process's own groups and all above them: SLURM limits the job, and runs its steps in groups below."""
    for line in _lines(root / "proc/self/cgroup"):
        _, controllers, name = line.split(":", 2)
        if controllers == "" or "memory" in controllers.split(","):
            layout = _VERSION_1 if controllers else _VERSION_2
            # A container may mount its own group as the top. The deeper folders then do not exist.
            group = PurePosixPath(name.lstrip("/"))
            yield from ((root / layout.mount / each, layout) for each in (group, *group.parents))


def _limit(folder: Path, layout: _Layout) -> float:
    texts = (text for name in layout.limits for text in _lines(folder / name))
    return min((int(text) for text in texts if text.isdigit()), default=math.inf)


def _used(folder: Path, layout: _Layout) -> int:
    statistics = dict(line.split() for line in _lines(folder / "memory.stat"))
    return int(statistics.get(layout.used, 0))


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text().splitlines()
    except OSError:
        return []
