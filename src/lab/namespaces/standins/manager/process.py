"""The etcd releases in a manager's image, and how one is started."""

import os
import subprocess
from pathlib import Path

from .. import releases
from ..common.clusters import DNS_SUFFIX, is_etcd2, played_by
from ..host import paths, real_etcd
from ..host.pod import Pod
from . import certificates
from .peers import ManagerError
from .settings import PKI, Settings
from .state import State


def _bundle(version: str) -> Path:
    mounted = Path(f"/opt/etcd-v{version}")
    return mounted if mounted.is_dir() else Path(f"{mounted}-linux-amd64")


def unpack_image(pod: Pod) -> None:
    for directory, programs in pod.etcd.items():
        release = paths.ETCD_RELEASES / played_by(directory.removeprefix("/opt/etcd-v"))
        Path(directory).mkdir()
        for name in programs:
            Path(directory, name).symlink_to(release / name)
    for version in [] if pod.etcd else releases.bundled(pod.image):
        _bundle(version).symlink_to(paths.ETCD_RELEASES / played_by(version))


def ships(version: str) -> bool:
    return os.path.lexists(_bundle(version))


def program(version: str, name: str) -> Path:
    if not ships(version):
        raise ManagerError(f"unknown etcd version v{version}: not found in [{_bundle(version)}]")
    real_etcd.directory(version)
    return _bundle(version) / name


def start_member(settings: Settings, state: State) -> subprocess.Popen[bytes]:
    etcd, name = program(state.version, "etcd"), settings.name
    stored = state.node(name)
    if stored is None:
        raise ManagerError(f"self node was not included in cluster: {name}")
    client_url = settings.client_url(name, state, settings.tls)
    environment = real_etcd.ENVIRONMENT | {
        "ETCD_NAME": name,
        "ETCD_DATA_DIR": str(settings.volume / "data" / state.token),
        "ETCD_LISTEN_PEER_URLS": stored.peer_url.replace(name + DNS_SUFFIX, "0.0.0.0"),
        "ETCD_LISTEN_CLIENT_URLS": client_url.replace(name + DNS_SUFFIX, "0.0.0.0"),
        "ETCD_ADVERTISE_CLIENT_URLS": client_url,
        "ETCD_INITIAL_ADVERTISE_PEER_URLS": stored.peer_url,
        "ETCD_INITIAL_CLUSTER": ",".join(f"{node.name}={node.peer_url}" for node in state.nodes),
        "ETCD_INITIAL_CLUSTER_STATE": "new" if state.new_cluster else "existing",
        "ETCD_INITIAL_CLUSTER_TOKEN": state.token,
        "ETCD_STRICT_RECONFIG_CHECK": "false",
    }
    if not is_etcd2(state.version):
        environment["ETCD_ENABLE_V2"] = "false"
    if releases.parse(state.version) >= (3, 4, 0):
        environment |= {"ETCD_LOGGER": "zap", "ETCD_LOG_OUTPUTS": "stdout"}
    if settings.tls:
        directory = settings.volume / "pki" / state.token
        environment |= certificates.prepare(PKI, directory, name, settings.image)
    real_etcd.announce(settings.cluster.client_port, state.version)
    return subprocess.Popen([etcd], env=environment)
