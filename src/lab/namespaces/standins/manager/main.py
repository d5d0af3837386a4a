"""A manager's life, as the container of its pod."""

import sys
import threading
from pathlib import Path

from ..common import pki
from ..common.etcd import Credentials
from ..common.pki import Pair
from ..host.pod import Pod
from . import process
from .controller import Controller
from .member import LocalMember
from .peers import ManagerError, Peers
from .settings import PKI, Settings
from .store import Store
from .view import Observer


def run(pod: Pod) -> None:
    settings = Settings.of(pod)
    process.unpack_image(pod)
    store = Store(settings.backup_store)
    credentials = _client_credentials() if settings.tls else None
    try:
        member = LocalMember(settings, store, credentials)
    except ManagerError as error:
        print(f"error initializing etcd server: {error}", file=sys.stderr)
        return
    peers = Peers(settings)
    peers.serve(member.answer)
    threading.Thread(target=member.keep_running, daemon=True).start()
    Controller(settings, store, peers, Observer(settings, credentials)).run()


def _client_credentials() -> Credentials:
    authority, own = Pair.named(PKI, "etcd-clients-ca"), Pair.named(Path("/var/run"), "client")
    pki.issue(authority, own, "etcd-manager", "clientAuth", 365)
    return Credentials(authority.cert, own.cert, own.key)
