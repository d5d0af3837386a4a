"""Adoption of a Legacy member. It moves the data before anybody asks if its etcd is bundled."""

from pathlib import Path

from .. import releases
from ..common import files, log
from ..host.pod import Pod
from .peers import ManagerError
from .settings import Settings
from .state import Node, State
from .store import Store


def load_state(settings: Settings, store: Store) -> State:
    volume = settings.volume
    manifest = volume / "k8s.io/manifests" / f"{settings.cluster.prefix}.manifest"
    was_legacy = manifest.exists() and bool(manifest.read_bytes().strip())
    if was_legacy:
        store.mark_created()
    try:
        if (volume / "state").exists():
            return State.decode((volume / "state").read_bytes())
    except ValueError as error:
        raise ManagerError(f"error parsing state file: {error}") from error
    return _adopt(settings, manifest) if was_legacy else State()


def move_to_trashcan(volume: Path, data_dir: Path, token: str) -> None:
    target = volume / "data-trashcan" / token
    target.parent.mkdir(exist_ok=True)
    if target.exists():
        cause = f"rename {data_dir} {target}: file exists"
        raise ManagerError(f"error renaming directory {data_dir} -> {target}: {cause}")
    data_dir.rename(target)
    files.release_unused_space(target)


def _adopt(settings: Settings, manifest: Path) -> State:
    log.info("adopt.go:97", f"parsing legacy manifest {manifest}")
    state, volume = _state_of(settings, Pod.parse(manifest.read_bytes())), settings.volume
    source, target = (
        volume / f"var/etcd/data{settings.cluster.suffix}",
        volume / "data" / state.token,
    )
    log.info("adopt.go:209", f"copying etcd data from {source} -> {target}")
    if not source.is_dir():
        cause = f"open {source}: no such file or directory"
        raise ManagerError(f"error reading source directory {source}: {cause}")
    for path in [source, *sorted(source.rglob("*"))]:
        copy = target / path.relative_to(source)
        if path.is_dir():
            copy.mkdir(parents=True, exist_ok=True)
        else:
            files.copy_sparsely(path, copy)
    trash = volume / "data-trashcan" / state.token
    log.info("adopt.go:216", f"archiving etcd data directory {source} -> {trash}")
    move_to_trashcan(volume, source, state.token)
    log.info("adopt.go:224", f"imported etcd state: {state}")
    state.save(volume)
    return state


def _state_of(settings: Settings, pod: Pod) -> State:
    cluster, nodes = settings.cluster, []
    for entry in pod.environment["ETCD_INITIAL_CLUSTER"].split(","):
        name, _, peer_url = entry.partition("=")
        scheme = peer_url.partition(":")[0]
        if scheme == "https" and releases.image_date(settings.image) < 20190328:
            raise ManagerError(f'scheme not yet implemented: "{peer_url}"')
        client, quarantined = (
            f"{scheme}://0.0.0.0:{port}" for port in (cluster.client_port, cluster.quarantine_port)
        )
        nodes.append(Node(name, peer_url, client, quarantined, scheme == "https"))
    version = releases.adopts_as(settings.image, pod.tag)
    token = pod.environment["ETCD_INITIAL_CLUSTER_TOKEN"]
    return State(token, tuple(nodes), version, desired_size=len(nodes))
