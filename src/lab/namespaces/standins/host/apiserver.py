"""The stand-in for kube-apiserver: uses etcd as its flags say, and serves nothing."""

import json
import ssl
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from ..common import etcd, files, log
from ..common.etcd import Client, Credentials, EtcdError
from ..common.protobuf import Message, encode
from . import paths, real_etcd
from .pod import Pod

KUBE_SYSTEM = "/registry/namespaces/kube-system"
MASTER_LEASES = "/registry/masterleases/"

_PROTOBUF_MAGIC = b"k8s\0"
_RENEWAL_SECONDS = 5
# A v2 key expires by the clock, even in a backup. This lets it outlast a slow roll and restore.
_LEASE_SECONDS = {"etcd2": 300, "etcd3": 15}


class Storage:
    def __init__(self, pod: Pod) -> None:
        flags = pod.flags
        self.backend = flags["storage-backend"]
        tls = [
            Path(flags[f"etcd-{x}file"]) for x in ("ca", "cert", "key") if "etcd-cafile" in flags
        ]
        credentials = Credentials(*tls) if tls else None
        urls = (flags["etcd-servers"], flags["etcd-servers-overrides"].partition("#")[2])
        v2 = self.backend == "etcd2"
        self.main, self.events = (etcd.client(url, v2, credentials) for url in urls)

    def check_protocol(self) -> None:
        for client in (self.main, self.events):
            if self.backend == "etcd3" and real_etcd.plays_etcd2(urlsplit(client.url).port or 0):
                raise EtcdError(f"{client.url}: context deadline exceeded")


def uid_of(namespace: bytes) -> str:
    if namespace.startswith(_PROTOBUF_MAGIC):
        envelope = Message(namespace.removeprefix(_PROTOBUF_MAGIC))
        return Message(Message(envelope.blob(2)).blob(1)).text(5)
    return str(json.loads(namespace)["metadata"]["uid"])


def _new_kube_system(backend: str) -> bytes:
    uid = str(uuid.uuid4())
    if backend == "etcd2":
        metadata = {"name": "kube-system", "uid": uid}
        return json.dumps({"kind": "Namespace", "apiVersion": "v1", "metadata": metadata}).encode()
    namespace = encode((1, encode((1, "kube-system"), (5, uid))))
    return _PROTOBUF_MAGIC + encode((1, encode((1, "v1"), (2, "Namespace"))), (2, namespace))


def _renew_lease(client: Client, address: str, seconds: int) -> None:
    endpoints = {"kind": "Endpoints", "subsets": [{"addresses": [{"ip": address}]}]}
    client.put(MASTER_LEASES + address, json.dumps(endpoints).encode(), seconds)


def _log_failure(error: EtcdError) -> None:
    """With one master, this is the only log that names an expired certificate."""
    if isinstance(cause := error.__cause__, ssl.SSLCertVerificationError):
        expired = "expired" in cause.verify_message
        why = "has expired or is not yet valid" if expired else "signed by unknown authority"
        log.warning(
            "clientconn.go:1251",
            "grpc: addrConn.createTransport failed to connect to {127.0.0.1:4001 0  <nil>}. "
            'Err :connection error: desc = "transport: authentication handshake failed: '
            f'x509: certificate {why}". Reconnecting...',
        )
    log.warning("storage_decorator.go:57", f"Unable to create storage backend: {error}")


def run(pod: Pod) -> None:
    storage, address = Storage(pod), files.read_json(paths.INSTANCE)["private_ip"]
    renew_at = 0.0
    paths.API_SERVING.unlink(missing_ok=True)
    while True:
        try:
            storage.check_protocol()
            if KUBE_SYSTEM not in storage.main.entries(KUBE_SYSTEM):
                storage.check_protocol()
                storage.main.create(KUBE_SYSTEM, _new_kube_system(storage.backend))
            storage.events.entries("/registry/health")
            if time.monotonic() >= renew_at:
                _renew_lease(storage.main, address, _LEASE_SECONDS[storage.backend])
                renew_at = time.monotonic() + _RENEWAL_SECONDS
            paths.API_SERVING.touch()
            time.sleep(1)
        except EtcdError as error:
            _log_failure(error)
            paths.API_SERVING.unlink(missing_ok=True)
            renew_at = 0
            time.sleep(0.5)
