"""Finds the real etcd that plays a version."""

from pathlib import Path

from ..common import files
from ..common.clusters import is_etcd2, played_by
from . import paths

# Many members share few cores: they idle more cheaply, and bear a longer pause, than by default.
ENVIRONMENT = {"ETCD_HEARTBEAT_INTERVAL": "250", "ETCD_ELECTION_TIMEOUT": "1500", "GOMAXPROCS": "1"}


def directory(version: str) -> Path:
    """Raises OSError until the lab's keeper has fetched a release that is not in the cache."""
    release = played_by(version)
    if not (paths.ETCD_RELEASES / release / "etcd").exists():
        files.write(paths.CLOUD / "wanted-etcd" / release, "")
        raise OSError(f"the lab is fetching etcd {release}; see its keeper.log")
    return paths.ETCD_RELEASES / release


def announce(client_port: int, version: str) -> None:
    files.write(paths.RUN / f"etcd-{client_port}", version)


def plays_etcd2(client_port: int) -> bool:
    """If so it would answer over gRPC, as etcd 2 never could, and must not be asked."""
    announcement = paths.RUN / f"etcd-{client_port}"
    return announcement.exists() and is_etcd2(announcement.read_text())
