"""Docker, Podman and dnf for the systemd lab's hosts, from Debian's packages."""

import fcntl
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .downloads import once, unpack
from .hosts import NEW_ETCD, OLD_ETCD, Host
from .kubeadm import images
from .kubeadm.registry import PORT

# Where a host sees the cache.
_PLACE = "/lab/etcd/programs"
_REGISTRY = f"127.0.0.1:{PORT}"


@dataclass(frozen=True)
class Program:
    packages: tuple[str, ...]
    files: dict[str, str]
    # Run as root once the host has the packages' files.
    setup: str = ""
    is_engine: bool = True


PROGRAMS = {
    "docker": Program(
        packages=("docker.io", "containerd", "runc"),
        files={
            # The members use the host's network, and the kernel's settings are the machine's.
            "/etc/docker/daemon.json": '{"bridge": "none", "iptables": false, "ip-forward": false, '
            '"ip-masq": false, "exec-opts": ["native.cgroupdriver=cgroupfs"]}',
            "/etc/systemd/system/docker.service": "[Service]\nType=notify\nDelegate=yes\n"
            "KillMode=process\nExecStart=/usr/sbin/dockerd\n",
        },
        setup="systemctl start docker",
    ),
    "podman": Program(
        packages=("podman", "conmon", "runc"),
        files={
            "/etc/containers/policy.json": '{"default": [{"type": "insecureAcceptAnything"}]}',
            "/etc/containers/registries.conf": f'[[registry]]\nlocation = "{_REGISTRY}"\n'
            "insecure = true\n",
            "/etc/containers/containers.conf": "[containers]\ndefault_ulimits = []\n"
            'default_sysctls = []\n[engine]\ncgroup_manager = "cgroupfs"\nruntime = "runc"\n'
            'events_logger = "file"\n',
        },
    ),
    "dnf": Program(
        packages=("dnf", "rpm", "createrepo-c"),
        files={"/etc/dnf/dnf.conf": "[main]\ngpgcheck=0\n", "/etc/dnf/vars/releasever": "9\n"},
        is_engine=False,
    ),
}


def fill(etcd_cache: Path, name: str) -> None:
    cache = etcd_cache / "programs"
    cache.mkdir(exist_ok=True)
    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        once(cache / name, partial(unpack, PROGRAMS[name].packages))
        for release in (OLD_ETCD, NEW_ETCD) if PROGRAMS[name].is_engine else ():
            image, programs = f"etcd:v{release}", sorted((etcd_cache / release).iterdir())
            once(cache / "registry" / image, partial(images.build, image, [], programs))


def install(host: Host, name: str) -> None:
    program = PROGRAMS[name]
    for path, text in program.files.items():
        host.write(path, text)
    host.own_usr(f"{_PLACE}/{name}/usr")
    if program.is_engine:
        serve = f"/usr/bin/python3 -I /lab/lib/installations/kubeadm/registry.py {_PLACE}/registry"
        host.write("/etc/systemd/system/registry.service", f"[Service]\nExecStart={serve}\n")
        host.run(f"""mount -n --make-rshared /
systemctl daemon-reload
systemctl start registry
timeout 60 sh -c 'until curl -so /dev/null {_REGISTRY}; do sleep 0.2; done'""")
    host.run(program.setup)
