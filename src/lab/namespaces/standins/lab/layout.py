"""A lab's directory, and what its files say about the cloud."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..common import files
from ..common.files import Json

SYSTEM_PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PYTHON = "/usr/bin/python3"
PATIENCE_SECONDS = 120


class LabError(Exception):
    exit_code = 1


class BadRequest(LabError):
    exit_code = 2


class CannotRunHere(LabError):
    exit_code = 4

    def __init__(self, reason: str) -> None:
        super().__init__(f"this lab cannot run here: {reason}")


@dataclass(frozen=True)
class Lab:
    dir: Path

    @property
    def description(self) -> Path:
        """What the keeper and later commands must know. It marks the directory as a lab."""
        return self.dir / "namespaces.json"

    @property
    def cloud(self) -> Path:
        return self.dir / "cloud"

    def host_dir(self, instance_id: str) -> Path:
        return self.dir / "hosts" / instance_id

    def volume(self, cluster: str, member: str) -> Path:
        return self.dir / "volumes" / f"{cluster}-{member}"

    def groups(self) -> dict[str, Json]:
        return files.read_all_json(self.cloud / "groups")

    def instances(self) -> list[Json]:
        found = files.read_all_json(self.cloud / "instances").values()
        return sorted(found, key=lambda instance: instance["group"])

    def masters(self) -> list[Json]:
        return [instance for instance in self.instances() if "member" in instance["launch"]]

    def statuses(self) -> dict[str, Json]:
        return files.read_all_json(self.cloud / "status")

    def unready_groups(self) -> list[str]:
        statuses = self.statuses()
        ready = [
            instance["group"]
            for instance in self.instances()
            if instance["state"] == "running" and statuses.get(instance["id"], {}).get("ready")
        ]
        return [name for name, group in self.groups().items() if ready.count(name) < group["size"]]

    def log_tails(self) -> str:
        logs = [self.dir / "keeper.log"]
        for instance in self.instances():
            host = self.host_dir(instance["id"])
            logs += [host / "boot.log", *sorted(host.glob("root/var/log/*.log"))]
        return "".join(f"\n==> {log}\n{text}" for log in logs if (text := files.tail(log, 6)))

    def wait_until(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            if not self.description.exists():
                raise LabError(f"the lab was taken down while waiting for {what}")
            if time.monotonic() > deadline:
                raise LabError(f"waited {PATIENCE_SECONDS}s for {what}{self.log_tails()}")
            time.sleep(0.1)
