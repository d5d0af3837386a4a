"""What the labs fetch or build once, and keep beside etcd's releases."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from standins.lab.layout import CannotRunHere, LabError


def once(directory: Path, make: Callable[[Path], None]) -> None:
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent, prefix=".") as work:
            Path(work, "new").mkdir()
            make(Path(work, "new"))
            Path(work, "new").rename(directory)


def run(*command: str | Path, **environment: str) -> None:
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=1200
    )
    if done.returncode != 0:
        raise LabError(f"{command[0]} failed: {(done.stdout + done.stderr)[-1000:]}")


def unpack(packages: Iterable[str], target: Path) -> None:
    """With the libraries that the machine lacks. Installing them might start a service."""
    if not shutil.which("apt-get"):
        raise CannotRunHere("it takes programs from Debian's packages, and there is no apt-get")
    archives = target.with_name("archives")
    (archives / "partial").mkdir(parents=True)
    download = "apt-get install -qq --yes --download-only --reinstall --no-install-recommends"
    private = ["-o", f"Dir::Cache::archives={archives}", "-o", "Debug::NoLocking=1"]
    try:
        run(*download.split(), *private, *packages)
    except LabError:
        run("apt-get", "-qq", "update")
        run(*download.split(), *private, *packages)
    for package in archives.glob("*.deb"):
        run("dpkg", "-x", package, target)
