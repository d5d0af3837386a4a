"""The half of a manager that decides, while it leads. The order of its checks is the real one."""

import time
from subprocess import SubprocessError

from .. import releases
from ..common import log
from ..common.etcd import EtcdError
from ..host import paths
from . import process
from .operations import Operations, UnreadableBackup
from .peers import ManagerError, Peer, Peers
from .settings import Settings
from .store import Restore, Spec, Store
from .view import Observer, View

_PASS_SECONDS = 1.0
_HURRIED_PASS_SECONDS = 0.3
# Each try forms a whole cluster, which at one a second would starve everything else.
_FAILED_RESTORE_SECONDS = 4.0
_BACKUP_SECONDS = 15 * 60
# Six passes, as in the real one.
_EMPTY_DISK_SECONDS = 6


class Controller:
    def __init__(self, settings: Settings, store: Store, peers: Peers, observer: Observer) -> None:
        self._settings, self._store = settings, store
        self._peers, self._observer = peers, observer
        self._do = Operations(settings, store, peers, observer)
        # Those who were there when this leadership began. Empty while another leads.
        self._followers: set[str] = set()
        self._spec: Spec | None = None
        self._commands: list[Restore] = []
        self._backup_due = 0.0
        self._empty_since: float | None = None

    def run(self) -> None:
        while True:
            pause = _PASS_SECONDS
            try:
                if self._pass():
                    pause = _HURRIED_PASS_SECONDS
            except (ManagerError, EtcdError, OSError, SubprocessError) as error:
                loop = "unexpected error running etcd cluster reconciliation loop"
                log.warning("controller.go:149", f"{loop}: {error}")
                if isinstance(error, UnreadableBackup):
                    pause = _FAILED_RESTORE_SECONDS
            time.sleep(pause)

    def _reread_store(self) -> None:
        self._spec, self._commands = self._store.spec(), self._store.commands()

    def _pass(self) -> bool:
        """Whether there is more to do at once."""
        peers = [] if self._peers.is_led() else self._peers.survey()
        alive = self._peers.alive()
        if not peers or alive[0] != self._settings.name:
            self._followers = set()
            log.info("controller.go:189", "we are not leader")
            return False
        if silent := set(alive) - {peer.name for peer in peers}:
            log.warning("controller.go:636", f'error from GetInfo from peer "{min(silent)}"')
            return True
        if not self._followers.issuperset(alive):
            self._reread_store()
            self._followers, self._backup_due = set(alive), 0
            log.info("controller.go:243", "I am leader")
        return self._lead(self._observer.look(peers))

    def _lead(self, view: View) -> bool:
        spec = self._spec
        if spec is None:
            self._reread_store()
            log.info("controller.go:326", "no cluster spec set - must seed new cluster")
            return False
        if not self._store.is_created():
            log.info("controller.go:333", "detected that there is no existing cluster")
            return self._do.create_cluster(view, spec, quarantined=False)
        log.info("controller.go:369", f"spec {spec}")
        if self._commands:
            log.info("controller.go:380", f"got restore-backup command: {self._commands[0]}")
            restored = self._do.restore(view, self._commands[0])
            if restored:
                self._reread_store()
            return restored
        self._back_up_if_due(view, spec)
        if not process.ships(spec.version):
            unknown = "we don't support etcd version requested, won't assume forward compatability"
            log.warning("controller.go:1008", f"{unknown}: {spec}")
            raise ManagerError(f'can\'t act as leader for unknown etcd version "{spec.version}"')
        outdated, in_place = self._compare_versions(view, spec)
        if not view.members:
            self._reread_store()
            raise ManagerError(
                "etcd has 0 members registered; must issue restore-backup command to proceed"
            )
        if view.has_quorum and not outdated and any(p.state.quarantined for p in view.running):
            self._do.set_quarantine(view, False)
            return False
        if not outdated and self._replace_empty(view, spec):
            return True
        if peer := self._next_for_tls(view):
            self._do.enable_tls(view, peer)
            return True
        if outdated:
            return self._change_version(view, spec, in_place)
        log.info("controller.go:531", "controller loop complete")
        return False

    def _replace_empty(self, view: View, spec: Spec) -> bool:
        if not releases.replaces_empty_members(self._settings.image) or not view.has_quorum:
            return False
        empty = {peer.name: peer for peer in view.peers if not peer.state.token}
        stale = [one for one in view.members if one.name in empty and one.name not in view.healthy]
        if len(stale) != 1:
            self._empty_since = None
            none = "skipping empty disk replacement recovery: no replacement candidate found"
            log.info("replacement.go:85", none)
            return False
        member, now = stale[0], time.monotonic()
        self._empty_since = self._empty_since or now
        who = f'peer="{member.name}" memberID="{member.id}" memberName="{member.name}"'
        is_held = (paths.CLOUD / "hold-replacements").exists()
        if is_held or now - self._empty_since < _EMPTY_DISK_SECONDS:
            waiting = f"is waiting for stale member unhealthy deadline {_EMPTY_DISK_SECONDS}s"
            log.info("replacement.go:120", f"empty disk replacement candidate {who} {waiting}")
            return False
        self._do.backup(view, spec)
        removing = "removing stale etcd member for empty disk replacement"
        log.info("replacement.go:102", f"{removing}: {who}")
        self._do.replace_member(view, member, empty[member.name])
        return True

    def _back_up_if_due(self, view: View, spec: Spec) -> None:
        if view.has_quorum and time.monotonic() >= self._backup_due:
            log.info("controller.go:550", f'took backup: name:"{self._do.backup(view, spec)}"')
            self._backup_due = time.monotonic() + _BACKUP_SECONDS

    def _compare_versions(self, view: View, spec: Spec) -> tuple[bool, bool]:
        """Whether any member is on another version, and whether all can change in place."""
        outdated, in_place = [p for p in view.running if p.state.version != spec.version], True
        for peer in outdated:
            have = peer.state.version
            versions = f'want "{spec.version}", have "{have}"'
            log.info("controller.go:417", f"mismatched version for peer {peer}: {versions}")
            if in_place and not releases.in_place(self._settings.image, have, spec.version):
                step = f'from "{have}" -> "{spec.version}"'
                log.info("controller.go:423", f"can't do in-place upgrade {step}")
                in_place = False
        return bool(outdated), in_place

    def _next_for_tls(self, view: View) -> Peer | None:
        if not self._settings.tls:
            disabled = "TLS configuration is disabled, won't enable TLS"
            log.info("reconcile_configuration.go:73", disabled)
        elif view.has_quorum and all(peer.name in view.healthy for peer in view.running):
            for peer in view.running:
                node = peer.state.node(peer.name)
                if peer.tls and node and not node.tls_enabled:
                    return peer
        return None

    def _change_version(self, view: View, spec: Spec, in_place: bool) -> bool:
        log.info("controller.go:517", "detected that we need to upgrade/downgrade etcd")
        if len(view.running) < spec.members:
            too_few = "upgrade/downgrade needed, but we don't have sufficient peers"
            log.info("controller.go:526", too_few)
            return False
        if in_place:
            log.info("upgrade.go:126", f'doing in-place upgrade to "{spec.version}"')
        if not view.all_healthy:
            raise ManagerError("cannot upgrade/downgrade cluster when not all members are healthy")
        if in_place:
            self._do.upgrade_one_in_place(view, spec)
        else:
            try:
                self._do.stop_for_upgrade(view, spec)
            finally:
                self._commands = self._store.commands()
        return True
