"""`up` of `rollwright lab systemd` and `lab kubeadm`, which check and document its arguments."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from standins.lab import entry
from standins.lab.layout import Lab


def _up(lab: Lab, options: Namespace) -> None:
    with entry.building(lab):
        # Only now is PyYAML known to be there.
        from . import systemd
        from .kubeadm import up as kubeadm

        hosts = {"systemd": systemd, "kubeadm": kubeadm}[options.kind].up(lab, options)
    place = shlex.quote(str(lab.dir))
    print(f"The {options.kind} lab is up.\n\nTry:")
    print(f"  rollwright init --ssh {' '.join(hosts)} --ssh-config {place}/ssh_config")
    print("  rollwright status --watch --cluster cluster.yaml")
    print(f"  rollwright lab {options.kind} down --dir {place}")


parser = ArgumentParser()
parser.add_argument("dir", type=Path)
parser.add_argument("command", choices=["up"])
for name in ("kind", "etcd-cache", "rollwright", "kubernetes", "etcd", "program"):
    parser.add_argument(f"--{name}")
parser.add_argument("--owner", type=int)
parser.add_argument("--hosts", type=int, default=3)
parser.add_argument("--workers", type=int, default=0)
parser.add_argument("--bare", action="store_true")
parser.add_argument("--events", action="store_true")
parser.add_argument("--etcd-only", action="store_true")
sys.exit(entry.run(_up, parser.parse_args()))
