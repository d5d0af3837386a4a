"""How managers find and call each other: a line of JSON each way, on the real gRPC port."""

import contextlib
import json
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..common.clusters import DNS_SUFFIX
from ..common.etcd import EtcdError
from ..common.files import Json
from .settings import Settings
from .state import State

# Six passes, as in the real one.
_SILENCE_SECONDS = 6
_INFO_SECONDS = 2.5


class ManagerError(Exception):
    pass


@dataclass(frozen=True)
class Peer:
    name: str
    endpoint: str
    tls: bool
    state: State

    def __str__(self) -> str:
        return f'peer{{id:"{self.name}" endpoints:"{self.endpoint}" }}'


def call(host: str, port: int, request: Json, timeout: float = 60) -> Json:
    try:
        with socket.create_connection((host, port), min(timeout, 3)) as connection:
            connection.settimeout(timeout)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as lines:
                reply: Json = json.loads(lines.readline())
    except (OSError, ValueError) as error:
        raise ManagerError(f"rpc error: code = Unavailable desc = {error}") from error
    if "error" in reply:
        raise ManagerError(f"rpc error: code = Unknown desc = {reply['error']}")
    return reply


class Peers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # A manager that has just started gives the others the same time as any silent one.
        self._heard = dict.fromkeys(settings.peer_names, time.monotonic())
        self._pool = ThreadPoolExecutor(len(settings.peer_names))

    def serve(self, answer: Callable[[Json], Json]) -> None:
        reply_to = self._reply

        class Handler(socketserver.StreamRequestHandler):
            timeout = 10

            def handle(self) -> None:
                with contextlib.suppress(OSError, ValueError):
                    reply = reply_to(json.loads(self.rfile.readline()), answer)
                    self.wfile.write(json.dumps(reply).encode() + b"\n")

        socketserver.ThreadingTCPServer.allow_reuse_address = True
        address = ("0.0.0.0", self._settings.cluster.manager_port)
        server = socketserver.ThreadingTCPServer(address, Handler)
        threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()

    def _reply(self, request: Json, answer: Callable[[Json], Json]) -> Json:
        if sender := request.get("from"):
            self._heard[sender] = time.monotonic()
            if request["method"] != "info" and sender != self.alive()[0]:
                return {"error": "LeadershipToken in request is not current leader"}
        try:
            return answer(request)
        except (ManagerError, EtcdError, OSError) as error:
            return {"error": str(error)}

    def alive(self) -> list[str]:
        """By name, so the leader is first."""
        recently, me = time.monotonic() - _SILENCE_SECONDS, self._settings.name
        return [name for name, heard in self._heard.items() if heard > recently or name == me]

    def is_led(self) -> bool:
        """Whether an earlier name has called just now, which spares a follower from asking."""
        recently, me = time.monotonic() - _SILENCE_SECONDS / 2, self._settings.name
        return any(name < me and heard > recently for name, heard in self._heard.items())

    def call(self, name: str, method: str, **arguments: object) -> Json:
        request = {"method": method, "from": self._settings.name, **arguments}
        timeout = _INFO_SECONDS if method == "info" else 60
        return call(name + DNS_SUFFIX, self._settings.cluster.manager_port, request, timeout)

    def survey(self) -> list[Peer]:
        """Those that answer now, by name."""
        return [peer for peer in self._pool.map(self._ask, self._settings.peer_names) if peer]

    def _ask(self, name: str) -> Peer | None:
        try:
            info = self.call(name, "info")
        except ManagerError:
            return None
        self._heard[name] = time.monotonic()
        endpoint = f"{info['address']}:{self._settings.cluster.manager_port}"
        return Peer(name, endpoint, info["tls"], State.decode(bytes.fromhex(info["state"])))
