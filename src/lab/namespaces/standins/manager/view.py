"""What the leader sees in one pass: the managers that answer, and the members that do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..common import etcd, log
from ..common.clusters import is_etcd2
from ..common.etcd import Client, Credentials, EtcdError, Member
from .peers import Peer
from .settings import Settings

_PROBE_SECONDS = 3


@dataclass(frozen=True)
class View:
    peers: list[Peer]
    members: list[Member]
    # By name. A Legacy member can be healthy without being a peer.
    healthy: dict[str, Client]

    @property
    def running(self) -> list[Peer]:
        return [peer for peer in self.peers if peer.state.token]

    @property
    def has_quorum(self) -> bool:
        return len(self.healthy) > len(self.members) // 2

    @property
    def all_healthy(self) -> bool:
        return bool(self.members) and all(member.name in self.healthy for member in self.members)


class Observer:
    def __init__(self, settings: Settings, credentials: Credentials | None) -> None:
        self._settings, self._credentials = settings, credentials
        self._clients: dict[tuple[str, bool], Client] = {}
        self._pool = ThreadPoolExecutor(len(settings.peer_names))

    def look(self, peers: list[Peer]) -> View:
        running = [peer for peer in peers if peer.state.token]
        lists = dict(zip(running, self._pool.map(self._ask_peer, running), strict=True))
        healthy = {peer.name: self._client_of(peer) for peer in running if lists[peer]}
        members = next(filter(None, lists.values()), [])
        for member in members:
            if member.client_urls and member.name not in (peer.name for peer in peers):
                client = self._client(member.client_urls[0], running[0].state.version)
                try:
                    client.members()
                    healthy[member.name] = client
                except EtcdError as error:
                    unreachable = f"health-check unable to reach member {member.id}: {error}"
                    log.warning("controller.go:703", unreachable)
        return View(peers, members, healthy)

    def patient_client(self, peer: Peer) -> Client:
        """For writes, which may have to wait for an election."""
        url = self._client_of(peer).url
        return etcd.client(url, is_etcd2(peer.state.version), self._credentials, 15)

    def _client(self, url: str, version: str) -> Client:
        key = (url, is_etcd2(version))
        return self._clients.setdefault(key, etcd.client(*key, self._credentials, _PROBE_SECONDS))

    def _client_of(self, peer: Peer) -> Client:
        url = self._settings.client_url(peer.name, peer.state, peer.tls)
        return self._client(url, peer.state.version)

    def _ask_peer(self, peer: Peer) -> list[Member]:
        try:
            return self._client_of(peer).members()
        except EtcdError as error:
            info = (
                f'cluster_name:"{self._settings.cluster.prefix}" '
                f"node_configuration:<{self._settings.node(peer.name, peer.tls)}> "
                f"etcd_state:<{peer.state} > "
            )
            who = f"etcdClusterPeerInfo{{peer={peer}, info={info}}}"
            log.warning("controller.go:675", f"unable to reach member {who}: {error}")
            return []
