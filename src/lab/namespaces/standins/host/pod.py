"""A static pod's manifest, and the private view of the file system that its container gets."""

import ctypes
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import yaml

from . import paths

_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_PROGRAMS: tuple[str, ...] = ("etcd", "etcdctl", "etcdutl")
_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class Pod:
    name: str
    container: str
    image: str
    flags: dict[str, str]
    environment: dict[str, str]
    # From the path in the container to the path on the host.
    mounts: dict[str, str]
    # The directories under /opt that come from etcd's images, each with its programs.
    etcd: dict[str, tuple[str, ...]]

    @staticmethod
    def parse(text: bytes) -> "Pod":
        """Raises ValueError for what is no pod."""
        try:
            pod = yaml.load(text, Loader=yaml.CSafeLoader)
            container = pod["spec"]["containers"][0]
            on_host = (one for one in pod["spec"]["volumes"] if "hostPath" in one)
            volumes = {one["name"]: one["hostPath"]["path"] for one in on_host}
            mounts = {one["mountPath"]: one["name"] for one in container["volumeMounts"]}
            etcd = {path: _PROGRAMS for path in mounts if path.startswith("/opt/etcd-v")}
            for arguments in (one["args"] for one in pod["spec"].get("initContainers", [])):
                copied = tuple(Path(path).name for path in _values(arguments, "--src="))
                etcd |= dict.fromkeys(_values(arguments, "--target-dir="), copied)
            words = shlex.split(" ".join(container["command"] + container.get("args", [])))
            flags = (word[2:].partition("=") for word in words if word.startswith("--"))
            return Pod(
                pod["metadata"]["name"],
                container["name"],
                container["image"],
                {name: value for name, _, value in flags},
                {one["name"]: str(one["value"]) for one in container.get("env", [])},
                {path: volumes[name] for path, name in mounts.items() if name in volumes},
                etcd,
            )
        except (yaml.YAMLError, LookupError, TypeError) as error:
            raise ValueError(f"couldn't parse as pod({error!r})") from error

    @property
    def tag(self) -> str:
        return self.image.rpartition(":")[2]

    def enter(self) -> None:
        """Makes this process the container: host paths hold only under /rootfs or as mounted."""
        _check(_libc.unshare(_CLONE_NEWNS), "unshare")
        _mount("none", "/", _MS_REC | _MS_PRIVATE)
        _mount("/", paths.ROOTFS, _MS_BIND | _MS_REC)
        for hidden in ("/etc/kubernetes", "/mnt", "/opt", "/srv", "/var"):
            _mount("tmpfs", hidden, 0)
        for inside, outside in self.mounts.items():
            if outside == "/":
                continue
            source, is_log = paths.seen_from_pod(outside), outside.endswith(".log")
            for path in (source, Path(inside)):
                (path.parent if is_log else path).mkdir(parents=True, exist_ok=True)
                if is_log:
                    path.open("a").close()
            _mount(source, inside, _MS_BIND)
            if is_log:
                log = os.open(inside, os.O_WRONLY | os.O_APPEND)
                os.dup2(log, 1)
                os.dup2(log, 2)


def _values(arguments: list[str], flag: str) -> list[str]:
    return [word.removeprefix(flag) for word in arguments if word.startswith(flag)]


def _mount(source: str | Path, target: str | Path, flags: int) -> None:
    arguments = (os.fsencode(source), os.fsencode(target), b"tmpfs", ctypes.c_ulong(flags), None)
    _check(_libc.mount(*arguments), f"mount {target}")


def _check(result: int, what: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), what)
