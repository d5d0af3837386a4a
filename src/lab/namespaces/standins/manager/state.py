"""The `state` file on the volume, byte for byte as etcd-manager writes it."""

from dataclasses import dataclass
from pathlib import Path

from ..common.protobuf import Message, encode


@dataclass(frozen=True)
class Node:
    name: str
    peer_url: str
    client_url: str
    quarantined_client_url: str
    tls_enabled: bool

    def encode(self) -> bytes:
        urls = (self.peer_url, self.client_url, self.quarantined_client_url)
        return encode((1, self.name), *enumerate(urls, 2), (5, self.tls_enabled))

    def with_tls(self) -> "Node":
        """The real switch forgets the quarantine URL too."""
        peer, client = (url.replace("http:", "https:") for url in (self.peer_url, self.client_url))
        return Node(self.name, peer, client, self.quarantined_client_url, True)

    def __str__(self) -> str:
        return (
            f'name:"{self.name}" peer_urls:"{self.peer_url}" client_urls:"{self.client_url}" '
            f'quarantined_client_urls:"{self.quarantined_client_url}" '
        ) + ("tls_enabled:true " if self.tls_enabled else "")


@dataclass(frozen=True)
class State:
    """Without a token it is the empty file of a member that is in no cluster."""

    token: str = ""
    nodes: tuple[Node, ...] = ()
    version: str = ""
    quarantined: bool = False
    desired_size: int = 0
    new_cluster: bool = False

    @staticmethod
    def decode(data: bytes) -> "State":
        state = Message(data)
        cluster = Message(state.blob(2))
        nodes = tuple(
            Node(node.text(1), node.text(2), node.text(3), node.text(4), bool(node.number(5)))
            for node in cluster.messages(7)
        )
        quarantined, new = bool(state.number(4)), bool(state.number(1))
        return State(cluster.text(5), nodes, state.text(3), quarantined, cluster.number(1), new)

    def encode(self) -> bytes:
        nodes = ((7, node.encode()) for node in self.nodes)
        cluster = encode((1, self.desired_size), (5, self.token), *nodes)
        return encode((1, self.new_cluster), (2, cluster), (3, self.version), (4, self.quarantined))

    def save(self, volume: Path) -> None:
        (volume / "state").write_bytes(self.encode())
        (volume / "state").chmod(0o755)

    def node(self, name: str) -> Node | None:
        return next((node for node in self.nodes if node.name == name), None)

    def __str__(self) -> str:
        size = f"desired_cluster_size:{self.desired_size} " if self.desired_size else ""
        nodes = "".join(f"nodes:<{node}> " for node in self.nodes)
        return (
            ("new_cluster:true " if self.new_cluster else "")
            + f'cluster:<{size}cluster_token:"{self.token}" {nodes}> etcd_version:"{self.version}"'
            + (" quarantined:true" if self.quarantined else "")
        )
