"""The lab's cloud as kops sees it: autoscaling groups and their instances."""

import time
from typing import NamedTuple

from .. import releases
from . import files
from .call import Call
from .console import KopsError, quoted
from .files import Json
from .store import Cluster

_TERMINATION_TIMEOUT = 20


class Instance(NamedTuple):
    id: str
    group: str
    role: str
    zone: str
    autoscaling_group: str
    state: str
    private_ip: str
    public_ip: str | None
    needs_update: bool
    joined: bool
    ready: bool
    serves_api: bool

    @property
    def hostname(self) -> str:
        return f"ip-{self.private_ip.replace('.', '-')}.ec2.internal"


def autoscaling_name(cluster: str, group: str, role: str) -> str:
    return f"{group}.masters.{cluster}" if role == "master" else f"{group}.{cluster}"


def nodeup_config(role: str, group: str) -> str:
    """Where in the state store a host finds its configuration, from 1.22."""
    return f"igconfig/{role}/{group}/nodeupconfig.yaml"


def groups(call: Call, cluster: Cluster) -> dict[str, Json]:
    """The groups that have been applied, by name."""
    found = {
        name: files.read_json(call.lab / f"cloud/groups/{name}.json") for name in cluster.groups
    }
    return {
        name: group for name, group in found.items() if group and group["cluster"] == cluster.name
    }


def _user_data(call: Call, launch: Json) -> Json:
    # Before 1.22 etcd-manager's image is not part of it, so an override is rolled only by --force.
    if call.minor >= 22:
        return launch
    return {**launch, "etcd": [{**etcd, "image": None} for etcd in launch.get("etcd", [])]}


def _lacks_configuration(call: Call, cluster: Cluster, group: Json) -> bool:
    """Whether Terraform has applied the launch template ahead of its file in the state store.

    From 1.22 nodeup refuses a configuration whose hash is not the one in its user data, so a host
    from that template does not join until the file follows.
    """
    path = cluster.directory / nodeup_config(group["role"], group["name"])
    if (
        releases.parse(group["launch"]["kops"]) < (1, 22, 0)
        or files.read_json(path) == group["launch"]
    ):
        return False
    applied = (call.lab / f"cloud/groups/{group['name']}.json").stat().st_mtime_ns
    return not path.exists() or path.stat().st_mtime_ns < applied


def _instance(call: Call, cluster: Cluster, group: Json, record: Json) -> Instance:
    name, role, launch = group["name"], group["role"], record["launch"]
    status = files.read_json(call.lab / f"cloud/status/{record['id']}.json") or {}
    refused = launch == group["launch"] and _lacks_configuration(call, cluster, group)
    return Instance(
        id=record["id"],
        group=name,
        role=role,
        zone=group["zone"],
        autoscaling_group=autoscaling_name(cluster.name, name, role),
        state=record["state"],
        private_ip=record["private_ip"],
        public_ip=record["public_ip"],
        needs_update=_user_data(call, launch) != _user_data(call, group["launch"]),
        joined=bool(status) and record["state"] == "running" and role != "bastion" and not refused,
        ready=bool(status.get("ready")),
        serves_api=role == "master" and bool(status.get("api")),
    )


def instances(call: Call, cluster: Cluster) -> list[Instance]:
    """Without those that are terminating, by address."""
    applied, found = groups(call, cluster), []
    for path in (call.lab / "cloud/instances").glob("i-*.json"):
        record = files.read_json(path)
        if (
            record
            and record["group"] in applied
            and not (call.lab / "cloud/terminate" / path.stem).exists()
        ):
            found.append(_instance(call, cluster, applied[record["group"]], record))
    return sorted(found, key=lambda instance: instance.private_ip)


def terminate(call: Call, instance: Instance) -> None:
    request = call.lab / "cloud/terminate" / instance.id
    request.parent.mkdir(exist_ok=True)
    request.touch()
    deadline = time.monotonic() + _TERMINATION_TIMEOUT
    while (call.lab / f"cloud/instances/{instance.id}.json").exists():
        if time.monotonic() > deadline:
            raise KopsError(
                f"error deleting instance {quoted(instance.id)}: the cloud did not answer"
            )
        time.sleep(0.05)
