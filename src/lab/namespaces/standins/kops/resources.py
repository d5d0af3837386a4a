"""What a spec asks of the cloud. Each resource is one file in the lab."""

import json
from pathlib import Path
from typing import NamedTuple

from .. import releases
from . import cloud, files, objects
from .call import Call
from .console import KopsError, quoted
from .files import Json
from .store import Cluster


class Resource(NamedTuple):
    kind: str
    name: str
    path: Path
    content: str

    def is_applied(self) -> bool:
        return files.read(self.path) == self.content


def _etcd_launch(call: Call, etcd: Json) -> Json:
    legacy = etcd.get("provider") == "Legacy"
    image = etcd.get("manager", {}).get("image") or releases.manager_image(call.version)
    default_store = f"file://{call.lab}/store/backups/etcd/{etcd['name']}"
    return {
        "name": etcd["name"],
        "provider": "Legacy" if legacy else "Manager",
        # Legacy runs whatever its image holds, and the tag is all that a host knows of it.
        "version": etcd["image"].rpartition(":")[2]
        if legacy
        else etcd["version"].removeprefix("v"),
        "tls": etcd.get("enableEtcdTLS", False) or call.minor >= 23,
        "image": None if legacy else image,
        "backup_store": etcd.get("backups", {}).get("backupStore", default_store),
    }


def _launch(call: Call, spec: Json, group: str, role: str) -> Json:
    networking = next(iter(spec.get("networking", {})), "kubenet")
    launch = {
        "kops": call.version,
        "kubernetes": spec["kubernetesVersion"],
        "networking": networking,
    }
    if role != "master":
        return launch
    members = {
        member["instanceGroup"]: member["name"] for member in spec["etcdClusters"][0]["etcdMembers"]
    }
    if group not in members:
        raise KopsError(
            f'InstanceGroup {quoted(group)} with role "Master" '
            'must have a member in etcd cluster "main"'
        )
    return {
        **launch,
        "member": members[group],
        "members": list(members.values()),
        "storage_backend": spec["kubeAPIServer"]["storageBackend"],
        "etcd": [_etcd_launch(call, etcd) for etcd in spec["etcdClusters"]],
    }


def _of_group(call: Call, cluster: Cluster, spec: Json, name: str) -> list[Resource]:
    written = cluster.groups[name]["spec"]
    role = written["role"].lower()
    subnets = {subnet["name"]: subnet for subnet in spec.get("subnets", [])}
    subnet = subnets.get((written.get("subnets") or [""])[0])
    if subnet is None:
        raise KopsError(
            f"InstanceGroup {quoted(name)} is configured in a subnet that the cluster lacks"
        )
    launch = _launch(call, spec, name, role)
    group = {
        "name": name,
        "cluster": cluster.name,
        "role": role,
        "size": written.get("minSize", 2 if role == "node" else 1),
        "zone": subnet["zone"],
        "public": subnet.get("type") != "Private",
        "launch": launch,
    }
    full_name, user_data = cloud.autoscaling_name(cluster.name, name, role), json.dumps(launch)
    kind = "LaunchTemplate" if call.minor >= 19 else "LaunchConfiguration"
    found = [
        Resource(kind, full_name, cluster.directory / "launch" / name, user_data),
        Resource(
            "AutoscalingGroup", full_name, call.lab / f"cloud/groups/{name}.json", json.dumps(group)
        ),
    ]
    if call.minor >= 22:
        path = cluster.directory / cloud.nodeup_config(role, name)
        found.insert(0, Resource("ManagedFile", f"nodeupconfig-{name}", path, user_data))
    return found


def _of_etcd(call: Call, cluster: Cluster, etcd: Json) -> list[Resource]:
    name, members = etcd["name"], etcd["etcdMembers"]
    launch = _etcd_launch(call, etcd)
    if not launch["backup_store"].startswith("file://"):
        raise KopsError(f"the lab has no backup store {quoted(launch['backup_store'])}")
    control = Path(launch["backup_store"].removeprefix("file://")) / "control/etcd-cluster-spec"
    wanted = json.dumps({"memberCount": len(members), "etcdVersion": launch["version"]}, indent=2)
    found = [Resource("ManagedFile", f"etcd-cluster-spec-{name}", control, wanted)]
    per_group = [f"{name}-{member['instanceGroup']}" for member in members]
    for manifest in per_group if call.minor >= 25 else [name]:
        path = cluster.directory / f"manifests/etcd/{manifest}.yaml"
        found.append(
            Resource("ManagedFile", f"manifests-etcdmanager-{manifest}", path, launch["image"])
        )
    clients = "etcd-clients-ca-cilium" if name == "cilium" else "etcd-clients-ca"
    for keypair in (clients, f"etcd-manager-ca-{name}", f"etcd-peers-ca-{name}"):
        found.append(Resource("Keypair", keypair, cluster.directory / "pki" / keypair, "issued"))
    return found


def wanted(call: Call, cluster: Cluster, spec: Json) -> list[Resource]:
    """For a completed spec, in the order of writing: a host must find its files when it boots."""
    completed = json.dumps({**cluster.object, "spec": spec})
    found = [
        Resource(
            "ManagedFile",
            "cluster-completed.spec",
            cluster.directory / "cluster-completed.spec",
            completed,
        )
    ]
    if call.minor >= 19:
        found.append(
            Resource(
                "ManagedFile",
                "kops-version.txt",
                cluster.directory / "kops-version.txt",
                call.version,
            )
        )
    managed = [etcd for etcd in spec["etcdClusters"] if etcd.get("provider") != "Legacy"]
    for etcd in managed:
        found += _of_etcd(call, cluster, etcd)
    policy = json.dumps({"writesBackupsOf": [etcd["name"] for etcd in managed]})
    found.append(
        Resource(
            "IAMRolePolicy", f"masters.{cluster.name}", cluster.directory / "iam/masters", policy
        )
    )
    for name in objects.selected(call, cluster.groups):
        found += _of_group(call, cluster, spec, name)
    return list(dict.fromkeys(found))
