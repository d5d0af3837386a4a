"""Bare hosts that can install programs of their own."""

import platform
import subprocess
from argparse import Namespace
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from standins.common import files
from standins.common.files import Json
from standins.lab import entry, image, machine
from standins.lab.layout import Lab, LabError

OLD_ETCD, NEW_ETCD = "3.4.13", "3.5.16"
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Host:
    lab: Lab
    instance: Json

    @property
    def name(self) -> str:
        return str(self.instance["group"])

    @property
    def node(self) -> str:
        return image.host_name(self.instance)

    @property
    def address(self) -> str:
        return str(self.instance["public_ip"])

    @property
    def root(self) -> Path:
        return self.lab.host_dir(self.instance["id"]) / "root"

    def write(self, path: str, content: str | bytes, mode: int = 0o644) -> None:
        """What goes below /usr must be written before `own_usr`."""
        files.write(
            self.root / ("lab" if path.startswith("/usr/") else "") / path[1:], content, mode
        )

    def run(self, script: str) -> str:
        command = machine.as_root(self.lab, self.instance, f"set -e\n{script}")
        done = subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE_SECONDS)
        if done.returncode != 0:
            journal = machine.as_root(self.lab, self.instance, "journalctl -n 15")
            logged = subprocess.run(journal, capture_output=True, text=True, timeout=60).stdout
            said = (done.stdout + done.stderr)[-2000:]
            raise LabError(f"setting up {self.name} failed: {said}\n{logged}")
        return done.stdout

    def own_usr(self, *layers: str) -> None:
        """The machine's /usr is shared read-only, and a host's programs must be replaceable."""
        lower = ":".join([*layers, "/usr"])
        self.run(f"""mkdir -p /run/usr/upper /run/usr/work /lab/usr
mount -n -t overlay -o lowerdir={lower},upperdir=/run/usr/upper,workdir=/run/usr/work overlay /usr
cp -R /lab/usr/. /usr/""")


def boot(lab: Lab, options: Namespace, names: list[str], containers: bool = False) -> list[Host]:
    entry.fetch_etcd(options, [OLD_ETCD, NEW_ETCD])
    cloud = entry.start_cloud(lab, options)
    for name in names:
        group = {"name": name, "zone": "a", "role": "host", "size": 1, "public": True}
        launch = {"launch": {"containers": containers}}
        files.write_json(lab.cloud / f"groups/{name}.json", group | launch)
    entry.launch(lab, cloud)
    entry.write_ssh_config(lab, names)
    hosts = [Host(lab, instance) for instance in lab.instances()]
    aliases = "".join(f"{host.address} {host.name}\n" for host in hosts)
    files.write(lab.cloud / "hosts", (lab.cloud / "hosts").read_text() + aliases)
    return hosts


def side_by_side(work: Callable[[Host], object], hosts: Iterable[Host]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, hosts))
