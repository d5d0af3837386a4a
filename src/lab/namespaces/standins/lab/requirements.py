"""What the lab needs of the machine. Checked before PyYAML is imported."""

import importlib.util
import os
import shutil
import subprocess

from .layout import SYSTEM_PATH, CannotRunHere, LabError
from .machine import NAMESPACES

_PACKAGES = {
    "ip": "iproute2",
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "setpriv": "util-linux",
    "busybox": "busybox",
    "openssl": "openssl",
    "sshd": "openssh-server",
    "ssh-keygen": "openssh-client",
    "sudo": "sudo",
    "/lib/systemd/systemd": "systemd",
}


def check() -> None:
    if os.geteuid() != 0:
        raise CannotRunHere("it needs root, to make namespaces")
    missing = {p for name, p in _PACKAGES.items() if not shutil.which(name, path=SYSTEM_PATH)}
    if importlib.util.find_spec("yaml") is None:
        missing.add("python3-yaml")
    if missing:
        raise LabError(f"this lab needs these Debian packages: {' '.join(sorted(missing))}")
    trial = ["unshare", *NAMESPACES, "--fork", "ip", "link", "add", "type", "veth"]
    done = subprocess.run(trial, capture_output=True, text=True, timeout=60)
    if done.returncode != 0:
        raise CannotRunHere(f"it needs namespaces and veth devices ({done.stderr.strip()})")
