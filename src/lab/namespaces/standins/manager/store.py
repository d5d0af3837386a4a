"""The backup store: the wanted spec, the created marker, queued commands and backups."""

import contextlib
import gzip
import itertools
import time
from dataclasses import dataclass
from pathlib import Path

from ..common import files, log
from ..common.files import Json
from ..host import paths
from .peers import ManagerError


@dataclass(frozen=True)
class Spec:
    members: int
    version: str

    @staticmethod
    def of(document: Json) -> "Spec":
        return Spec(int(document.get("memberCount", 0)), document.get("etcdVersion", ""))

    def json(self) -> Json:
        return {"memberCount": self.members, "etcdVersion": self.version}

    def __str__(self) -> str:
        return f'member_count:{self.members} etcd_version:"{self.version}"'


@dataclass(frozen=True)
class Restore:
    path: str
    timestamp: int
    spec: Spec
    backup: str

    def __str__(self) -> str:
        restore = f'cluster_spec:<{self.spec} > backup:"{self.backup}"'
        return f"timestamp:{self.timestamp} restore_backup:<{restore} >"


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Store:
    def __init__(self, url: str) -> None:
        self._url, self._root = url, paths.seen_from_pod(url.removeprefix("file://"))
        self._sequence = itertools.count(1)

    def _read(self, name: str) -> Json:
        url = f"{self._url}/{name}"
        try:
            return files.read_json(self._root / name)
        except OSError as error:
            cause = f"open {url}: {str(error.strerror).lower()}"
            raise ManagerError(f'error reading file "{url}": {cause}') from error
        except ValueError as error:
            raise ManagerError(f'error parsing file "{url}": {error}') from error

    def spec(self) -> Spec | None:
        name = "control/etcd-cluster-spec"
        return Spec.of(self._read(name)) if (self._root / name).exists() else None

    def set_spec(self, spec: Spec) -> None:
        files.write_json(self._root / "control/etcd-cluster-spec", spec.json())

    @property
    def _marker(self) -> Path:
        return self._root / "control/etcd-cluster-created"

    def is_created(self) -> bool:
        return self._marker.exists()

    def mark_created(self) -> None:
        files.write(self._marker, f'{{"timestamp":{time.time_ns()}}}')

    def commands(self) -> list[Restore]:
        """Oldest first."""
        found = []
        for path in self._root.glob("control/*/_command.json"):
            name = str(path.relative_to(self._root))
            command = self._read(name)
            if restore := command.get("restoreBackup"):
                spec, backup = Spec.of(restore.get("clusterSpec", {})), restore.get("backup", "")
                found.append(Restore(name, int(command.get("timestamp", 0)), spec, backup))
        return sorted(found, key=lambda command: command.timestamp)

    def queue_restore(self, spec: Spec, backup: str) -> None:
        command = Restore(f"control/{_now()}-000000/_command.json", time.time_ns(), spec, backup)
        log.info("vfs.go:60", f"Adding command at {self._url}/{command.path}: {command}")
        restore = {"clusterSpec": spec.json(), "backup": backup}
        document = {"timestamp": str(command.timestamp), "restoreBackup": restore}
        files.write_json(self._root / command.path, document)

    def remove(self, command: Restore) -> None:
        log.info("vfs.go:111", f"deleting command {self._url}/{command.path}")
        (self._root / command.path).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (self._root / command.path).parent.rmdir()

    def add_backup(self, data: bytes, version: str, spec: Spec) -> str:
        name = f"{_now()}-{next(self._sequence):06}"
        files.write(self._root / name / "etcd.backup.gz", gzip.compress(data, 1))
        seconds = str(int(time.time()))
        meta = {"etcdVersion": version, "timestamp": seconds, "clusterSpec": spec.json()}
        files.write_json(self._root / name / "_etcd_backup.meta", meta)
        return name

    def backup(self, name: str) -> tuple[str, bytes]:
        """The version of etcd that made it, and its content."""
        try:
            version = self._read(f"{name}/_etcd_backup.meta")["etcdVersion"]
            return version, gzip.decompress((self._root / name / "etcd.backup.gz").read_bytes())
        except (ManagerError, OSError, EOFError, KeyError) as error:
            raise ManagerError(f'error reading backup info in "{name}": {error}') from error
