"""Starting a host in namespaces of its own, and running a command in one."""

import shlex
import subprocess
from pathlib import Path

from ..common import files
from ..common.clusters import CLUSTERS
from ..common.files import Json
from . import cgroups, image
from .layout import PYTHON, SYSTEM_PATH, Lab, LabError

NAMESPACES = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup"]


def boot(lab: Lab, instance: Json, serial: int, network: str) -> subprocess.Popen[bytes]:
    """The host dies with the calling process, however that ends."""
    description, launch = files.read_json(lab.description), instance["launch"]
    directory = lab.host_dir(instance["id"])
    image.build(directory / "root", instance, (lab.dir / "id_ed25519.pub").read_bytes())
    volumes = []
    for etcd in launch.get("etcd", []):
        volume = lab.volume(etcd["name"], launch["member"])
        volume.mkdir(parents=True, exist_ok=True)
        volumes.append(f"{volume.name}:{CLUSTERS[etcd['name']].volume(launch['member'])}")
    cgroup = Path(description["cgroup"], instance["id"])
    cgroup.mkdir(parents=True)
    has_containers = launch.get("containers")
    legacy = cgroups.create_legacy(f"{cgroup.parent.name}/{cgroup.name}") if has_containers else []
    join = "".join(f"echo $$ >{shlex.quote(f'{it}/cgroup.procs')} && " for it in (cgroup, *legacy))
    environment = {
        "PATH": SYSTEM_PATH,
        "LAB": str(lab.dir),
        "ETCD_CACHE": description["etcd_cache"],
        "NETWORK": network,
        "SERIAL": str(serial),
        "HOST_NAME": image.host_name(instance),
        "PRIVATE_IP": instance["private_ip"],
        "PUBLIC_IP": instance["public_ip"] or "",
        "HIERARCHIES": " ".join(cgroups.legacy()) if has_containers else "",
        "VOLUMES": " ".join(volumes),
    }
    command = [
        *("setpriv", "--pdeathsig", "KILL"),
        *("sh", "-c", join + 'exec "$@"', "sh"),
        *("unshare", *NAMESPACES, "--fork", "--kill-child"),
        *("sh", str(Path(__file__).with_name("boot.sh"))),
    ]
    with (directory / "boot.log").open("w") as log:
        return subprocess.Popen(command, cwd=directory, env=environment, stdout=log, stderr=log)


def has_booted(lab: Lab, instance: Json) -> bool:
    return (lab.host_dir(instance["id"]) / "root/var/lib/cloud/data/boot-finished").exists()


def as_root(lab: Lab, instance: Json, script: str) -> list[str]:
    """A command line that runs the script on the host, without going through its sshd."""
    try:
        pid = int((lab.host_dir(instance["id"]) / "pid").read_text())
        is_this_host = instance["id"] in Path(f"/proc/{pid}/cgroup").read_text()
    except (OSError, ValueError):
        is_this_host = False
    if not is_this_host or not has_booted(lab, instance):
        raise LabError(f"the instance of {instance['group']} is not running")
    enter = ["nsenter", f"--target={pid}", *NAMESPACES[:-1], "--root", "--wd"]
    return [*enter, "env", "-i", f"PATH={SYSTEM_PATH}", "HOME=/root", "sh", "-c", script]


def run_module(lab: Lab, instance: Json, module_and_arguments: str) -> str:
    script = f"PYTHONPATH=/lab/lib exec {PYTHON} -m standins.host.{module_and_arguments}"
    done = subprocess.run(
        as_root(lab, instance, script), capture_output=True, text=True, timeout=90
    )
    if done.returncode != 0:
        raise LabError(done.stderr.strip())
    return done.stdout
