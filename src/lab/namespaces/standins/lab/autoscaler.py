"""The stand-in for a cloud: keeps each instance group at its size."""

import secrets
import subprocess
import time
from pathlib import Path

from ..common import files
from ..common.clusters import CLUSTERS, DNS_SUFFIX
from ..common.files import Json
from . import cgroups, image, machine
from .layout import Lab
from .network import PUBLIC_PREFIX

_REPLACEMENT_SECONDS = 1


class Autoscaler:
    def __init__(self, lab: Lab, network: str, cgroup: Path) -> None:
        self._lab, self._network, self._cgroup = lab, network, cgroup
        self._instances: dict[str, Json] = {}
        self._machines: dict[str, subprocess.Popen[bytes]] = {}
        self._not_before: dict[str, float] = {}
        self._names = {"localhost": "127.0.0.1"}
        self._serial = 0

    def tick(self) -> None:
        cloud, groups = self._lab.cloud, self._lab.groups()
        for request in (cloud / "terminate").glob("i-*"):
            self._terminate(request.name)
            request.unlink()
        for instance_id, process in list(self._machines.items()):
            if process.poll() is not None:
                self._terminate(instance_id)
        new = []
        for name in sorted(groups.keys() | {one["group"] for one in self._instances.values()}):
            size = groups[name]["size"] if name in groups else 0
            present = [one["id"] for one in self._instances.values() if one["group"] == name]
            for instance_id in present[size:]:
                self._terminate(instance_id)
            held = (cloud / "hold-launches").exists()
            if not held and time.monotonic() >= self._not_before.get(name, 0):
                new += [self._allocate(groups[name]) for _ in range(size - len(present))]
        if new:
            # Every name resolves before any of these hosts boots.
            files.write(cloud / "hosts", "".join(f"{ip} {n}\n" for n, ip in self._names.items()))
        for instance, serial in new:
            self._launch(instance, serial, groups[instance["group"]]["role"])
        self._promote()

    def _allocate(self, group: Json) -> tuple[Json, int]:
        self._serial += 1
        high, low = divmod(self._serial, 250)
        subnet = 32 * (1 + "abc".find(group["zone"][-1])) + high
        instance = {
            "id": f"i-0{secrets.token_hex(8)}",
            "group": group["name"],
            "state": "pending",
            "private_ip": f"172.20.{subnet}.{3 + low}",
            "public_ip": f"{PUBLIC_PREFIX}.{9 + self._serial % 240}" if group["public"] else None,
            "launch": group["launch"],
        }
        names = [image.host_name(instance)]
        if member := group["launch"].get("member"):
            names += [cluster.member_name(member) + DNS_SUFFIX for cluster in CLUSTERS.values()]
        self._names |= dict.fromkeys(names, instance["private_ip"])
        return instance, self._serial

    def _launch(self, instance: Json, serial: int, role: str) -> None:
        self._instances[instance["id"]] = instance
        self._set_status(instance, ready=role in ("bastion", "host"))
        self._publish(instance)
        if role != "node":
            self._machines[instance["id"]] = machine.boot(
                self._lab, instance, serial, self._network
            )

    def _promote(self) -> None:
        """A node is only a record, which is ready once it could have registered."""
        statuses = self._lab.statuses()
        api_is_up = any(status["api"] for status in statuses.values())
        for instance_id, instance in self._instances.items():
            is_node = instance_id not in self._machines
            if instance["state"] == "pending" and (
                is_node or machine.has_booted(self._lab, instance)
            ):
                instance["state"] = "running"
                self._publish(instance)
            if is_node and api_is_up and not statuses.get(instance_id, {}).get("ready"):
                self._set_status(instance, ready=True)

    def _terminate(self, instance_id: str) -> None:
        instance, cloud = self._instances.pop(instance_id, None), self._lab.cloud
        if instance is None:
            return
        if process := self._machines.pop(instance_id, None):
            process.kill()
            process.wait()
            cgroups.destroy(self._cgroup / instance_id)
        with (cloud / "terminations.log").open("a") as log:
            log.write(f"{instance_id} {instance['group']}\n")
        for directory in ("status", "instances"):
            (cloud / directory / f"{instance_id}.json").unlink(missing_ok=True)
        self._not_before[instance["group"]] = time.monotonic() + _REPLACEMENT_SECONDS

    def _publish(self, instance: Json) -> None:
        files.write_json(self._lab.cloud / "instances" / f"{instance['id']}.json", instance)

    def _set_status(self, instance: Json, ready: bool) -> None:
        path = self._lab.cloud / "status" / f"{instance['id']}.json"
        files.write_json(path, {"ready": ready, "api": False})
