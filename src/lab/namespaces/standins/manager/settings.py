"""What a manager is told by its pod and learns from the cloud."""

from dataclasses import dataclass
from pathlib import Path

from ..common import files
from ..common.clusters import CLUSTERS, DNS_SUFFIX, EtcdCluster
from ..host import paths
from ..host.pod import Pod
from .state import Node, State

PKI = Path("/etc/kubernetes/pki/etcd-manager")


@dataclass(frozen=True)
class Settings:
    cluster: EtcdCluster
    name: str
    peer_names: list[str]
    volume: Path
    image: str
    tls: bool
    backup_store: str

    @staticmethod
    def of(pod: Pod) -> "Settings":
        launch = files.read_json(paths.INSTANCE)["launch"]
        cluster = CLUSTERS[pod.flags["volume-name-tag"].rpartition("/")[2]]
        return Settings(
            cluster,
            cluster.member_name(launch["member"]),
            sorted(cluster.member_name(member) for member in launch["members"]),
            paths.ROOTFS / "mnt" / cluster.volume(launch["member"]),
            pod.image,
            pod.flags.get("etcd-insecure") != "true",
            pod.flags["backup-store"],
        )

    def node(self, name: str, tls: bool) -> Node:
        cluster, host = self.cluster, f"{'https' if tls else 'http'}://{name}{DNS_SUFFIX}"
        peer, client = f"{host}:{cluster.peer_port}", f"{host}:{cluster.client_port}"
        return Node(name, peer, client, f"{host}:{cluster.quarantine_port}", tls)

    def client_url(self, name: str, state: State, has_tls: bool) -> str:
        """Where the member serves, if its manager has or lacks the certificates."""
        stored = state.node(name)
        node = self.node(name, has_tls and bool(stored and stored.tls_enabled))
        return node.quarantined_client_url if state.quarantined else node.client_url
