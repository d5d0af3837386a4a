"""Where a host finds the lab. The product has no business under /lab or /run/lab."""

from pathlib import Path

INSTANCE = Path("/lab/instance.json")
CLOUD = Path("/lab/cloud")
AUTHORITIES = Path("/lab/pki")
ETCD_RELEASES = Path("/lab/etcd")
VOLUMES = Path("/lab/volumes")
RUN = Path("/run/lab")
LEGACY_PLAN = RUN / "legacy.json"
API_SERVING = RUN / "api-serving"

MANIFESTS = Path("/etc/kubernetes/manifests")
ROOTFS = Path("/rootfs")


def seen_from_pod(host_path: str | Path) -> Path:
    return ROOTFS / Path(host_path).relative_to("/")
