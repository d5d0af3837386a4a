"""The half of a manager that runs this host's etcd and does as the leader says."""

import subprocess
import threading
import time
from dataclasses import replace

from ..common import etcd, files, log
from ..common.clusters import is_etcd2
from ..common.etcd import Credentials
from ..common.files import Json
from ..host import paths
from . import adopt, backups, process
from .peers import ManagerError
from .settings import Settings
from .state import State
from .store import Spec, Store

# Six passes, as in the real one.
_PREPARE_SECONDS = 6


class LocalMember:
    def __init__(self, settings: Settings, store: Store, credentials: Credentials | None) -> None:
        self._settings, self._store, self._credentials = settings, store, credentials
        self._address = files.read_json(paths.INSTANCE)["private_ip"]
        self._state = adopt.load_state(settings, store)
        self._etcd: subprocess.Popen[bytes] | None = None
        self._prepared, self._prepared_until = "", 0.0
        self._lock = threading.Lock()

    def keep_running(self) -> None:
        while True:
            with self._lock:
                self._tend()
            time.sleep(1)

    def _tend(self) -> None:
        state = self._state
        if (
            state.new_cluster
            and (self._settings.volume / "data" / state.token / "member/wal").exists()
        ):
            self._save(replace(state, new_cluster=False))
        if self._etcd and (status := self._etcd.poll()) is not None:
            log.warning("etcdprocess.go:100", f"etcd exited with error: exit status {status}")
            self._etcd = None
        elif state.token and not self._etcd:
            log.info("etcdserver.go:530", f"starting etcd with state {state}")
            try:
                self._etcd = process.start_member(self._settings, self._state)
            except (ManagerError, OSError) as error:
                log.warning("etcdserver.go:92", f"error running etcd: {error}")

    def answer(self, request: Json) -> Json:
        if request["method"] == "info":
            state = self._state.encode().hex()
            return {"address": self._address, "tls": self._settings.tls, "state": state}
        handlers = {
            "prepare": self._prepare,
            "join": self._join,
            "reconfigure": self._reconfigure,
            "stop": self._leave,
            "backup": self._backup,
        }
        with self._lock:
            return handlers[request["method"]](request)

    def _save(self, state: State) -> None:
        state.save(self._settings.volume)
        self._state = state

    def _restart_with(self, state: State) -> None:
        if self._etcd:
            self._etcd.kill()
            self._etcd.wait()
            self._etcd = None
        self._save(state)
        self._tend()

    def _require_bundled(self, version: str) -> None:
        if not process.ships(version):
            raise ManagerError(f'etcd version "{version}" not supported')

    def _prepare(self, request: Json) -> Json:
        if time.monotonic() < self._prepared_until:
            raise ManagerError(f'concurrent prepare in progress "{self._prepared}"')
        self._require_bundled(request["version"])
        self._prepared, self._prepared_until = request["token"], time.monotonic() + _PREPARE_SECONDS
        return {}

    def _join(self, request: Json) -> Json:
        state = State.decode(bytes.fromhex(request["state"]))
        if state.token != self._prepared:
            raise ManagerError("not prepared")
        self._prepared_until = 0
        self._restart_with(state)
        return {}

    def _reconfigure(self, request: Json) -> Json:
        state = self._state
        if not state.token:
            raise ManagerError("cluster not running")
        if "version" in request:
            self._require_bundled(request["version"])
            state = replace(state, version=request["version"])
        if "quarantined" in request:
            state = replace(state, quarantined=request["quarantined"])
        if request.get("enable_tls"):
            nodes = tuple(
                node.with_tls() if node.name == self._settings.name else node
                for node in state.nodes
            )
            state = replace(state, nodes=nodes)
        self._restart_with(state)
        return {}

    def _leave(self, _: Json) -> Json:
        token, volume = self._state.token, self._settings.volume
        self._restart_with(State())
        if token and (volume / "data" / token).exists():
            try:
                adopt.move_to_trashcan(volume, volume / "data" / token, token)
            except ManagerError as error:
                log.warning("etcdserver.go:470", str(error))
        return {}

    def _backup(self, request: Json) -> Json:
        settings, state = self._settings, self._state
        url = settings.client_url(settings.name, state, settings.tls)
        client = etcd.client(url, is_etcd2(state.version), self._credentials)
        content = backups.take(client, settings.volume / "data" / state.token)
        return {"name": self._store.add_backup(content, state.version, Spec.of(request["spec"]))}
