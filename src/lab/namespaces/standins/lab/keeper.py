"""The process that runs a lab's cloud, and clears the lab away when it is no longer wanted."""

import contextlib
import fcntl
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from ..common import files
from . import cgroups, network
from .autoscaler import Autoscaler
from .layout import PYTHON, Lab, LabError

_TICK_SECONDS = 0.25


def spawn(lab: Lab, owner: int | None) -> subprocess.Popen[bytes]:
    """`owner` is a pidfd. The keeper inherits a lock, which is free again once it has ended."""
    with (lab.dir / "keeper.log").open("a") as log, (lab.dir / "keeper.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        owners = [] if owner is None else [owner]
        return subprocess.Popen(
            [PYTHON, "-m", __name__, str(lab.dir), *map(str, owners)],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno(), *owners],
            start_new_session=True,
        )


def take_down(lab: Lab) -> None:
    """Also clears up after a keeper that was killed."""
    try:
        cgroup = Path(files.read_json(lab.description)["cgroup"])
        with (lab.dir / "keeper.lock").open("a") as lock:
            (lab.dir / "stop").touch()
            deadline = time.monotonic() + 90
            while not _try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise LabError(f"the lab's keeper does not end; see {lab.dir}/keeper.log")
                time.sleep(0.05)
    except FileNotFoundError:
        _remove(lab)
        return
    cgroups.destroy_lab(cgroup)
    _remove(lab)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _remove(lab: Lab) -> None:
    """Tries more than once, since a kops or `up` may still be writing."""
    for _ in range(20):
        shutil.rmtree(lab.dir, ignore_errors=True)
        if not lab.dir.exists():
            return
        time.sleep(0.05)
    raise LabError(f"cannot remove {lab.dir}")


def _keep(lab: Lab, owners: list[int]) -> None:
    description = files.read_json(lab.description)
    cgroup = Path(description["cgroup"])
    fetches: dict[str, subprocess.Popen[bytes]] = {}

    def is_reused() -> bool:
        with contextlib.suppress(OSError):
            return files.read_json(lab.description) != description
        return False

    try:
        autoscaler = Autoscaler(lab, network.create(lab), cgroup)
        while lab.description.exists() and not is_reused() and not (lab.dir / "stop").exists():
            autoscaler.tick()
            for wanted in (lab.cloud / "wanted-etcd").glob("[0-9]*"):
                if wanted.name not in fetches:
                    fetch = [description["rollwright"], "lab", "fetch", wanted.name]
                    fetches[wanted.name] = subprocess.Popen(fetch)
            if select.select(owners, [], [], _TICK_SECONDS)[0]:
                break
    except Exception:
        # The directory stays for its keeper.log, unless its removal is what went wrong.
        if lab.description.exists():
            raise
    finally:
        for process in fetches.values():
            process.terminate()
        cgroups.destroy_lab(cgroup)
    if not is_reused():
        _remove(lab)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: Path(sys.argv[1], "stop").touch())
    os.umask(0o022)
    _keep(Lab(Path(sys.argv[1])), [int(descriptor) for descriptor in sys.argv[2:]])
