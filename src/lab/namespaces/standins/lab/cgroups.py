"""A control group for each host: systemd needs one, and it tells when a host is wholly gone."""

import contextlib
import os
import signal
import time
from pathlib import Path

from .layout import CannotRunHere, LabError


def own() -> Path:
    """The version 2 group of this process."""
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    root = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), None)
    if root is None:
        raise CannotRunHere("its hosts run systemd, which needs a mounted cgroup2 file system")
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    group = Path(root + next(line[3:] for line in lines if line.startswith("0::")))
    if not os.access(group, os.W_OK):
        raise CannotRunHere(f"its hosts run systemd, which needs {group} to be writable")
    return group


def legacy() -> dict[str, Path]:
    """The version 1 groups of this process, by the options that mount their hierarchies."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    groups = {
        options: Path(f"/sys/fs/cgroup/{options.removeprefix('name=')}{path}")
        for _, options, path in lines
        if options
    }
    return {options: group for options, group in groups.items() if group.is_dir()}


def create_legacy(name: str) -> list[Path]:
    """In every version 1 hierarchy, for a host that runs containers."""
    for group in legacy().values():
        for part in Path(name).parts:
            group /= part
            group.mkdir(exist_ok=True)
            # No process can join a cpuset that has none.
            for file in (group / "cpuset.cpus", group / "cpuset.mems"):
                if file.exists():
                    file.write_text((group.parent / file.name).read_text())
    return [group / name for group in legacy().values()]


def destroy_lab(group: Path) -> None:
    for each in (group, *(parent / group.name for parent in legacy().values())):
        destroy(each)


def destroy(group: Path) -> None:
    """Kills every process in the group and below it, and removes it."""
    deadline = time.monotonic() + 30
    while group.exists():
        for directory, _, _ in os.walk(group, topdown=False):
            with contextlib.suppress(OSError):
                # A process that is not in this one's pid namespace is listed as 0.
                for pid in filter(
                    None, map(int, Path(directory, "cgroup.procs").read_text().split())
                ):
                    os.kill(pid, signal.SIGKILL)
                os.rmdir(directory)
        if time.monotonic() > deadline:
            raise LabError(f"the processes in {group} survived SIGKILL")
        time.sleep(0.02)
