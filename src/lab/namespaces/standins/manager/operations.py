"""The changes that a leader makes to its cluster."""

import random
import secrets
import time
from dataclasses import replace

from ..common import log
from ..common.etcd import V3, Member
from . import backups
from .peers import ManagerError, Peer, Peers
from .settings import Settings
from .state import State
from .store import Restore, Spec, Store
from .view import Observer, View

_START_SECONDS = 30


class UnreadableBackup(ManagerError):
    pass


class Operations:
    def __init__(self, settings: Settings, store: Store, peers: Peers, observer: Observer) -> None:
        self._settings, self._store = settings, store
        self._peers, self._observer = peers, observer

    def _tell(self, peer: Peer, failure: str, method: str, **arguments: object) -> None:
        try:
            self._peers.call(peer.name, method, **arguments)
        except ManagerError as error:
            raise ManagerError(f"{failure}: {error}") from error

    def _reconfigure(self, peer: Peer, **change: object) -> None:
        self._tell(peer, f'error reconfiguring etcd peer "{peer.name}"', "reconfigure", **change)

    def _await_members(self, failure: str) -> View:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.4)
            view = self._observer.look(self._peers.survey())
            if view.all_healthy:
                return view
        raise ManagerError(failure)

    def backup(self, view: View, spec: Spec) -> str:
        for peer in view.running:
            if peer.name in view.healthy:
                return str(self._peers.call(peer.name, "backup", spec=spec.json())["name"])
        raise ManagerError("unable to find peer on which to run backup")

    def set_quarantine(self, view: View, quarantined: bool) -> None:
        log.info("restore.go:82", f"Setting quarantined state to {str(quarantined).lower()}")
        for peer in view.running:
            if peer.state.quarantined != quarantined:
                self._reconfigure(peer, quarantined=quarantined)

    def _stop_all(self, view: View) -> None:
        for peer in view.running:
            self._tell(peer, f'error stopping etcd peer "{peer.name}"', "stop")
            log.info("upgrade.go:113", f'stopped etcd on peer "{peer.name}":')

    def create_cluster(self, view: View, spec: Spec, quarantined: bool) -> bool:
        """Stops every member before it asks whether all can run the wanted version."""
        if len(view.peers) < spec.members:
            count = f"{len(view.peers)} of {spec.members}"
            log.info("newcluster.go:46", f"Insufficient peers to form a cluster ({count})")
            return False
        self._stop_all(view)
        token = secrets.token_urlsafe(16)
        nodes = [self._settings.node(peer.name, peer.tls) for peer in view.peers]
        random.shuffle(nodes)
        state = State(token, tuple(nodes), spec.version, quarantined, new_cluster=True)
        for phase, method, arguments in (
            (" (prepare)", "prepare", {"token": token, "version": spec.version}),
            ("", "join", {"state": state.encode().hex()}),
        ):
            for peer in view.peers:
                quoted = str(peer).replace('"', '\\"')
                failure = f'error from JoinClusterRequest{phase} from peer "{quoted}"'
                self._tell(peer, failure, method, **arguments)
        self._store.mark_created()
        return True

    def restore(self, view: View, command: Restore) -> bool:
        """Leaves the new cluster in quarantine. Only then is the backup's name looked at."""
        if not self.create_cluster(view, command.spec, quarantined=True):
            return False
        view = self._await_members("unable to find peer on which to run restore operation")
        try:
            keys = backups.read_keys(self._settings, *self._store.backup(command.backup))
        except ManagerError as error:
            raise UnreadableBackup(str(error)) from error
        client = self._observer.patient_client(view.running[0])
        for key, value in keys.items():
            client.put(key, value)
        self._store.set_spec(command.spec)
        self._store.remove(command)
        return True

    def replace_member(self, view: View, member: Member, peer: Peer) -> None:
        donor = next(one for one in view.running if one.name in view.healthy)
        client, state = self._observer.patient_client(donor), donor.state
        if not isinstance(client, V3):
            raise ManagerError("this version of etcd-manager does not support etcd v2")
        client.remove_member(member)
        client.add_member(member.peer_urls[0])
        failure = f'error from JoinClusterRequest from peer "{peer.name}"'
        self._tell(peer, failure, "prepare", token=state.token, version=state.version)
        self._tell(peer, failure, "join", state=replace(state, new_cluster=False).encode().hex())

    def enable_tls(self, view: View, peer: Peer) -> None:
        place, name = "reconcile_configuration.go", peer.name
        wanted = self._settings.node(name, tls=True).peer_url
        for member in view.members:
            if member.name == name and member.peer_urls != [wanted]:
                urls = f"actual=[{' '.join(member.peer_urls)}], expected=[{wanted}]"
                log.info(f"{place}:123", f"peerURLs do not match: {urls}")
                log.info(f"{place}:28", f'updating peer "{name}" with peerURLs [{wanted}]')
                self._observer.patient_client(peer).set_peer_url(member, wanted)
                log.info(f"{place}:58", f"reconfigured peer {name} with peerUrls=[{wanted}]")
        log.info(f"{place}:139", f'reconfiguring peer "{name}" to enable TLS enable_tls:true')
        self._reconfigure(peer, enable_tls=True)
        log.info(f"{place}:145", f"reconfigured peer {name} to enable TLS, response =")

    def upgrade_one_in_place(self, view: View, spec: Spec) -> None:
        log.info("upgrade.go:146", "backing up cluster before in-place upgrade")
        log.info("upgrade.go:151", f'backup done: name:"{self.backup(view, spec)}"')
        peer = random.choice([peer for peer in view.running if peer.state.version != spec.version])
        step = f'from "{peer.state.version}" -> "{spec.version}"'
        log.info("upgrade.go:164", f'reconfiguring peer "{peer.name}" {step}')
        self._reconfigure(peer, version=spec.version)
        log.info("upgrade.go:176", f'reconfigured etcd on peer "{peer.name}":')

    def stop_for_upgrade(self, view: View, spec: Spec) -> None:
        """Queues the restore that a later pass carries out."""
        log.info("upgrade.go:54", "backing up cluster before quarantine")
        self.backup(view, spec)
        log.info("upgrade.go:60", "quarantining cluster for upgrade")
        self.set_quarantine(view, True)
        view = self._await_members("unable to find peer on which to run backup")
        log.info("upgrade.go:66", "backing up cluster after quarantine")
        backup = self.backup(view, spec)
        log.info("upgrade.go:71", f'backed up cluster as name:"{backup}"')
        self._store.queue_restore(spec, backup)
        self._stop_all(view)
