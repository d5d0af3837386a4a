"""The lab's own network namespace: a private bridge, and a public one that ssh can reach."""

import os
import shlex
import subprocess

from ..common import files
from .layout import SYSTEM_PATH, Lab

PUBLIC_PREFIX = "198.51.100"

# The private bridge has no address, so only a host can reach a private one.
_BRIDGES = f"""
link add private type bridge
link add public type bridge
address add {PUBLIC_PREFIX}.1/24 dev public
link set private up
link set public address 02:00:00:00:00:01 up
"""


def create(lab: Lab) -> str:
    """Returns the namespace's path. It lasts as long as this process and its hosts."""
    holder = ["unshare", "--net", "sh", "-c", "echo && read -r _"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not (process.stdout and process.stdout.readline()):
            raise OSError("cannot make a network namespace")
        descriptor = os.open(f"/proc/{process.pid}/ns/net", os.O_RDONLY)
    path = f"/proc/{os.getpid()}/fd/{descriptor}"
    configure = ["nsenter", f"--net={path}", "ip", "-batch", "-"]
    subprocess.run(configure, input=_BRIDGES, text=True, check=True, timeout=60)
    # Once the keeper is dead, its id may come to name a process on the machine's network.
    connect = f"""#!/bin/sh
PATH={SYSTEM_PATH}
[ "$(readlink {path})" = {shlex.quote(os.readlink(path))} ] ||
    {{ echo "the lab is down" >&2; exit 1; }}
exec nsenter --net={path} busybox nc "$1" "$2"
"""
    files.write(lab.dir / "bin/connect", connect, 0o755)
    return path
