"""The etcd clusters of a kops master, and the real releases that play their versions."""

import hashlib
from dataclasses import dataclass

from ..releases import parse

CLUSTER_NAME = "lab.k8s.local"
DNS_SUFFIX = f".internal.{CLUSTER_NAME}"

# No registry has etcd 2 or 3.0.
_PLAYED_BY = {1: "3.1.12", 2: "3.2.21", 3: "3.3.15", 4: "3.4.13", 5: "3.5.16"}
_PLAYED_BY |= {6: "3.6.14", 7: "3.7.1"}


@dataclass(frozen=True)
class EtcdCluster:
    name: str
    client_port: int
    quarantine_port: int
    peer_port: int
    manager_port: int

    @property
    def suffix(self) -> str:
        return "" if self.name == "main" else f"-{self.name}"

    @property
    def prefix(self) -> str:
        """What its members, its log and its Legacy manifest are named after."""
        return f"etcd{self.suffix}"

    @property
    def clients_authority(self) -> str:
        return "etcd-clients-ca-cilium" if self.name == "cilium" else "etcd-clients-ca"

    @property
    def peers_authority(self) -> str:
        return f"etcd-peers-ca-{self.name}"

    def member_name(self, member: str) -> str:
        return f"{self.prefix}-{member}"

    def volume(self, member: str) -> str:
        digest = hashlib.sha256(self.member_name(member).encode()).hexdigest()
        return f"master-vol-0{digest[:16]}"


CLUSTERS = {
    "main": EtcdCluster("main", 4001, 3994, 2380, 3996),
    "events": EtcdCluster("events", 4002, 3995, 2381, 3997),
    "cilium": EtcdCluster("cilium", 4003, 3992, 2382, 3991),
    "leases": EtcdCluster("leases", 4004, 4005, 2383, 4006),
    # No kops has this one. It stands for whatever a later release may add.
    "further": EtcdCluster("further", 4010, 4011, 2390, 4012),
}


def is_etcd2(version: str) -> bool:
    return version.removeprefix("v").startswith("2.")


def played_by(version: str) -> str:
    major, minor, patch = parse(version)
    if (major, minor) < (3, 1):
        return _PLAYED_BY[1]
    return _PLAYED_BY.get(minor, f"{major}.{minor}.{patch}")
