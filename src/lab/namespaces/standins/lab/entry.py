"""What the commands of every lab in namespaces share."""

import contextlib
import os
import secrets
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from subprocess import SubprocessError

from ..common import files
from . import cgroups, image, keeper, requirements
from .layout import SYSTEM_PATH, BadRequest, Lab, LabError


def run(command: Callable[[Lab, Namespace], object], options: Namespace) -> int:
    os.umask(0o022)
    os.environ["PATH"] = f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}".lstrip(":")
    try:
        command(Lab(options.dir), options)
    except (LabError, OSError, SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_code if isinstance(error, LabError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


@contextlib.contextmanager
def building(lab: Lab) -> Iterator[None]:
    """A lab that does not come up is taken down again."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        requirements.check()
        yield
    except BaseException:
        keeper.take_down(lab)
        raise


def start_cloud(lab: Lab, options: Namespace) -> subprocess.Popen[bytes]:
    """It launches nothing until `cloud/hold-launches` is removed."""
    try:
        owner = None if options.owner is None else os.pidfd_open(options.owner)
    except (OSError, OverflowError) as error:
        problem = f"no process has the id {options.owner}; give `--owner` a running one"
        raise BadRequest(problem) from error
    description = {
        "cgroup": str(cgroups.own() / f"rollwright-lab-{secrets.token_hex(4)}"),
        "etcd_cache": options.etcd_cache,
        "rollwright": options.rollwright,
    }
    files.write_json(lab.description, description)
    for directory in ("cloud/terminate", "cloud/status", "store", "pki"):
        (lab.dir / directory).mkdir(parents=True)
    image.create_key(lab.dir / "id_ed25519")
    (lab.cloud / "hold-launches").touch()
    return keeper.spawn(lab, owner)


def launch(lab: Lab, cloud: subprocess.Popen[bytes]) -> None:
    (lab.cloud / "hold-launches").unlink()

    def is_ready() -> bool:
        if cloud.poll() is not None or (lab.cloud / "terminations.log").exists():
            logs = "\n".join(files.tail(log, 6) for log in lab.dir.glob("hosts/*/boot.log"))
            raise LabError(f"the lab's hosts did not start:\n{logs}{lab.log_tails()}")
        return not lab.unready_groups()

    lab.wait_until("the hosts to become ready", is_ready)


def fetch_etcd(options: Namespace, releases: Iterable[str]) -> None:
    fetch = [options.rollwright, "lab", "fetch", *releases]
    done = subprocess.run(fetch, capture_output=True, text=True)
    if done.returncode != 0:
        raise LabError(done.stderr.strip().removeprefix("error: "))


def write_ssh_config(lab: Lab, known_groups: Iterable[str]) -> None:
    """Each known group's first instance gets the group's name, and its key is in known_hosts."""
    known_hosts = aliases = ""
    for instance in lab.instances():
        if instance["group"] in known_groups:
            key = lab.host_dir(instance["id"]) / "root/etc/ssh/ssh_host_ed25519_key.pub"
            known_hosts += f"{instance['public_ip']} {key.read_text()}"
            aliases += f"Host {instance['group']}\n  HostName {instance['public_ip']}\n"
    files.write(lab.dir / "known_hosts", known_hosts)
    files.write(
        lab.dir / "ssh_config",
        f"""{aliases}Host *
  User admin
  ProxyCommand "{lab.dir}/bin/connect" %h %p
  IdentityFile "{lab.dir}/id_ed25519"
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile "{lab.dir}/known_hosts"
  GlobalKnownHostsFile /dev/null
  StrictHostKeyChecking yes
  UpdateHostKeys no
""",
    )
