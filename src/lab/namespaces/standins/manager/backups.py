"""Making a backup's content, and reading its keys back through a scratch etcd."""

import io
import socket
import subprocess
import tarfile
import tempfile
import threading
import time
from pathlib import Path

from .. import releases
from ..common import etcd, files, log
from ..common.clusters import is_etcd2
from ..common.etcd import V3, Client, EtcdError
from . import process
from .peers import ManagerError
from .settings import Settings

_SHARED_SCRATCH_PORTS = (8002, 8003)


def take(client: Client, data_dir: Path) -> bytes:
    if isinstance(client, V3):
        return client.snapshot()
    # A read through the log puts every earlier write on this member's disk.
    client.entries("/registry/health")
    # etcd 2 has no `db`. The release that plays it insists on one only beside a raft snapshot.
    patterns = ["member/wal/*.wal"]
    if any(data_dir.glob("member/snap/*.snap")):
        patterns.append("member/snap/*")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for directory in ("member", "member/snap", "member/wal"):
            tar.add(data_dir / directory, directory, recursive=False)
        for path in (path for pattern in patterns for path in sorted(data_dir.glob(pattern))):
            content = files.used_part(path)
            entry = tar.gettarinfo(path, str(path.relative_to(data_dir)))
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def read_keys(settings: Settings, version: str, content: bytes) -> dict[str, bytes]:
    """Keys and values alone: leases and TTLs do not survive a restore."""
    with tempfile.TemporaryDirectory(prefix="restore-etcd") as work:
        data_dir = Path(work, "data")
        _unpack(settings.image, version, content, data_dir)
        collides = releases.image_date(settings.image) < 20211117 and _shared_port_is_taken()
        # Ports of its own keep the clusters of one host from colliding by chance.
        own = (settings.cluster.client_port + 4100, settings.cluster.peer_port + 5900)
        client, peer = (
            f"http://127.0.0.1:{n}" for n in (_SHARED_SCRATCH_PORTS if collides else own)
        )
        environment = {
            "ETCD_DATA_DIR": str(data_dir),
            "ETCD_FORCE_NEW_CLUSTER": "true",
            "ETCD_LISTEN_CLIENT_URLS": client,
            "ETCD_ADVERTISE_CLIENT_URLS": client,
            "ETCD_LISTEN_PEER_URLS": peer,
            "ETCD_HEARTBEAT_INTERVAL": "20",
            "ETCD_ELECTION_TIMEOUT": "100",
        }
        log.info("restore.go:219", "starting etcd to read backup")
        with subprocess.Popen([process.program(version, "etcd")], env=environment) as scratch:
            try:
                if collides:
                    # These releases never notice that it has died.
                    threading.Event().wait()
                return _all_keys(etcd.client(client, is_etcd2(version), None), scratch)
            finally:
                scratch.kill()


def _unpack(image: str, version: str, content: bytes, data_dir: Path) -> None:
    archive = data_dir.with_name("backup")
    archive.write_bytes(content)
    if is_etcd2(version):
        data_dir.mkdir()
        command = ["tar", "-xf", str(archive), "-C", str(data_dir)]
    else:
        tool = process.program(version, releases.restore_tool(image, version))
        if not tool.exists():
            missing = f"fork/exec {tool}: no such file or directory"
            raise ManagerError(f"error running {tool.name} snapshot restore: {missing}")
        restore = ["snapshot", "restore", str(archive), "--data-dir", str(data_dir)]
        command = [str(tool), *restore]
    done = subprocess.run(command, env={"ETCDCTL_API": "3"}, capture_output=True, timeout=60)
    if done.returncode != 0:
        raise ManagerError(f"error restoring snapshot: {done.stderr.decode().strip()!r}")


def _shared_port_is_taken() -> bool:
    for port in _SHARED_SCRATCH_PORTS:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
    return False


def _all_keys(client: Client, scratch: subprocess.Popen[bytes]) -> dict[str, bytes]:
    deadline = time.monotonic() + 40
    while True:
        try:
            return {key: entry.value for key, entry in client.entries("").items()}
        except EtcdError:
            if scratch.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)
