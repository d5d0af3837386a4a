"""The Cluster and InstanceGroup objects from which the first kops creates the cluster."""

from argparse import Namespace
from pathlib import Path

import yaml

from ..common.clusters import CLUSTER_NAME
from ..common.files import Json
from ..releases import parse

STATE_STORE = "s3://lab-state"


def documents(options: Namespace, stores: Path) -> str:
    kops = parse(options.kops[0])
    members = "abc"[: options.masters]
    zones = [f"us-east-1{member}" for member in members]
    groups = {f"master-{zone}": _group("Master", 1, zone) for zone in zones}
    groups["nodes"] = _group("Node", 2, zones[0])
    if options.bastion:
        groups["bastions"] = _group("Bastion", 1, f"utility-{zones[0]}")
    labels = {"kops.k8s.io/cluster": CLUSTER_NAME}
    objects: list[tuple[str, Json, Json]] = [
        ("Cluster", {"name": CLUSTER_NAME}, _cluster(options, zones, stores)),
        *(("InstanceGroup", {"name": n, "labels": dict(labels)}, g) for n, g in groups.items()),
    ]
    api = "kops.k8s.io/v1alpha2" if kops >= (1, 15, 0) else "kops/v1alpha2"
    return yaml.safe_dump_all(
        {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}
        for kind, metadata, spec in objects
    )


def _group(role: str, size: int, subnet: str) -> Json:
    sizes = {"minSize": size, "maxSize": size}
    return {"role": role, "machineType": "m4.large", "subnets": [subnet], **sizes}


def _etcd(options: Namespace, name: str, zones: list[str], stores: Path) -> Json:
    etcd = {
        "name": name,
        "etcdMembers": [{"instanceGroup": f"master-{zone}", "name": zone[-1]} for zone in zones],
        # The default would lie under s3://lab-state, which could be somebody's real bucket.
        "backups": {"backupStore": f"file://{stores / name}"},
        "provider": options.provider,
        "version": options.etcd,
        "manager": options.manager_image and {"image": options.manager_image},
    }
    return {key: value for key, value in etcd.items() if value}


def _cluster(options: Namespace, zones: list[str], stores: Path) -> Json:
    cilium_etcd = options.networking == "cilium" and parse(options.kops[0]) >= (1, 18, 0)
    etcd_names = ["main", "events", *(["cilium"] if cilium_etcd else []), *options.more_etcd]
    kind = "Private" if options.bastion else "Public"
    subnets = [
        {"cidr": f"172.20.{32 * number}.0/19", "name": zone, "type": kind, "zone": zone}
        for number, zone in enumerate(zones, 1)
    ]
    topology = {"dns": {"type": "Public"}, "masters": kind.lower(), "nodes": kind.lower()}
    if options.bastion:
        topology["bastion"] = {"bastionPublicName": f"bastion.{CLUSTER_NAME}"}
        utility = {"cidr": "172.20.0.0/22", "name": f"utility-{zones[0]}", "type": "Utility"}
        subnets.append(utility | {"zone": zones[0]})
    return {
        "api": {"loadBalancer": {"type": "Public"}},
        "authorization": {"rbac": {}},
        "channel": "stable",
        "cloudProvider": "aws",
        "configBase": f"{STATE_STORE}/{CLUSTER_NAME}",
        "etcdClusters": [_etcd(options, name, zones, stores) for name in etcd_names],
        "iam": {"legacy": False},
        "kubelet": {"anonymousAuth": False},
        "kubernetesApiAccess": ["192.0.2.0/24"],
        "kubernetesVersion": options.kubernetes,
        "masterPublicName": f"api.{CLUSTER_NAME}",
        "networkCIDR": "172.20.0.0/16",
        "networking": {options.networking: {"etcdManaged": True} if cilium_etcd else {}},
        "nonMasqueradeCIDR": "100.64.0.0/10",
        "sshAccess": ["192.0.2.0/24"],
        "subnets": subnets,
        "topology": topology,
    }
